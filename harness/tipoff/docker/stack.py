"""`--on docker` inside the harness's own container: the others are already there, each with a warden."""

import asyncio
import base64
import contextlib
import re
import socket
from collections.abc import Sequence
from functools import cached_property

from tipoff.cluster.hosts import Action, planned_workers
from tipoff.docker import accounts
from tipoff.docker.hosts import ContainerHosts
from tipoff.docker.roster import Roster
from tipoff.scenario import Fault
from tipoff.world import World
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT, WORKER_ACCOUNT

_ROLL_CALL_SECONDS = 10
"""The wardens are all connected before the run starts, and each speaks every second."""


class StackHosts(ContainerHosts):
    def __init__(self, world: World, containers: int) -> None:
        wanted = planned_workers(world) if world.scenario.cluster.peers_per_process else len(world.users)
        super().__init__(world, accounts.log_in_as(accounts.HARNESS), min(containers, wanted))
        self._ids, self._containers = world.users, containers
        self._hosts: dict[str, str] = {}
        """The host name of each slot's container."""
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
        return self._hosts[slot] in self._roster.posts

    async def open(self) -> None:
        roster = self._roster
        await roster.connection.open(self.broker_patience_seconds)
        await roster.until(
            lambda: roster.hosts(accounts.BROKER) and len(roster.hosts(WORKER_ACCOUNT)) >= self._containers,
            _ROLL_CALL_SECONDS,
        )
        hosts = roster.hosts(WORKER_ACCOUNT)
        if not hosts:
            raise InputError("no peer container is running")
        slots = await asyncio.gather(
            *(asyncio.to_thread(_slot, host, roster.posts[host].ip) for host in hosts)
        )
        in_order = sorted(zip(slots, hosts, strict=True), key=lambda pair: (len(pair[0]), pair[0]))
        self._hosts = dict(in_order[: self.workers])
        self._slots, self.workers = list(self._hosts), len(self._hosts)
        if self._planned:
            if not await roster.until(lambda: roster.hosts(PLANNER_ACCOUNT), _ROLL_CALL_SECONDS):
                raise InputError("this scenario has a planner; use `docker compose --profile planner up`")
            self._hosts[PLANNER_ACCOUNT] = roster.hosts(PLANNER_ACCOUNT)[0]
        await self._order_broker("admit", peers=self._users)

    async def launch(self) -> None:
        self._roster.on_arrival = self._welcome
        await self.act("start", list(self._hosts))

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        """As with a process, the worker breaks its peer's socket itself for a disconnection."""
        details: dict[str, object] = {"for_good": not self._revivals and PLANNER_ACCOUNT not in slots}
        if action == "start":
            files = {name: base64.b64encode(content).decode() for name, content in self._plugin.items()}
            details = {"pool": self.pool, "plugin": files}
        await asyncio.gather(
            *(self._roster.order(self._hosts[slot], action, name=slot, **details) for slot in slots)
        )

    async def restart_broker(self) -> None:
        await self._order_broker("restart")

    async def close(self) -> None:
        await self._roster.connection.close()

    async def _order_broker(self, action: str, **details: int) -> None:
        for host in self._roster.hosts(accounts.BROKER):
            await self._roster.order(host, action, **details)

    def _welcome(self, host: str) -> None:
        """Somebody has used `docker start`."""
        task = asyncio.create_task(
            self.act("start", [slot for slot, its in self._hosts.items() if its == host])
        )
        self._welcomes.add(task)
        task.add_done_callback(self._welcomes.discard)


def _slot(host: str, ip: str) -> str:
    """`peer-3` for the container that Docker calls tipoff-peer-3, or tipoff_peer.3 in a swarm."""
    with contextlib.suppress(OSError):
        if numbers := re.findall(r"peer[-_.](\d+)\.", socket.gethostbyaddr(ip)[0]):
            return f"peer-{numbers[0]}"
    return host
