"""Mosquitto, set up so that it loses nothing under load."""

import base64
import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

SETTINGS = (
    "allow_anonymous false",
    "set_tcp_nodelay true",
    # By default it silently drops what a busy hub has not yet read. Zero, for "no limit", drops everything
    # on some versions.
    "max_queued_messages 100000000",
    "max_inflight_messages 1000",
    "log_type error",
)
_ROUNDS = 101  # What mosquitto_passwd uses. The passwords are long and random.


def find() -> str | None:
    """Package managers put it in sbin, which an ordinary user's PATH may lack."""
    sbin = os.pathsep.join(["/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"])
    return shutil.which("mosquitto") or shutil.which("mosquitto", path=sbin)


def password_line(username: str, password: str) -> str:
    """One line of a password file, as mosquitto_passwd writes it."""
    salt = os.urandom(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"{username}:$7${_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}\n"


def configure(folder: Path, settings: Iterable[str], accounts: Mapping[str, str] | None = None) -> Path:
    """Write mosquitto.conf: `settings`, which must hold a listener, and ours.

    It names the file `passwords` beside it, which is written anew if `accounts` is given.
    """
    passwords = folder / "passwords"
    passwords.touch(mode=0o600)
    if accounts is not None:
        passwords.write_text("".join(password_line(*account) for account in accounts.items()))
    # Started by root, it would become the user `mosquitto`, who cannot read a private folder.
    stay = ["user root"] if os.getuid() == 0 else []
    path = folder / "mosquitto.conf"
    path.write_text("\n".join([*stay, *settings, *SETTINGS, f"password_file {passwords}", ""]))
    return path
