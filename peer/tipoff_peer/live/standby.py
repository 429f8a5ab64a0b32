"""A worker that somebody else starts and stops: it serves one run after another."""

import asyncio
import contextlib
import os
import re
import signal
import socket
import sys
import tempfile
from pathlib import Path

import uvloop

from tipoff_broker.address import Address
from tipoff_broker.errors import InputError
from tipoff_broker.private import raise_descriptor_limit
from tipoff_broker.topics import is_name
from tipoff_peer.live.worker import Worker

HEALTH_FILE = "connected"
"""In the home folder, touched every second that the broker is there."""
_BROKER_PATIENCE_SECONDS = 5.0


def stand_by(url: str, pool: str, name: str | None, home: Path | None, *, once: bool) -> None:
    address = Address.parse(url)
    slot = name or f"{re.sub(r'[^A-Za-z0-9-]', '-', socket.gethostname())[:50]}_{os.getpid()}"
    if not is_name(slot):
        raise InputError(f"a worker's name takes letters, digits, '_' and '-', not {slot!r}")
    raise_descriptor_limit()
    sys.path.append(str(Path.cwd()))  # For a plug-in protocol.
    with (
        tempfile.TemporaryDirectory(prefix="tipoff-") as scratch,
        contextlib.suppress(asyncio.CancelledError),
    ):
        home = home or Path(scratch)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        uvloop.run(_serve(address, pool, slot, home, once))


async def _serve(address: Address, pool: str, slot: str, home: Path, once: bool) -> None:
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    print(f"Worker {slot} is joining the pool {pool!r} at {address}.", flush=True)
    while True:
        await Worker(address, pool, slot, home).serve(_BROKER_PATIENCE_SECONDS, (home / HEALTH_FILE).touch)
        if once:
            return
