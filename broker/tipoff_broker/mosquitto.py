"""Mosquitto, set up so that it loses nothing under load."""

import base64
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

FILE = "mosquitto.conf"
SETTINGS = (
    "allow_anonymous false",
    "set_tcp_nodelay true",
    # By default it silently drops what a busy hub has not yet read. Zero, for "no limit", drops everything
    # on some versions.
    "max_queued_messages 100000000",
    "max_inflight_messages 1000",
    "log_type error",
)
_MQTT_PACKET_BYTES = 2**28 - 1
"""The most that MQTT allows, and Mosquitto's default until 2.1 lowered it to 2 MB."""
_ROUNDS = 101  # What mosquitto_passwd uses. The passwords are long and random.


def find() -> str | None:
    """Package managers put it in sbin, which an ordinary user's PATH may lack."""
    sbin = os.pathsep.join(["/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"])
    return shutil.which("mosquitto") or shutil.which("mosquitto", path=sbin)


def can_read(executable: str, folder: Path) -> bool:
    """Ubuntu's AppArmor profile keeps Mosquitto from any settings outside /etc/mosquitto."""
    (trial := folder / "trial.conf").write_text("no_such_setting\n")
    done = subprocess.run([executable, "-c", trial], capture_output=True, check=False)
    return b"Unable to open config file" not in done.stderr


def password_line(username: str, password: str) -> str:
    """One line of a password file, as mosquitto_passwd writes it."""
    salt = os.urandom(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"{username}:$7${_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}\n"


def configure(
    folder: Path,
    settings: Iterable[str],
    accounts: Mapping[str, str] | None = None,
    *,
    packet_bytes: int = _MQTT_PACKET_BYTES,
) -> Path:
    """Write mosquitto.conf: `settings`, which must hold a listener, and ours.

    It names the file `passwords` beside it, which is written anew if `accounts` is given.
    """
    passwords = folder / "passwords"
    passwords.touch(mode=0o600)
    if accounts is not None:
        passwords.write_text("".join(password_line(*account) for account in accounts.items()))
    # Started by root, it would become the user `mosquitto`, who cannot read a private folder.
    stay = ["user root"] if os.getuid() == 0 else []
    ours = [*SETTINGS, f"max_packet_size {packet_bytes}", f"password_file {passwords}"]
    path = folder / FILE
    path.write_text("\n".join([*stay, *settings, *ours, ""]))
    return path
