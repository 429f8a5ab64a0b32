"""The harness's lines to its workers: who has joined, who owes an answer, and who has fallen silent."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version

from pydantic import ValidationError

from tipoff.cluster.hosts import Hosts
from tipoff.progress import Monitor
from tipoff_broker.connection import Connection
from tipoff_broker.delivery import Line, read_frame
from tipoff_broker.errors import InputError
from tipoff_broker.orders import BEAT_SECONDS, Gone, Order, Report
from tipoff_broker.topics import PoolTopics, worker_of

_PULSE_SECONDS = 0.05
_GRACE_AFTER_WILL_SECONDS = 4.0
"""A worker that has only lost its socket is back well within this."""
_TIMEOUTS_FOR_AN_ANSWER = 10
"""One order can take many waits and steps, so only a far longer lull shows that a worker is stuck."""


class Halt(Exception):
    """The run cannot go on. What was recorded is kept, and the verdict is `unknown`."""


@dataclass(eq=False)
class Link:
    """To one worker, from its start to its death."""

    slot: str
    line: Line
    joined: bool = False
    unanswered: int = 0
    resting: bool = False
    """Stopped or cut off on purpose, so its silence means nothing."""
    silent_seconds: float = 0.0
    left_will: bool = False
    wire: dict[str, int] = field(default_factory=dict)


class Fleet:
    def __init__(
        self, hosts: Hosts, run: str, account: str, timeout_seconds: float, monitor: Monitor
    ) -> None:
        self.on_report: Callable[[Link, Report], None] = lambda link, report: None
        self.on_silence: Callable[[str], None] = lambda slot: None
        self.wanted: Callable[[str], bool] = lambda slot: False
        """Whether to claim an idle worker with this slot."""
        self.links: dict[str, Link] = {}
        """By worker name."""
        self._hosts, self._run, self._timeout, self._monitor = hosts, run, timeout_seconds, monitor
        self._topics = PoolTopics(hosts.pool, account)
        self._dismissed: dict[str, Link] = {}
        self._written_off: set[str] = set()
        self._traffic: Counter[str] = Counter()
        self._changed = asyncio.Event()
        self._trouble: Exception | None = None
        self._unreported_seconds = 0.0
        self._version = version("tipoff")
        filters = [self._topics.reports("+")]
        self._connection = Connection(
            hosts.address,
            f"harness-{run}-{account}",
            filters,
            self._hear,
            self._greet,
            longest_retry_seconds=0.1,
        )
        self._pulse: asyncio.Task[None] | None = None

    async def open(self) -> None:
        self._pulse = asyncio.create_task(self._keep_watch())
        opening = asyncio.create_task(self._connection.open(self._hosts.broker_patience_seconds))
        opening.add_done_callback(lambda _: self._changed.set())
        try:
            await self.until(opening.done)
            await opening
        finally:
            opening.cancel()

    async def close(self) -> None:
        if self._pulse:
            self._pulse.cancel()
        await self._connection.close()

    @property
    def wire(self) -> dict[str, int]:
        """The peers' traffic, and apart from it the harness's."""
        total = self._traffic.copy()
        for link in (*self.links.values(), *self._dismissed.values()):
            total.update(link.wire)
        return dict(total)

    def order(self, link: Link, order: Order) -> None:
        link.unanswered += not isinstance(order, Gone)
        link.line.post(order.model_dump_json().encode())

    def dismiss(self, link: Link) -> None:
        """Take nothing more from this worker, even if it proves to be alive."""
        for name in [name for name, known in self.links.items() if known is link]:
            self._dismissed[name] = self.links.pop(name)
        self._changed.set()

    def fail(self, trouble: Exception) -> None:
        """Make `until` raise this."""
        self._trouble = self._trouble or trouble
        self._changed.set()

    def refuse(self, link: Link, flaw: str) -> None:
        self.fail(Halt(f"worker {link.slot} sent a faulty report: {flaw}"))

    async def until(self, condition: Callable[[], object], *, regardless: bool = False) -> None:
        """Unless `regardless`, any trouble or request to stop is raised."""
        while True:
            if not regardless and (self._trouble or self._monitor.stop_reason):
                raise self._trouble or Halt(self._monitor.stop_reason)
            if condition():
                return
            self._changed.clear()
            await self._changed.wait()

    async def answered(self, *, regardless: bool = False) -> None:
        await self.until(
            lambda: not any(link.unanswered for link in self.links.values()), regardless=regardless
        )

    def _greet(self) -> None:
        for link in self.links.values():
            link.line.beat(again=True)

    def _send(self, name: str, frame: bytes) -> None:
        if self._connection.send(self._topics.orders(name), frame):
            self._traffic.update(harness_publishes=1, harness_bytes=len(frame))

    def _hear(self, topic: str, payload: bytes) -> None:
        name, slot = worker_of(topic)
        link, frame = self.links.get(name), read_frame(payload)
        if frame is None:
            if link and not payload:
                link.left_will, link.silent_seconds = True, 0.0
            return
        self._traffic.update(harness_publishes=1, harness_bytes=len(payload))
        header, body = frame
        if header.run not in (None, self._run):
            self.links.pop(name, None)  # Another harness on this pool was quicker.
            return
        if name in self._written_off:
            self.fail(
                Halt(f"worker {slot} was taken for dead, but was only slow; raise cluster.timeout_seconds")
            )
        if link is None:
            if name in self._dismissed or not self.wanted(slot):
                return
            link = self.links[name] = Link(slot, Line(lambda frame: self._send(name, frame), self._run))
            link.line.beat(again=True)
        link.left_will, link.silent_seconds = False, 0.0
        if header.run and (message := link.line.receive(header, body)):
            self._take(link, message)
            self._changed.set()

    def _take(self, link: Link, message: bytes) -> None:
        try:
            report = Report.model_validate_json(message)
        except ValidationError as error:
            first = error.errors()[0]
            self.refuse(link, f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}")
            return
        self._unreported_seconds = 0.0
        link.unanswered -= report.done
        link.wire = report.wire or link.wire
        if report.refusal:
            self.fail(InputError(report.refusal))
        elif report.failure:
            self.fail(Halt(report.failure))
        elif report.version is None:
            self.on_report(link, report)
        elif report.version == self._version:
            link.joined = True
        else:
            self.fail(
                InputError(f"worker {link.slot} has tipoff {report.version}, and this is {self._version}")
            )

    async def _keep_watch(self) -> None:
        """Time is counted in pulses, so a harness that is itself held up blames nobody."""
        unbeaten = offline = 0.0
        while True:
            await asyncio.sleep(_PULSE_SECONDS)
            self._changed.set()
            offline = 0.0 if self._connection.connected.is_set() else offline + _PULSE_SECONDS
            if offline > self._timeout and self._connection.connections:
                self.fail(Halt(f"the broker at {self._hosts.address} was away for {self._timeout:g} s"))
            unbeaten = 0.0 if unbeaten >= BEAT_SECONDS else unbeaten + _PULSE_SECONDS
            owing = next((link for link in self.links.values() if link.unanswered), None)
            self._unreported_seconds = self._unreported_seconds + _PULSE_SECONDS if owing else 0.0
            if owing and self._unreported_seconds > (limit := _TIMEOUTS_FOR_AN_ANSWER * self._timeout):
                self.fail(Halt(f"worker {owing.slot} is alive, but answered no order in {limit:g} s"))
            for name, link in list(self.links.items()):
                if link.resting or offline:
                    link.left_will, link.silent_seconds = False, 0.0
                    continue
                if not unbeaten:
                    link.line.beat()
                link.silent_seconds += _PULSE_SECONDS
                if link.silent_seconds > (
                    _GRACE_AFTER_WILL_SECONDS if link.left_will else self._silence_limit
                ):
                    self._written_off.add(name)
                    self.on_silence(link.slot)
                    self.dismiss(link)

    @property
    def _silence_limit(self) -> float:
        """Under the timeout, so that a silent worker is written off before those who wait for it give up."""
        return max(self._timeout / 2, 3 * BEAT_SECONDS)
