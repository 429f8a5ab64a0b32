"""Under Compose and Swarm, each container asks the broker's for its password.

The replicas of a service have the same settings and files, so only their addresses tell them apart. Docker's
DNS names the container at an address, and one without NET_RAW cannot take another's.
"""

import asyncio
import contextlib
import re
import socket
import time

from tipoff.docker import accounts
from tipoff.docker.warden import HEALTH_FILE
from tipoff_broker.address import Address
from tipoff_broker.errors import InputError

_PORT = 1884
_PATIENCE_SECONDS = 120
_NAME = re.compile(r"[-_](?:(harness|planner)[-_.](?:\d+|run[-_]\w+)|peer[-_.](\d+))\.")


def slot_of(name: str) -> str | None:
    """`peer-3` for the DNS name tipoff-peer-3.NETWORK, or tipoff_peer.3.TASK.NETWORK in a swarm."""
    found = _NAME.search(name)
    slot = found and (found[1] or f"peer-{found[2]}")
    return slot if slot in accounts.ACCOUNTS else None


async def hand_out(secret: str) -> asyncio.Server:
    """Answer each caller with the broker's URL for its own account, and a stranger with nothing."""

    async def answer(_: asyncio.StreamReader, caller: asyncio.StreamWriter) -> None:
        with contextlib.closing(caller), contextlib.suppress(OSError):
            name, _port = await asyncio.get_running_loop().getnameinfo(caller.get_extra_info("peername"))
            if slot := slot_of(name):
                caller.write(login(accounts.BROKER, secret, slot).secret_url.encode())

    return await asyncio.start_server(answer, "0.0.0.0", _PORT, backlog=accounts.MAX_CONTAINERS)


def login(host: str, secret: str, slot: str) -> Address:
    account = accounts.ACCOUNTS[slot]
    return Address(host, accounts.PORT, username=account, password=accounts.password(secret, account))


def ask() -> Address:
    """Waits for the broker's container, and for the DNS of a swarm to learn of this one."""
    deadline, trouble = time.monotonic() + _PATIENCE_SECONDS, ""
    while time.monotonic() < deadline:
        try:
            with socket.create_connection((accounts.BROKER, _PORT), 30) as link:
                HEALTH_FILE.touch()  # A swarm's DNS lists a container only once it is healthy.
                if url := link.makefile().read():
                    return Address.parse(url)
            trouble = f"it serves only the harness, the planner and peers 1 to {accounts.MAX_CONTAINERS}"
        except OSError as error:
            trouble = str(error)
        time.sleep(0.1)
    raise InputError(f"the broker's container gave this one no password: {trouble}")


async def running(service: str) -> int:
    """How many containers Docker's DNS lists under this service's name."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(service, None, family=socket.AF_INET)
    except OSError:
        return 0
    return len({address for *_, address in found})
