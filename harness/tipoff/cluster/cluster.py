"""The running workers, kept in the state that the faults prescribe."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterator

import numpy as np

from tipoff.cluster.assignments import assignment, weather
from tipoff.cluster.fleet import Fleet, Halt, Link
from tipoff.cluster.hosts import BROKER, Hosts
from tipoff.cluster.slots import Blows, Slot
from tipoff.cluster.vetting import flaws
from tipoff.footprint import record_budget
from tipoff.outcome import OUT_OF_MEMORY, RECORD, Outcome
from tipoff.pacing.faults import Faults
from tipoff.progress import Monitor
from tipoff.scenario import Fault
from tipoff.world import World
from tipoff_broker.errors import InputError
from tipoff_broker.game import Part
from tipoff_broker.orders import Assign, Conditions, Finish, Gone, Report
from tipoff_broker.topics import WORKER_ACCOUNT

_FAREWELL_SECONDS = 3.0


class Cluster:
    account = WORKER_ACCOUNT

    def __init__(
        self, world: World, hosts: Hosts, faults: Faults, monitor: Monitor, run: str | None = None
    ) -> None:
        self.world, self.faults, self.monitor, self.run = world, faults, monitor, run or secrets.token_hex(6)
        self.fleet = Fleet(hosts, self.run, self.account, world.scenario.cluster.timeout_seconds, monitor)
        self.part: Part | None = None
        self.play: Callable[[], Awaitable[None]] | None = None
        """The planner's game, if there is one, has a turn in every tick."""
        self.slots: list[Slot] = []
        self.tick = 0
        self.on_report: Callable[[Slot, Report], None] = lambda slot, report: None
        self.on_loss: Callable[[Slot], None] = lambda slot: None
        self._hosts, self._blows = hosts, Blows(hosts, self.fleet, faults)
        self._records, self._budget = bytearray(), record_budget() * RECORD.itemsize
        self._steps: Counter[int] = Counter()
        self._by_name: dict[str, Slot] = {}
        self._version = self._broker_restarts = 0
        self.setup_seconds = 0.0
        self._restarting: asyncio.Task[None] | None = None
        self._by_hand: deque[Fault] = deque()
        self.fleet.on_report, self.fleet.wanted = self._absorb, self._wanted
        self.fleet.on_silence, hosts.on_exit = self._lose, self._note_exit

    async def assemble(self, started: float) -> None:
        """Until every peer is connected and subscribed."""
        hosts, fleet = self._hosts, self.fleet
        await fleet.open()
        await hosts.launch()
        if not await self._await_workers(
            lambda: sum(link.joined for link in fleet.links.values()) >= hosts.workers
        ):
            joined = f"{len(fleet.links)} of {hosts.workers} {self.account}s joined the pool {hosts.pool!r}"
            raise InputError(f"only {joined} at {hosts.address} within cluster.timeout_seconds")
        links = sorted(fleet.links.values(), key=lambda link: (len(link.slot), link.slot))
        # Dealing users out in turn spreads the hubs, which have the lowest numbers in a generated graph.
        users = range(len(self.world.users))
        self.slots = [Slot(link.slot, users[n :: len(links)], link) for n, link in enumerate(links)]
        self._by_name = {slot.name: slot for slot in self.slots}
        for slot, link in self.reachable():
            fleet.order(link, self._assignment(slot, Conditions()))
        await fleet.answered()
        self.setup_seconds = time.perf_counter() - started

    def slot_of(self, user: int) -> Slot:
        return self.slots[user % len(self.slots)]

    def reachable(self) -> Iterator[tuple[Slot, Link]]:
        return ((slot, slot.link) for slot in self.slots if slot.link and not slot.struck)

    def inject(self, fault: Fault) -> None:
        """Safe from any thread."""
        self._hosts.check(fault)
        self.faults.check(fault, "users")
        self._by_hand.append(fault)

    async def rest_until(self, moment: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.fleet.until(lambda: False), max(1e-3, moment - time.monotonic()))

    def advance(self, tick: int) -> bool:
        """Move the faults on to this tick. True if `enforce` has work to do."""
        self.tick = tick
        self.monitor.update(tick, self._records, len(self.faults.down))
        for slot in self.slots:  # Somebody has started a dead worker again.
            if slot.lost and self._newcomer(slot) and all(map(self.faults.gone, slot.users)):
                self.faults.inject(
                    Fault(kind="restart", users=[self.world.users[user] for user in slot.users])
                )
        self._take_requests()
        self.faults.advance(tick)
        return self._version != self.faults.version

    async def enforce(self) -> None:
        while self._version != self.faults.version:
            self._version = self.faults.version
            await self._blows.lift(self.slots)
            await self._revive_workers()
            lost = Gone(users=self._lost_users())
            for slot, link in self.reachable():
                self.fleet.order(link, lost)
                self.fleet.order(link, self._conditions(slot))
            await self.fleet.answered()
            await self._blows.deal(self.slots)

    async def restart_broker_if_due(self) -> None:
        if self._broker_restarts != self.faults.broker_restarts:
            self._broker_restarts = self.faults.broker_restarts
            await self._hosts.restart_broker()

    async def disband(self) -> None:
        self._take_requests()  # The result then says that they came too late.
        self.fleet.on_silence = self._hosts.on_exit = lambda slot: None
        self.fleet.wanted = lambda slot: False
        for link in list(self.fleet.links.values()):
            link.unanswered = 0
            self.fleet.order(link, Finish())
            if link.resting or not self.slots:
                self.fleet.dismiss(link)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.fleet.answered(regardless=True), _FAREWELL_SECONDS)
        await self.fleet.close()

    def outcome(self, outstanding: list[str]) -> Outcome:
        """As things stand."""
        details = {
            **self._hosts.details,
            "workers": self._hosts.workers,
            "clock": self.world.scenario.cluster.clock,
        }
        records = np.frombuffer(bytes(self._records), RECORD)
        return Outcome(
            records, self.tick + 1, self.faults, outstanding, self.fleet.wire, details, self.setup_seconds
        )

    def _take_requests(self) -> None:
        while self._by_hand:
            self.faults.inject(self._by_hand.popleft())

    async def _revive_workers(self) -> None:
        def needed(slot: Slot) -> bool:
            return any(
                user not in self.faults.down or self.faults.down[user].cause != "kill" for user in slot.users
            )

        slots = [slot for slot in self.slots if not slot.link and needed(slot)]
        if ours := [slot for slot in slots if self._hosts.can_start(slot.name)]:
            await self._blows.act("start", [slot for slot in ours if not self._newcomer(slot)])
            for slot in ours:  # Only now: word of the last death may have come while it was being started.
                slot.exited = False
            await self._await_workers(lambda: all(slot.exited or self._newcomer(slot) for slot in ours))
        for slot in slots:
            slot.link = self._newcomer(slot)
            slot.lost = slot.link is None
            if slot.link:
                self.fleet.order(slot.link, self._assignment(slot, self._conditions(slot)))
            else:
                self.faults.died(slot.users, self.tick)

    def _assignment(self, slot: Slot, conditions: Conditions) -> Assign:
        return assignment(self.world, slot.users, conditions, self._hosts.password, self.part)

    def _conditions(self, slot: Slot) -> Conditions:
        """Also notes who has lost their memory. A peer about to be killed from outside only stands still."""
        down = {user: outage.cause for user, outage in self.faults.down.items() if user in slot.users}
        if self._blows.due(slot) == "kill":
            down[slot.users[0]] = "pause"
        killed = {user for user, cause in down.items() if cause == "kill"}
        steps = {user: self._steps[user] for user in slot.killed - killed}
        slot.killed = killed
        return Conditions(down=down, steps=steps, **weather(self.faults))

    async def _await_workers(self, condition: Callable[[], bool]) -> bool:
        """Gives up only after a whole timeout in which no worker arrives."""
        known, seconds = -1, max(10, self.world.scenario.cluster.timeout_seconds)
        while not condition() and known < (known := len(self.fleet.links)):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.fleet.until(condition), seconds)
        return condition()

    def _wanted(self, name: str) -> bool:
        if not self.slots:
            claimed = {link.slot for link in self.fleet.links.values()}
            return name not in claimed and len(claimed) < self._hosts.workers
        if name in self._by_name:
            self._lose(name)  # If a successor speaks, its predecessor is dead.
        return name in self._by_name

    def _newcomer(self, slot: Slot) -> Link | None:
        links = (
            link for link in self.fleet.links.values() if link.slot == slot.name and link is not slot.link
        )
        return next((link for link in links if link.joined), None)

    def _absorb(self, link: Link, report: Report) -> None:
        if (slot := self._by_name.get(link.slot)) is None:
            return
        if flaw := next(flaws(report, slot.users, self.world, self.tick), None):
            self.fleet.refuse(link, flaw)
            return
        self._records += report.records
        self._steps.update(report.stepped)
        self.on_report(slot, report)
        if len(self._records) > self._budget:
            self.fleet.fail(Halt(OUT_OF_MEMORY))

    def _note_exit(self, name: str) -> None:
        if name in self._by_name:
            self._by_name[name].exited = True
        self._lose(name)

    def _lose(self, name: str) -> None:
        slot = self._by_name.get(name)
        if not self.setup_seconds:
            self.fleet.fail(Halt(f"the {'' if name == BROKER else 'process of '}{name} ended while starting"))
        elif name == BROKER:
            self.faults.broker_died(self.tick)
            self._restarting = asyncio.create_task(self.restart_broker_if_due())
        elif slot and slot.link:
            self.fleet.order(slot.link, Finish())  # In case it is only slow.
            slot.bury(self.fleet)
            slot.lost = True
            self.faults.died(slot.users, self.tick)
            self.on_loss(slot)
            for _, link in self.reachable():
                self.fleet.order(link, Gone(users=self._lost_users()))

    def _lost_users(self) -> list[int]:
        return [user for slot in self.slots if slot.lost for user in slot.users]
