"""One worker's part in one run: carry out orders and, on the free clock, read mail as it comes."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from tipoff_broker.address import Address
from tipoff_broker.orders import Assign, Conditions, Expect, Gone, Hold, Order, RawRef, Report, Tick
from tipoff_broker.packets import Ref
from tipoff_broker.topics import PeerTopics
from tipoff_peer import draws
from tipoff_peer.live.crew import Crew
from tipoff_peer.live.journal import Journal
from tipoff_peer.live.node import Surroundings

_PATIENCE_SECONDS = 2.0
"""How long nothing may arrive before packets that are due are asked for again."""
_PATIENCE_AFTER_FAULTS_SECONDS = 0.04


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
        self.crew = Crew(assign, self.around, Journal(home / f"{run}.journal"))
        self._orders: deque[Order] = deque([assign.conditions])
        self._wake = asyncio.Event()
        self._tick = 0
        self._holding = False
        self._with_mail: set[int] = set()
        self._missing: set[tuple[int, RawRef]] = set()
        self._gone: set[int] = set()
        self._faulty = False

    def take(self, order: Order) -> None:
        if isinstance(order, Gone):
            self._gone = set(order.users)
            self._missing = {entry for entry in self._missing if entry[1][0] not in self._gone}
        else:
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
                self._read_mail()
                await self._conclude(done=False, unread=[])
            else:
                self._wake.clear()
                await self._wake.wait()

    async def _carry_out(self, order: Order) -> list[tuple[int, Ref]]:
        match order:
            case Conditions():
                self._faulty |= bool(self.crew.nodes or order.steps)
                await self.crew.obey(order)
                if self._assign.free:
                    self._with_mail = {user for user, node in self.crew.nodes.items() if node.mailbox.unread}
            case Tick() if self._assign.free:
                self._tick = order.tick
                self._read_mail()
                for user, _, finds, explore in order.cues:
                    self.crew.step(user, order.tick, (), finds, explore)
            case Tick():
                unread = await self._await_packets((user, refs) for user, refs, _, _ in order.cues)
                for user, refs, finds, explore in order.cues:
                    self.crew.step(user, order.tick, refs, finds, explore)
                return unread
            case Expect() if self._assign.free:
                self._ask(self._absent(order.owed.items()))
            case Expect():
                await self._await_packets(order.owed.items())
        return []

    def _read_mail(self) -> None:
        users, self._with_mail = self._with_mail, set()
        for user in filter(self.crew.is_up, users):
            self.crew.step(user, self._tick, self.crew.nodes[user].mailbox.unread, [], False)

    async def _conclude(self, *, done: bool, unread: list[tuple[int, Ref]]) -> None:
        report = self.crew.report()
        report.done, report.unread, report.wire = done, unread, self.around.wire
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
        elif self._missing:
            self._missing.discard((user, ref))
            if not self._missing:
                self._wake.set()

    async def _await_packets(self, owed: Iterable[tuple[int, Sequence[RawRef]]]) -> list[tuple[int, Ref]]:
        """Returns those that will never come, since their senders died unplanned."""
        absent = self._absent(owed)
        self._missing = {entry for entry in absent if entry[1][0] not in self._gone}
        faulty = self._faulty or self.around.wire["connects"] > len(self._assign.peers)
        delay_seconds = sum(noise.delay_ms for noise in self.around.conditions.noise) / 1000
        patience = shortest = (
            _PATIENCE_AFTER_FAULTS_SECONDS if faulty else _PATIENCE_SECONDS
        ) + delay_seconds
        stalled = 0.0
        while self._missing:
            before = len(self._missing)
            self._wake.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._wake.wait()
            if len(self._missing) < before:
                stalled, patience = 0.0, shortest
                continue
            stalled += patience
            if stalled > self._assign.timeout_seconds + 2 * delay_seconds:
                user, (sender, _, seq) = min(self._missing)
                raise TimeoutError(
                    f"{before} packets never came, such as number {seq} from peer {sender} to peer {user}"
                )
            self._ask(self._missing)
            patience = min(1.1 * patience, max(shortest, _PATIENCE_SECONDS))
        if not self._gone:
            return []
        return [(user, Ref(*ref)) for user, ref in absent if not self.crew.nodes[user].mailbox.has(ref)]

    def _absent(self, owed: Iterable[tuple[int, Sequence[RawRef]]]) -> list[tuple[int, RawRef]]:
        nodes = self.crew.nodes
        return [(user, ref) for user, refs in owed for ref in refs if not nodes[user].mailbox.has(ref)]

    def _ask(self, missing: Iterable[tuple[int, RawRef]]) -> None:
        by_user: dict[int, list[RawRef]] = {}
        for user, ref in missing:
            by_user.setdefault(user, []).append(ref)
        for user, refs in by_user.items():
            self.crew.nodes[user].ask(refs)
