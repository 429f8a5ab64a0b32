"""The first process of a container: it starts, stops and kills the program beside it on the harness's orders.

Faults are thus real signals, and yet no container needs the Docker socket. Orders come through the broker.
"""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from multiprocessing.context import ForkProcess
from pathlib import Path
from typing import Any, NoReturn

from tipoff.docker.accounts import ACCOUNTS, BROKER, HEARTBEAT, PORT
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT, ROOT, worker_name

HOME = Path("/tmp")
HEALTH_FILE = HOME / "connected"
BEAT_SECONDS = 1.0
ROLL_CALL = b"who"
"""As a heartbeat, it has every warden report at once."""
STOPS = (signal.SIGINT, signal.SIGTERM)
KILLED = 128 + signal.SIGKILL
_BEATS_BEFORE_FIRST_WORD, _BEATS_OF_SILENCE = 900, 90
"""How long to wait for a harness that has not started, and for one that has vanished with its broker."""

Order = dict[str, Any]


def topic(account: str, name: str, way: str) -> str:
    return f"{ROOT}/wardens/{account}/{name}/{way}"


def ward_arguments(pool: str, slot: str) -> list[str]:
    """What follows `tipoff`, for a worker or the planner."""
    role = ["planner"] if slot == PLANNER_ACCOUNT else ["worker", f"--name={slot}"]
    place = [f"--broker=mqtt://{ACCOUNTS[slot]}@{BROKER}:{PORT}", f"--pool={pool}", f"--home={HOME}"]
    return [*role, *place, "--wait=120", "--once"]


class Ward:
    """The process that a warden looks after. Being forked, it has all that the warden has imported."""

    def __init__(self) -> None:
        self._process: ForkProcess | None = None

    @property
    def crashed(self) -> bool:
        return self._process is not None and not self._process.is_alive()

    def start(self, main: Callable[[], object]) -> None:
        self.kill()
        self._process = ForkProcess(target=main)
        self._process.start()

    def signal(self, number: int) -> None:
        if self._process and self._process.is_alive() and self._process.pid:
            os.kill(self._process.pid, number)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
        self._process = None


class Warden:
    def __init__(self, address: Address, obey: Callable[[Order], int | None]) -> None:
        """`obey` returns an exit code if the container is to end."""
        name, self._obey = worker_name("warden"), obey
        self._reports, orders = (topic(address.username or "", name, way) for way in ("reports", "orders"))
        self._connection = Connection(
            address, name, [orders, HEARTBEAT], self._hear, self._report, will=self._reports
        )
        self._loop = asyncio.get_running_loop()
        self._code: asyncio.Future[int] = self._loop.create_future()
        self._done: str | None = None
        self._beats_left = _BEATS_BEFORE_FIRST_WORD

    async def serve(self, on_beat: Callable[[], None] = lambda: None, *, stay: bool = False) -> int:
        """Until the harness is gone, unless told to `stay`. Returns the container's exit code."""
        for number in STOPS:
            self._loop.add_signal_handler(number, self._end, 0)
        self._connection.start()
        while stay or self._beats_left > 0:
            if (await asyncio.wait([self._code], timeout=BEAT_SECONDS))[0]:
                if self._code.result():
                    await self._connection.deliver(self._reports, b"")
                return self._code.result()
            self._beats_left -= 1
            on_beat()
            self._report()
        print("The harness is gone.")
        return 1

    def _end(self, code: int | None) -> None:
        if code is not None and not self._code.done():
            self._code.set_result(code)

    def _report(self) -> None:
        if self._connection.send(self._reports, json.dumps({"done": self._done}).encode()):
            HEALTH_FILE.touch()

    def _hear(self, topic: str, payload: bytes) -> None:
        self._beats_left = _BEATS_OF_SILENCE
        if not payload:
            self._end(0)
        elif payload == ROLL_CALL:
            self._report()
        elif topic != HEARTBEAT:
            # A ward is thus forked outside any task, and can run an event loop of its own.
            self._loop.call_soon(self._carry_out, json.loads(payload))

    def _carry_out(self, order: Order) -> None:
        if order["id"] != self._done:  # The harness repeats an order until it is done.
            self._end(self._obey(order))
            self._done = order["id"]
        self._report()


def run_container(main: Callable[[], Awaitable[int]]) -> NoReturn:
    """Exits with no goodbye, so the broker sends the will. The container's other processes die too."""
    for number in STOPS:  # A container's first process ignores a signal that it has no handler for.
        signal.signal(number, lambda number, _: os._exit(128 + number))

    async def run() -> NoReturn:
        try:
            os._exit(await main())
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            os._exit(2)

    asyncio.run(run())
