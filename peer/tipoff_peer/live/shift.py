"""One worker's part in one run: carry out orders and, on the free clock, read mail as it comes."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from tipoff_broker.address import Address
from tipoff_broker.game import Turn
from tipoff_broker.orders import (
    BEAT_SECONDS,
    Assign,
    Conditions,
    Cue,
    Expect,
    Gone,
    Hold,
    Order,
    RawRef,
    Report,
    Tick,
)
from tipoff_broker.packets import Ref
from tipoff_broker.topics import PeerTopics
from tipoff_peer import draws
from tipoff_peer.game.stage import Stage
from tipoff_peer.live.collector import Collector
from tipoff_peer.live.crew import Crew
from tipoff_peer.live.journal import Journal
from tipoff_peer.live.node import Surroundings


class Shift:
    def __init__(
        self,
        run: str,
        assign: Assign,
        address: Address,
        home: Path,
        post: Callable[[Report], None],
        flush: Callable[[], Awaitable[None]],
    ) -> None:
        """`post` sends a report, and `flush` waits until the broker has all that were sent."""
        self._assign, self._post, self._flush = assign, post, flush
        noise = draws.stream_for(assign.seed, "noise")
        self.around = Surroundings(address, PeerTopics(run), noise, self._on_packet)
        self._stage = Stage(assign.game, self.around, self._on_word) if assign.game else None
        self.crew = Crew(assign, self.around, Journal(home / f"{run}.journal"), self._stage)
        self._tips = Collector(self.around, self.crew.nodes, assign.timeout_seconds)
        self._words = Collector(self.around, self._stage.ports if self._stage else {}, assign.timeout_seconds)
        self._orders: deque[Order] = deque([assign.conditions])
        self._wake = asyncio.Event()
        self._tick = 0
        self._holding = False
        self._with_mail: set[int] = set()
        self._struck = False

    @property
    def wire(self) -> dict[str, int]:
        if not self._stage:
            return self.around.wire
        return {**self.around.wire, **{f"game_{name}": n for name, n in self._stage.around.wire.items()}}

    @property
    def _faulty(self) -> bool:
        return self._struck or self.around.wire["connects"] > len(self._assign.peers)

    def take(self, order: Order) -> None:
        if isinstance(order, Gone):
            (self._words if order.game else self._tips).give_up_on(order.users)
            return
        if isinstance(order, Turn):
            self._words.give_up_on([])
        self._orders.append(order)
        self._wake.set()

    async def work(self) -> None:
        while True:
            if self._orders:
                order = self._orders.popleft()
                self._holding = isinstance(order, Hold)
                unread = await self._carry_out(order)
                await self._conclude(done=True, unread=unread)
            elif self._with_mail and not self._holding:
                await self._read_mail()
                await self._conclude(done=False, unread=[])
            else:
                self._wake.clear()
                await self._wake.wait()

    async def _carry_out(self, order: Order) -> list[tuple[int, Ref]]:
        match order:
            case Conditions():
                self._struck |= bool(self.crew.nodes or order.steps)
                await self.crew.obey(order)
                if self._assign.free:
                    self._with_mail = {user for user, node in self.crew.nodes.items() if node.mailbox.unread}
            case Tick() if self._assign.free:
                self._tick = order.tick
                await self._step(order.cues)
                await self._read_mail()
            case Tick():
                unread = await self._tips.collect(
                    ((user, refs) for user, refs, _, _ in order.cues), self._faulty
                )
                self._tick = order.tick
                await self._step(order.cues)
                return unread
            case Expect() if self._assign.free:
                self._tips.ask(self._tips.absent(order.owed.items()))
            case Expect():
                await self._tips.collect(order.owed.items(), self._faulty)
            case Turn():
                if not await self._words.collect([(order.user, order.packets)], self._faulty):
                    self.crew.play(order)
        return []

    async def _read_mail(self) -> None:
        users, self._with_mail, nodes = self._with_mail, set(), self.crew.nodes
        await self._step(
            (user, list(nodes[user].mailbox.unread), [], False) for user in filter(self.crew.is_up, users)
        )

    async def _step(self, cues: Iterable[Cue]) -> None:
        breath = time.monotonic() + BEAT_SECONDS
        for user, refs, finds, explore in cues:
            self.crew.step(user, self._tick, refs, finds, explore)
            if time.monotonic() > breath:  # A worker that is busy must not seem dead.
                await asyncio.sleep(0.001)
                breath = time.monotonic() + BEAT_SECONDS

    async def _conclude(self, *, done: bool, unread: list[tuple[int, Ref]]) -> None:
        report = self.crew.report()
        report.done, report.unread, report.wire = done, unread, self.wire
        if self._assign.free and report.sent:
            # Packets are read on arrival, so a kill before the report is out would leave receipts with no
            # send. In lockstep nobody reads a packet until its report is in.
            self._post(report)
            await self._flush()
            self.crew.publish()
        else:
            self.crew.publish()
            self._post(report)

    def _on_packet(self, user: int, ref: RawRef) -> None:
        if self._assign.free:
            self._with_mail.add(user)
            self._wake.set()
        else:
            self._tips.on_packet(user, ref)

    def _on_word(self, user: int, ref: RawRef) -> None:
        self._words.on_packet(user, ref)
