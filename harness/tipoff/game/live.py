"""The game on a cluster: each turn is an order to a worker or to the planner's process."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tipoff.cluster.cluster import Cluster
from tipoff.cluster.hosts import Hosts
from tipoff.cluster.slots import Slot
from tipoff.game.ending import with_game
from tipoff.game.match import Match
from tipoff.game.process import PlannerProcess
from tipoff.game.sides import Reach, split
from tipoff.outcome import Outcome
from tipoff.scenario import Fault
from tipoff_broker.errors import InputError
from tipoff_broker.game import Turn
from tipoff_broker.orders import Expect, Gone, Report
from tipoff_broker.topics import PLANNER


class LiveGame:
    """Stands in for the cluster where the two must be assembled, broken or read together."""

    def __init__(self, match: Match, hosts: Hosts, cluster: Cluster) -> None:
        """The cluster must have its pacer already."""
        self._match, self._cluster = match, cluster
        self._planner = PlannerProcess(match, hosts, cluster)
        self._reach = Reach(cluster.faults, self._planner.faults)
        self._taken = self._over = False
        self._tips: Outcome | None = None
        cluster.part, cluster.play = match.peer_part, self._play
        for side in (cluster, self._planner):
            side.on_report = self._listener(side.on_report)

    async def assemble(self, started: float) -> None:
        tasks = [asyncio.create_task(side.assemble(started)) for side in (self._cluster, self._planner)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        self._cluster.setup_seconds = time.perf_counter() - started

    async def finish(self) -> None:
        """Word of mouth has ended. Pace the turns that are left."""
        cluster = self._cluster
        self._tips = replace(cluster.outcome([]), faults=cluster.faults.snapshot())
        tick_seconds = (cluster.world.scenario.cluster.tick_ms or 0) / 1000
        for tick in range(cluster.tick + 1, self._match.ticks):
            ends = time.monotonic() + tick_seconds
            if cluster.advance(tick):
                await cluster.enforce()
            await cluster.restart_broker_if_due()
            await self._play()
            if tick_seconds:
                await cluster.rest_until(ends)
        for _, link in cluster.reachable():  # For the notes of what has arrived since each one's last turn.
            cluster.fleet.order(link, Expect(owed={}))
        await cluster.fleet.answered()

    async def disband(self) -> None:
        await asyncio.gather(self._cluster.disband(), self._planner.disband())

    def inject(self, fault: Fault) -> None:
        for_peers, for_planner = split(fault, self._cluster.world.users)
        if for_planner and self._over:
            raise InputError("the planner's game is over: every agent has had her turn")
        if for_peers:
            self._cluster.inject(for_peers)
        if for_planner:
            self._planner.inject(for_planner)

    def outcome(self, outstanding: list[str]) -> Outcome:
        now = self._cluster.outcome([])
        own = {
            name: n for name, n in self._planner.fleet.wire.items() if name.startswith(("game_", "harness_"))
        }
        tips = replace(self._tips or now, wire=dict(Counter(now.wire) + Counter(own)))
        return with_game(tips, self._match, self._reach, outstanding)

    async def _play(self) -> None:
        tick = self._cluster.tick
        if self._over:
            return
        await self._planner.keep_up(tick)
        turns = self._match.turns(tick, self._reach)
        with contextlib.suppress(StopIteration):
            turn = next(turns)
            while True:
                turn = turns.send(await self._carry_out(turn))
        self._over = tick + 1 == self._match.ticks

    async def _carry_out(self, turn: Turn) -> bool:
        side = self._planner if turn.user == PLANNER else self._cluster
        slot, senders = side.slot_of(turn.user), {sender for sender, _, _ in turn.packets}
        link, self._taken = slot.link, False
        assert link
        side.fleet.order(link, turn)

        def ended() -> bool:
            return slot.link is not link or not link.unanswered

        await side.fleet.until(lambda: ended() or not all(map(self._reach.up, senders)))
        if not ended():
            side.fleet.order(link, Gone(users=list(senders), game=True))
            await side.fleet.until(ended)
        return self._taken

    def _listener(self, other: Callable[[Slot, Report], None]) -> Callable[[Slot, Report], None]:
        def listen(slot: Slot, report: Report) -> None:
            if report.game:
                self._taken |= report.game.taken
                self._match.ledger.take(report.game)
            other(slot, report)

        return listen
