"""The planner's process, kept in the state that the faults prescribe just as a worker is."""

from collections.abc import Sequence

from tipoff.cluster.assignments import weather
from tipoff.cluster.cluster import Cluster
from tipoff.cluster.hosts import Action, Hosts
from tipoff.cluster.slots import Slot
from tipoff.game.match import Match
from tipoff.pacing.faults import Faults
from tipoff.scenario import Fault, ProtocolSection
from tipoff_broker.orders import Assign, Conditions, PeerSpec
from tipoff_broker.topics import PLANNER, PLANNER_ACCOUNT


class _PlannerHosts(Hosts):
    def __init__(self, hosts: Hosts) -> None:
        super().__init__(hosts.address, hosts.pool, 1)
        self._hosts = hosts
        self.controls_workers = hosts.controls_workers
        self.broker_patience_seconds = hosts.broker_patience_seconds
        others = hosts.on_exit
        hosts.on_exit = lambda slot: (self.on_exit if slot == PLANNER_ACCOUNT else others)(slot)

    def check(self, fault: Fault) -> None:
        self._hosts.check(fault)

    def can_start(self, slot: str) -> bool:
        return self._hosts.can_start(slot)

    async def launch(self) -> None:
        await self._hosts.launch_planner()

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        await self._hosts.act(action, slots)


class PlannerProcess(Cluster):
    """A cluster of one. Its user 0 is `PLANNER` on the wire."""

    account = PLANNER_ACCOUNT

    def __init__(self, match: Match, hosts: Hosts, peers: Cluster) -> None:
        world = match.sides.planner
        super().__init__(world, _PlannerHosts(hosts), Faults(world), peers.monitor, peers.run)
        self.part, self._peers = match.planner_part, peers.faults
        self._weather = weather(self._peers)

    async def keep_up(self, tick: int) -> None:
        """One that died unplanned is started again, if it is this run's to start."""
        (slot,) = self.slots
        if slot.lost and self._hosts.can_start(slot.name) and not self._newcomer(slot):
            self.faults.inject(Fault(kind="restart", users=[PLANNER_ACCOUNT]), "unplanned")
        self.advance(tick)
        if self._weather != (now := weather(self._peers)):
            self._weather, self._version = now, -1
        await self.enforce()

    def _assignment(self, slot: Slot, conditions: Conditions) -> Assign:
        scenario = self.world.scenario
        return Assign(
            seed=scenario.seed,
            users=0,
            items=0,
            item_keys=None,
            tags={},
            protocol=ProtocolSection.DEFAULT,
            options={},
            goal=0,
            free=False,
            timeout_seconds=scenario.cluster.timeout_seconds,
            rosters={},
            peers=[PeerSpec(user=PLANNER, key=0, likes=[], loves=[])],
            conditions=conditions,
            game=self.part,
        )

    def _conditions(self, slot: Slot) -> Conditions:
        own = super()._conditions(slot)
        return Conditions(
            down={PLANNER: own.down[0]} if own.down else {},
            steps={PLANNER: self._steps[PLANNER]} if own.steps else {},
            **self._weather,
        )
