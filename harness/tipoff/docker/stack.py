"""`--on docker` inside the harness's own container: the others are already there, each with a warden."""

import asyncio
import base64
from collections.abc import Sequence
from functools import cached_property, partial

from tipoff.cluster.hosts import Action, planned_workers
from tipoff.docker import accounts, logins
from tipoff.docker.hosts import ContainerHosts
from tipoff.docker.roster import Roster
from tipoff.scenario import Fault
from tipoff.world import World
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT

_ROLL_CALL_SECONDS = 10
"""The wardens are all connected before the run starts, so only one that has just died makes this wait."""


class StackHosts(ContainerHosts):
    def __init__(self, world: World, containers: int) -> None:
        wanted = planned_workers(world) if world.scenario.cluster.peers_per_process else len(world.users)
        super().__init__(world, logins.ask(), min(containers, wanted))
        self._ids, self._containers = world.users, containers
        self._slots: list[str] = []
        """The workers', in the order in which users are dealt out."""
        self._revivals = False
        """Whether a killed peer may be wanted back. Nothing in here can start a container that has ended."""
        self._welcomes: set[asyncio.Task[None]] = set()

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.address)

    def check(self, fault: Fault) -> None:
        slots = self._slots
        self._revivals |= fault.kind in ("restart", "churn") or bool(slots)
        if fault.kind == "restart" and slots:
            for user in self._ids.numbers(fault.users or []).tolist():
                if user >= 0 and not self.can_start(slot := slots[user % len(slots)]):
                    raise InputError(
                        f"user {self._ids[user]!r} lives in the container {slot}, which has ended;"
                        " use `docker start` on it first"
                    )

    def can_start(self, slot: str) -> bool:
        return slot in self._roster.posts

    async def open(self) -> None:
        roster, planner = self._roster, [PLANNER_ACCOUNT] * self._planned
        if planner and not await logins.running(PLANNER_ACCOUNT):
            raise InputError("this scenario has a planner; use `docker compose --profile planner up`")
        await roster.connection.open(self.broker_patience_seconds)
        await roster.until(
            lambda: (
                roster.posts.keys() >= {accounts.BROKER, *planner} and len(roster.peers) >= self._containers
            ),
            _ROLL_CALL_SECONDS,
        )
        self._slots = roster.peers[: self.workers]
        if not self._slots:
            raise InputError("no peer container is running")
        self.workers = len(self._slots)
        await roster.order(accounts.BROKER, "admit", peers=self._users)

    async def launch(self) -> None:
        slots = self._slots + [PLANNER_ACCOUNT] * self._planned
        self._roster.on_arrival = partial(self._welcome, slots)
        await self.act("start", slots)

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        """As with a process, the worker breaks its peer's socket itself for a disconnection."""
        details: dict[str, object] = {"for_good": not self._revivals and PLANNER_ACCOUNT not in slots}
        if action == "start":
            files = {name: base64.b64encode(content).decode() for name, content in self._plugin.items()}
            details = {"pool": self.pool, "plugin": files}
        await asyncio.gather(*(self._roster.order(slot, action, **details) for slot in slots))

    async def restart_broker(self) -> None:
        await self._roster.order(accounts.BROKER, "restart")

    async def close(self) -> None:
        await self._roster.connection.close()

    def _welcome(self, needed: list[str], slot: str) -> None:
        """Somebody has used `docker start`."""
        if slot in needed:
            task = asyncio.create_task(self.act("start", [slot]))
            self._welcomes.add(task)
            task.add_done_callback(self._welcomes.discard)
