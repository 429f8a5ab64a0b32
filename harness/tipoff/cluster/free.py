"""The free clock: peers read their mail as it arrives, and the run ends when the ledger balances.

Ticks are only the wall clock here. They say when users find and explore, and when faults strike.
"""

import time
from collections import defaultdict

from tipoff.cluster.cluster import Cluster
from tipoff.cluster.fleet import Halt
from tipoff.cluster.slots import Slot
from tipoff.pacing.faults import DELAY_MS
from tipoff.pacing.lockstep import overrun
from tipoff.pacing.post import Post
from tipoff.pacing.workload import Workload
from tipoff_broker.orders import Cue, Expect, Hold, RawRef, Report, Tick
from tipoff_peer.records import EVERYONE

_OVERDUE_SECONDS = 2.0
_OVERDUE_AFTER_FAULTS_SECONDS = 0.1
_BACKLOG = 2
"""A worker this many orders behind is not asked to explore."""
_IDLE_WORKERS_PER_TICK = 8
"""How many workers with nothing to find are told the time at each tick."""


class FreePacer:
    def __init__(self, cluster: Cluster, tick_seconds: float) -> None:
        self._cluster, self._tick_seconds = cluster, tick_seconds
        self._faults = cluster.faults
        self._workload = Workload(cluster.world, cluster.faults)
        self._audience = Post(cluster.world, cluster.faults).audience
        self._owed: dict[tuple[int, RawRef], float] = {}
        """Sent and not read, with the time when that was learnt, or last pressed."""
        self._unexplained: set[tuple[int, RawRef]] = set()
        """Read, with the sender's report still to come."""
        self._moved_at = self._pressed_at = time.monotonic()
        self._held = False
        cluster.on_report = self._absorb

    async def run(self) -> None:
        cluster, tick, chatter_ticks = self._cluster, 0, 0
        while True:
            ends = time.monotonic() + self._tick_seconds
            if cluster.advance(tick):
                await cluster.enforce()
                self._moved_at = time.monotonic()
            self._give_cues(tick)
            await cluster.restart_broker_if_due()
            self._press()
            if cluster.play:
                await cluster.play()
            await cluster.rest_until(ends)
            if await self._is_over():
                break
            tick += 1
            chatter_ticks = 0 if self._workload.busy or self._faults.recovering else chatter_ticks + 1
            if reason := overrun(tick, chatter_ticks):
                raise Halt(reason)
        if self._unexplained:
            sender = cluster.world.users[min(self._unexplained)[1][0]]
            raise Halt(f"user {sender!r} died before its last records came in")

    async def _is_over(self) -> bool:
        """Balanced once, and still so when every worker has stopped reading and reported all that it did."""
        if not self._balanced():
            return False
        self._held = True
        for _, link in self._cluster.reachable():
            self._cluster.fleet.order(link, Hold())
        await self._cluster.fleet.answered()
        return self._balanced()

    def _balanced(self) -> bool:
        if self._workload.busy or self._faults.recovering:
            return False
        return not any(self._faults.will_open(ref[0], receiver) for receiver, ref in self._owed)

    def _give_cues(self, tick: int) -> None:
        finds, explorers = self._workload.finds(tick), self._workload.explorers(tick, False)
        by_slot: defaultdict[Slot, list[Cue]] = defaultdict(list)
        for user in {*finds, *explorers}:
            by_slot[self._cluster.slot_of(user)].append((user, [], finds.get(user, []), user in explorers))
        stride = -(-len(self._cluster.slots) // _IDLE_WORKERS_PER_TICK)
        for number, (slot, link) in enumerate(self._cluster.reachable()):
            wanted = slot in by_slot or (tick + number) % stride == 0
            if self._held or (finds and slot in by_slot) or (wanted and link.unanswered < _BACKLOG):
                self._cluster.fleet.order(link, Tick(tick=tick, cues=by_slot[slot]))
        self._held = False

    def _press(self) -> None:
        """Tell peers which packets are overdue, so that they notice a lost last one too."""
        now, faults = time.monotonic(), self._faults
        delays = (
            spell.hit.fault.ms or DELAY_MS for spell in faults.spells if spell.hit.fault.kind == "delay"
        )
        faulty = faults.version or faults.broker_restarts
        overdue = (_OVERDUE_AFTER_FAULTS_SECONDS if faulty else _OVERDUE_SECONDS) + sum(delays) / 1000
        if now - self._pressed_at < overdue:
            return
        self._pressed_at = now
        by_slot: defaultdict[Slot, defaultdict[int, list[RawRef]]] = defaultdict(lambda: defaultdict(list))
        for (receiver, ref), since in self._owed.items():
            if now - since > overdue and faults.open(ref[0], receiver):
                by_slot[self._cluster.slot_of(receiver)][receiver].append(ref)
        if not by_slot:
            self._moved_at = now
        elif now - self._moved_at > self._cluster.world.scenario.cluster.timeout_seconds + 2 * overdue:
            missing = sum(len(refs) for owed in by_slot.values() for refs in owed.values())
            raise Halt(f"{missing} packets never came")
        for slot, link in self._cluster.reachable():
            if slot in by_slot and link.unanswered < _BACKLOG:
                self._cluster.fleet.order(link, Expect(owed=by_slot[slot]))

    def _absorb(self, slot: Slot, report: Report) -> None:
        now = time.monotonic()
        for sender, to, seq in report.sent:
            for receiver in self._audience(sender) if to == EVERYONE else (to,):
                entry = (receiver, (sender, to != EVERYONE, seq))
                if entry in self._unexplained:
                    self._unexplained.remove(entry)
                else:
                    self._owed[entry] = now
        for entry in report.read:
            self._moved_at = now
            if self._owed.pop(entry, None) is None:
                self._unexplained.add(entry)
        for user in report.satisfied:
            self._workload.satisfy(user)
