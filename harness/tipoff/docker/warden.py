"""The first process of a container: it starts, stops and kills the program beside it on the harness's orders.

Faults are thus real signals, and yet no container needs the Docker socket. Orders come through the broker.
"""

import asyncio
import contextlib
import json
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from tipoff.docker.accounts import BROKER, HEARTBEAT, PORT
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT, ROOT, WORKER_ACCOUNT, worker_name

HOME = Path("/tmp")
HEALTH_FILE = HOME / "connected"
BEAT_SECONDS = 1.0
KILLED = 128 + signal.SIGKILL
_BEATS_BEFORE_FIRST_WORD, _BEATS_OF_SILENCE = 900, 90
"""How long to wait for a harness that has not started, and for one that has vanished with its broker."""

Order = dict[str, Any]


def topic(account: str, name: str, way: str) -> str:
    return f"{ROOT}/wardens/{account}/{name}/{way}"


def ward_command(pool: str, slot: str) -> list[str]:
    """Of a worker, or of the planner."""
    role = PLANNER_ACCOUNT if slot == PLANNER_ACCOUNT else WORKER_ACCOUNT
    name = [] if role == PLANNER_ACCOUNT else [f"--name={slot}"]
    place = [f"--broker=mqtt://{role}@{BROKER}:{PORT}", f"--pool={pool}", f"--home={HOME}"]
    return ["python", "-P", "-m", "tipoff", role, *name, *place, "--wait=120", "--once"]


class Ward:
    """The program that a warden looks after."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    @property
    def crashed(self) -> bool:
        return self._process is not None and self._process.returncode is not None

    async def start(self, command: Sequence[str], **options: Any) -> None:
        await self.kill()
        self._process = await asyncio.create_subprocess_exec(*command, **options)

    def signal(self, number: int) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.send_signal(number)

    async def kill(self) -> None:
        self.signal(signal.SIGKILL)
        process, self._process = self._process, None
        if process:
            await process.wait()


class Warden:
    def __init__(self, address: Address, obey: Callable[[Order], Awaitable[int | None]]) -> None:
        """`obey` returns an exit code if the container is to end."""
        name, self._obey = worker_name(socket.gethostname().replace(".", "-")), obey
        self._reports, orders = (topic(address.username or "", name, way) for way in ("reports", "orders"))
        self._connection = Connection(
            address, name, [orders, HEARTBEAT], self._hear, self._report, will=self._reports
        )
        self._orders: asyncio.Queue[Order | None] = asyncio.Queue()
        self._taken = self._done = None
        self._beats_left = _BEATS_BEFORE_FIRST_WORD
        self._ip = socket.gethostbyname(socket.gethostname())

    async def serve(self, on_beat: Callable[[], Awaitable[None]] | None = None, *, stay: bool = False) -> int:
        """Until the harness is gone, unless told to `stay`. Returns the container's exit code."""
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._orders.put_nowait, None)
        self._connection.start()
        code = None
        while code is None and (stay or self._beats_left > 0):
            try:
                order = await asyncio.wait_for(self._orders.get(), BEAT_SECONDS)
            except TimeoutError:
                self._beats_left -= 1
                if on_beat:
                    await on_beat()
            else:
                if order is None:
                    return 0
                code, self._done = await self._obey(order), order["id"]
            self._report()
        if code is None:
            print("The harness is gone.")
            return 1
        await self._connection.deliver(self._reports, b"")
        return code

    def _report(self) -> None:
        if self._connection.send(self._reports, json.dumps({"done": self._done, "ip": self._ip}).encode()):
            HEALTH_FILE.touch()

    def _hear(self, topic: str, payload: bytes) -> None:
        self._beats_left = _BEATS_OF_SILENCE
        if not payload:
            self._orders.put_nowait(None)
        elif topic != HEARTBEAT and (order := json.loads(payload))["id"] != self._taken:
            self._taken = order["id"]  # The harness repeats an order until it is done.
            self._orders.put_nowait(order)


def run_container(main: Callable[[], Awaitable[int]]) -> NoReturn:
    """Exits with no goodbye, so the broker sends the will. The container's other processes die too."""

    async def run() -> NoReturn:
        try:
            os._exit(await main())
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            os._exit(2)

    asyncio.run(run())
