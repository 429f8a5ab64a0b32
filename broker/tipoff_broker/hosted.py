"""A group's broker: Mosquitto, with its messages and accounts in one private folder."""

import fcntl
import ipaddress
import os
import re
import secrets
import signal
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from tipoff_broker import mosquitto
from tipoff_broker.address import Address
from tipoff_broker.errors import InputError
from tipoff_broker.folder import check_format, claim, write_private
from tipoff_broker.private import raise_descriptor_limit

FORMAT = 1
_SETTINGS = (
    "persistence true",
    # A sender may never come back, so what it left is on disk before the broker reads on.
    "autosave_on_changes true",
    "autosave_interval 1",
    "memory_limit 2000000000",
    "persistent_client_expiration 7d",
)
_PACKET_BYTES = 1_000_000
_OPEN = "allow_anonymous true\n"


class Hosted:
    def __init__(self, folder: Path) -> None:
        self._folder = _fit_for_settings(folder)
        check_format(self._folder, FORMAT)
        self._passwords, self._running = self._folder / "passwords", self._folder / "running"
        self._closed = self._folder / "accounts-required"
        """Once there has been an account, removing the last one must not let everybody in."""

    def accounts(self) -> dict[str, str]:
        """Each name with its line of the password file."""
        lines = self._passwords.read_text().splitlines(keepends=True) if self._passwords.exists() else []
        return {line.partition(":")[0]: line for line in lines}

    def add(self, name: str) -> str:
        """Returns the new password, of which only a hash is kept."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            raise InputError(f"an account's name takes letters, digits, '_', '.' and '-', not {name!r}")
        password = secrets.token_hex(16)
        with self._changing() as accounts:
            if name in accounts:
                raise InputError(f"there is already an account {name!r}; remove it first for a new password")
            accounts[name] = mosquitto.password_line(name, password)
        return password

    def remove(self, name: str) -> None:
        with self._changing() as accounts:
            if accounts.pop(name, None) is None:
                raise InputError(f"there is no account {name!r}")

    def run(
        self, host: str, port: int, tls: tuple[Path, Path] | None, announce: Callable[[Address, bool], None]
    ) -> NoReturn:
        """Become Mosquitto, so that a signal to this process is one to the broker.

        `tls` is a certificate chain and its key. `announce` is told whether accounts are required.
        """
        executable = mosquitto.find()
        if not executable:
            raise InputError("`tipoff broker` needs Mosquitto: install the package `mosquitto`")
        numeric = self._checked_host(host, port, bool(tls))
        settings = [f"listener {port} {numeric}", *(_tls_settings(*tls) if tls else ())]
        with self._lock():
            running = os.open(self._running, os.O_RDWR | os.O_CREAT, 0o600)
            if _is_locked(running):
                raise InputError(f"a broker is already running from {self._folder}")
            os.set_inheritable(running, True)
            os.ftruncate(running, 0)
            os.write(running, str(os.getpid()).encode())
            settings += [*_SETTINGS, f"persistence_location {self._folder}/"]
            path = mosquitto.configure(self._folder, settings, packet_bytes=_PACKET_BYTES)
            closed = self._closed.exists() or bool(self.accounts())
            if not closed:
                write_private(path, path.read_text() + _OPEN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until Mosquitto takes it over, to reload accounts.
            announce(Address(host, port, bool(tls)), closed)
        raise_descriptor_limit()
        os.umask(0o077)
        os.execv(executable, [executable, "-c", str(path)])

    def _checked_host(self, host: str, port: int, tls: bool) -> str:
        """Resolved once, so that the address that is checked is the one that is listened on."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, _, _, _, place = min(found, key=lambda each: each[0])
            if not ipaddress.ip_address(place[0]).is_loopback:
                if not self.accounts():
                    raise InputError(
                        "beyond loopback the broker needs accounts: run `tipoff broker add NAME`"
                    )
                if not tls:
                    raise InputError("beyond loopback the broker needs TLS: give --cert and --key")
            socket.create_server(place, family=family).close()
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot listen on {host!r}, port {port}: {error}") from None
        return str(place[0])

    @contextmanager
    def _lock(self) -> Iterator[None]:
        claim(self._folder, FORMAT)
        with (self._folder / "format").open() as mark:
            fcntl.flock(mark, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _changing(self) -> Iterator[dict[str, str]]:
        """A running broker takes up the change at once, and disconnects whoever no longer has an account."""
        with self._lock():
            accounts = self.accounts()
            yield accounts
            self._closed.touch(mode=0o600)
            write_private(self._passwords, "".join(accounts.values()))
            if self._running.exists():
                with self._running.open() as running:
                    if _is_locked(running.fileno()):
                        path = self._folder / mosquitto.FILE
                        write_private(path, path.read_text().removesuffix(_OPEN))
                        os.kill(int(running.read()), signal.SIGHUP)


def _is_locked(descriptor: int) -> bool:
    """If it is not, this descriptor now holds the lock."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _fit_for_settings(path: Path) -> Path:
    path = path.absolute()
    if not str(path).isprintable():
        raise InputError(f"Mosquitto's settings cannot hold the path {str(path)!r}")
    return path


def _tls_settings(certificate: Path, key: Path) -> list[str]:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"cannot use {certificate} and {key} as a certificate and its key: {error}"
        ) from None
    return [f"certfile {_fit_for_settings(certificate)}", f"keyfile {_fit_for_settings(key)}"]
