"""The harness's end of the launcher, which owns every process so that none outlives the harness."""

import asyncio
import base64
import contextlib
import json
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


class Processes:
    def __init__(self, on_exit: Callable[[str], None]) -> None:
        """`on_exit` gets the name of a process that ended without `kill`."""
        self.folder = Path(tempfile.mkdtemp(prefix="tipoff-"))
        """Private, and removed at the end."""
        self._on_exit = on_exit
        self._running: set[str] = set()
        self._dying: dict[str, asyncio.Event] = {}
        self._launcher: asyncio.subprocess.Process | None = None
        self._listening: asyncio.Task[None] | None = None

    async def open(self, cleanup: Sequence[Sequence[str]] = ()) -> None:
        """The `cleanup` commands run at the end, even if this process is killed."""
        # A session of its own keeps the terminal's Ctrl-C from the peers until their records are in.
        self._launcher = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", "from tipoff_peer.live.launcher import main; main()"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        self._write(folder=str(self.folder), path=sys.path, cleanup=cleanup)
        self._listening = asyncio.create_task(self._listen())

    def share(self, defined_here: type) -> None:
        """Give later workers a class from a script or a notebook, which they could not import."""
        import cloudpickle

        self._write(
            name=defined_here.__name__, define=base64.b64encode(cloudpickle.dumps(defined_here)).decode()
        )

    def start_worker(self, name: str, url: str, pool: str) -> None:
        self._running.add(name)
        self._write(name=name, worker=[url, pool])

    def start_program(self, name: str, command: Sequence[str], env: dict[str, str] | None = None) -> None:
        """Its output goes to `<name>.log` in the folder."""
        self._running.add(name)
        self._write(name=name, run=command, env=env or {})

    def signal(self, name: str, number: int) -> None:
        self._write(name=name, signal=number)

    async def kill(self, name: str) -> None:
        if name in self._running:
            self._dying[name] = asyncio.Event()
            self.signal(name, signal.SIGKILL)
            await self._dying[name].wait()

    async def close(self) -> None:
        self._on_exit = lambda name: None
        if self._launcher and self._launcher.stdin and self._listening:
            self._launcher.stdin.close()
            await self._listening
            await self._launcher.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _write(self, **command: Any) -> None:
        if self._launcher and self._launcher.stdin and not self._launcher.stdin.is_closing():
            self._launcher.stdin.write(json.dumps(command).encode() + b"\n")

    async def _listen(self) -> None:
        assert self._launcher and self._launcher.stdout
        async for line in self._launcher.stdout:
            self._ended(json.loads(line)["name"])
        with contextlib.suppress(
            ProcessLookupError, PermissionError
        ):  # In case the launcher itself was killed.
            os.killpg(self._launcher.pid, signal.SIGKILL)
        for name in list(self._running):
            self._ended(name)

    def _ended(self, name: str) -> None:
        self._running.discard(name)
        if name in self._dying:
            self._dying.pop(name).set()
        else:
            self._on_exit(name)
