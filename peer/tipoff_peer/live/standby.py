"""A worker that somebody else starts and stops: it serves one run after another."""

import os
import re
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

import uvloop

from tipoff_broker.address import Address
from tipoff_broker.errors import InputError
from tipoff_broker.private import raise_descriptor_limit
from tipoff_broker.topics import is_name
from tipoff_peer.live.worker import Worker

HEALTH_FILE = "connected"
"""In the home folder, touched every second that the broker is there."""
_OUTAGE_SECONDS = 86_400
"""A broker that has let this worker in once is worth waiting for."""


def stand_by(
    url: str, pool: str, name: str | None, home: Path | None, *, wait_seconds: float, once: bool
) -> None:
    address = Address.parse(url)
    slot = name or f"{re.sub(r'[^A-Za-z0-9-]', '-', socket.gethostname())[:50]}_{os.getpid()}"
    if not is_name(slot):
        raise InputError(f"a worker's name takes up to 64 letters, digits, '_' and '-', not {slot!r}")
    raise_descriptor_limit()
    sys.path.append(str(Path.cwd()))  # For a plug-in protocol.
    scratch = tempfile.TemporaryDirectory(prefix="tipoff-")

    def leave(*_: object) -> NoReturn:
        """As in a crash: the will tells the harness at once, and the journal stays for a successor."""
        scratch.cleanup()
        os._exit(0)

    async def serve(home: Path) -> None:
        patience = wait_seconds
        while True:
            await Worker(address, pool, slot, home).serve(patience, (home / HEALTH_FILE).touch)
            if once:
                return
            patience = _OUTAGE_SECONDS

    with scratch:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, leave)
        home = home or Path(scratch.name)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        print(f"Worker {slot} is joining the pool {pool!r} at {address}.", flush=True)
        uvloop.run(serve(home))
