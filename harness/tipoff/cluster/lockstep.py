"""Pace a cluster tick by tick. Each peer gets the numbers of the packets that are due, and waits for them."""

import time
from collections import defaultdict

from tipoff.cluster.cluster import Cluster
from tipoff.cluster.fleet import Halt
from tipoff.cluster.slots import Slot
from tipoff.pacing.lockstep import Lockstep
from tipoff_broker.orders import Cue, Expect, Report, Tick
from tipoff_broker.packets import Ref
from tipoff_peer.records import EVERYONE


class LockstepPacer:
    def __init__(self, cluster: Cluster, tick_seconds: float) -> None:
        self._cluster, self._tick_seconds = cluster, tick_seconds
        self._clock: Lockstep[Ref] = Lockstep(cluster.world, cluster.faults)
        self._sent: list[tuple[int, int, int]] = []
        self._unanswered: dict[Slot, Tick] = {}
        cluster.on_report, cluster.on_loss = self._absorb, self._take_back

    async def run(self) -> None:
        cluster, clock = self._cluster, self._clock
        while clock.busy:
            if clock.overrun:
                raise Halt(clock.overrun)
            ends = time.monotonic() + self._tick_seconds
            if cluster.advance(clock.tick):
                await self._settle()
                await cluster.enforce()
            self._give_cues()
            await cluster.restart_broker_if_due()  # Now, while the tick's packets are in flight.
            await cluster.fleet.answered()
            self._post_what_was_sent()
            if cluster.play:
                await cluster.play()
            clock.close_tick()
            if self._tick_seconds:
                await cluster.rest_until(ends)

    async def _settle(self) -> None:
        """Let the last tick's packets arrive before a fault can take their senders away."""
        for slot, link in self._cluster.reachable():
            owed = {user: refs for user, refs in self._clock.post.fresh.items() if user in slot.users}
            if owed:
                self._cluster.fleet.order(link, Expect(owed=owed))
        await self._cluster.fleet.answered()

    def _give_cues(self) -> None:
        cues = self._clock.cues()
        by_slot: defaultdict[Slot, list[Cue]] = defaultdict(list)
        for user in cues.users:
            cue = (user, cues.inboxes.get(user, []), cues.finds.get(user, []), user in cues.explorers)
            by_slot[self._cluster.slot_of(user)].append(cue)
        self._unanswered = {}
        for slot, its_cues in by_slot.items():
            assert slot.link
            self._unanswered[slot] = Tick.model_construct(tick=self._clock.tick, cues=its_cues)
            self._cluster.fleet.order(slot.link, self._unanswered[slot])

    def _post_what_was_sent(self) -> None:
        """In the order of the senders, as in the simulator, whichever worker answered first."""
        post = self._clock.post
        for sender, receiver, seq in sorted(self._sent):
            if receiver == EVERYONE:
                post.tell(sender, [Ref(sender, False, seq)])
            else:
                post.send(receiver, [Ref(sender, True, seq)])
        self._sent.clear()

    def _absorb(self, slot: Slot, report: Report) -> None:
        self._unanswered.pop(slot, None)
        self._sent += report.sent
        for user, ref in report.unread:
            self._clock.post.hold(user, ref)
        for user in report.satisfied:
            self._clock.workload.satisfy(user)

    def _take_back(self, slot: Slot) -> None:
        """The worker died with this mail unread, as far as anybody knows."""
        if tick := self._unanswered.pop(slot, None):
            for user, refs, _, _ in tick.cues:
                for ref in refs:
                    self._clock.post.hold(user, Ref(*ref))
