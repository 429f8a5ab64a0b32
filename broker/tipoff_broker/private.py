"""A broker for one run: on a free loopback port, behind a password that only that run has."""

import contextlib
import resource
import secrets
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from tipoff_broker import mosquitto
from tipoff_broker.address import Address
from tipoff_broker.errors import InputError

Program = Literal["mosquitto", "amqtt"]
PROGRAMS: tuple[str, ...] = get_args(Program)

_PORTS = range(10_000, 30_000)
"""Below those that systems hand to outgoing connections."""


@dataclass(frozen=True)
class PrivateBroker:
    program: Program
    address: Address
    command: list[str]


def prepare(folder: Path, program: Program | None = None) -> PrivateBroker:
    """Write its settings into a private folder. By default it is Mosquitto if that can be used."""
    password = secrets.token_hex(16)
    address = Address("127.0.0.1", free_port(), username="tipoff", password=password)
    executable = None if program == "amqtt" else mosquitto.find()
    if executable and mosquitto.can_read(executable, folder):
        settings = mosquitto.configure(folder, [f"listener {address.port} 127.0.0.1"], {"tipoff": password})
        return PrivateBroker("mosquitto", address, [executable, "-c", str(settings)])
    if program == "mosquitto":
        trouble = (
            f"may not read settings in {folder.parent} (AppArmor?)" if executable else "is not installed"
        )
        raise InputError(f"Mosquitto {trouble}; leave out --broker to use the embedded one")
    (folder / "password").write_text(password)
    command = [
        sys.executable,
        "-P",
        "-m",
        "tipoff_broker.embedded",
        str(address.port),
        str(folder / "password"),
    ]
    return PrivateBroker("amqtt", address, command)


def free_port() -> int:
    """Port 0 would give one that any client may be given next, while the broker starts or restarts."""
    for _ in range(100):
        port = secrets.choice(_PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise InputError(f"cannot listen on 127.0.0.1, at any port from {_PORTS[0]} to {_PORTS[-1]}")


def raise_descriptor_limit() -> int:
    """Raise this process's limit on open files as far as allowed, and return it. Its children inherit it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, yet refuses more than OPEN_MAX. Mosquitto sizes a table by the limit.
    limit = max(soft, 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536))
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return limit
