"""A worker: it joins a pool, gets its peers through the broker, and returns their records the same way."""

import asyncio
import gc
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.delivery import Line, read_frame
from tipoff_broker.errors import InputError
from tipoff_broker.orders import BEAT_SECONDS, ORDER, Assign, Finish, Report
from tipoff_broker.topics import PLANNER_ACCOUNT, WORKER_ACCOUNT, PoolTopics, is_name, worker_name
from tipoff_peer.live.shift import Shift

_RECONNECT_AFTER_BEATS = 5
"""A socket can die unnoticed, as when a container changes its address."""
_ABANDON_AFTER_BEATS = 300


@cache
def installed_version() -> str:
    return version("tipoff")


class Worker:
    """Serves one run."""

    def __init__(self, address: Address, pool: str, slot: str, home: Path) -> None:
        """`slot` names this worker's place and `home` holds its journal. Both outlast a restart."""
        self._address, self._home = address, home
        account = PLANNER_ACCOUNT if slot == PLANNER_ACCOUNT else WORKER_ACCOUNT
        name, topics = worker_name(slot), PoolTopics(pool, account)
        self._topic = topics.reports(name)
        self._connection = Connection(
            address, name, [topics.orders(name)], self._hear, self._greet, will=self._topic
        )
        self._line = Line(lambda frame: self._connection.send(self._topic, frame))
        self._post(Report(version=installed_version()))
        self._shift: Shift | None = None
        self._working: asyncio.Task[None] | None = None
        self._finished = asyncio.Event()
        self._silent_beats = 0
        self._dismissed = False

    async def serve(self, patience_seconds: float, on_beat: Callable[[], None] | None = None) -> None:
        """Until the run ends or its harness is gone. `on_beat` marks each second with a connection."""
        gc.set_threshold(50_000)  # By default the collector keeps rescanning thousands of clients.
        await self._connection.open(patience_seconds)
        beating = asyncio.create_task(self._beat(on_beat))
        try:
            await self._finished.wait()
        finally:
            beating.cancel()
            if self._shift and self._working:
                self._working.cancel()
                await asyncio.wait([self._working])
                self._post(Report(done=self._dismissed, wire=self._shift.wire))
                await self._shift.crew.dismiss()
            await self._connection.close()

    async def _beat(self, on_beat: Callable[[], None] | None) -> None:
        while self._silent_beats < _ABANDON_AFTER_BEATS:
            if on_beat and self._connection.connected.is_set():
                on_beat()
            await asyncio.sleep(BEAT_SECONDS)
            self._line.beat()
            self._silent_beats += self._line.run is not None
            if self._silent_beats % _RECONNECT_AFTER_BEATS == _RECONNECT_AFTER_BEATS - 1:
                self._connection.sever()
        self._finished.set()

    def _greet(self) -> None:
        self._line.beat(again=True)

    def _post(self, report: Report) -> None:
        self._line.post(report.model_dump_json(exclude_defaults=True).encode())

    async def _flush(self) -> None:
        # One connection keeps its order, so the acknowledgement of a beat covers the reports before it.
        while not await self._connection.deliver(self._topic, self._line.beat_frame()):
            await asyncio.sleep(0.01)
            await self._connection.connected.wait()

    def _hear(self, topic: str, payload: bytes) -> None:
        frame = read_frame(payload)
        if frame is None or not is_name(run := frame[0].run or "") or self._line.run not in (None, run):
            return
        self._silent_beats = 0
        if self._line.run is None:  # The first harness to write has this worker.
            self._line.run = run
            self._line.beat()
        if (message := self._line.receive(*frame)) is None:
            return
        try:
            order = ORDER.validate_json(message)
        except ValidationError as error:
            self._post(Report(failure=f"a worker could not read an order: {error.errors()[0]['msg']}"))
            return
        if isinstance(order, Finish):
            self._dismissed = True
            self._finished.set()
        elif isinstance(order, Assign):
            try:
                self._shift = Shift(run, order, self._address, self._home, self._post, self._flush)
            except Exception as error:
                self._complain(error)
            else:
                self._working = asyncio.create_task(self._work(self._shift))
        elif self._shift:
            self._shift.take(order)

    async def _work(self, shift: Shift) -> None:
        try:
            await shift.work()
        except Exception as error:
            self._complain(error)

    def _complain(self, error: BaseException) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, InputError):
            self._post(Report(refusal=str(error)))
        else:
            self._post(
                Report(
                    failure=str(error) if isinstance(error, TimeoutError) else f"a worker failed: {error!r}"
                )
            )
