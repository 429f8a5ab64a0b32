"""The fault schedule, and the conditions that it leaves at each tick."""

import bisect
import copy
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from tipoff.arrays import Bools, Ints
from tipoff.scenario import Fault
from tipoff.world import World
from tipoff_broker.errors import InputError
from tipoff_broker.orders import Cause
from tipoff_peer import draws

DEFAULT_TICKS = 5
"""How long a restart, pause or disconnection lasts, and how long churn keeps a peer down."""
DROP_RATE, CHURN_RATE, DELAY_MS = 0.2, 0.02, 20.0
Origin = Literal["scenario", "by hand", "unplanned"]


@dataclass(slots=True)
class Outage:
    user: int
    cause: Cause
    start: int
    until: int | None
    """The first tick at which the user is back, or None for never."""
    churned: bool = False


@dataclass(eq=False)
class Hit:
    """What became of one fault."""

    fault: Fault
    origin: Origin
    tick: int | None = None
    """When it struck; None while it has not."""
    users: list[int] = field(default_factory=list)


@dataclass
class Spell:
    """A partition, drop, delay or churn in force."""

    hit: Hit
    users: frozenset[int] | None
    """None for everybody."""
    until: int | None


def _when(entry: tuple[int, Hit]) -> int:
    return entry[1].fault.at_tick


class Faults:
    def __init__(self, world: World) -> None:
        self.world = world
        self.hits = [Hit(fault, "scenario") for fault in world.scenario.faults]
        for number, hit in enumerate(self.hits):
            self.check(hit.fault, f"faults.{number}.users")
        self._waiting = deque(sorted(enumerate(self.hits), key=_when))
        self.down: dict[int, Outage] = {}
        self.outages: list[Outage] = []
        self.spells: list[Spell] = []
        self.cuts: list[Spell] = []
        self.version = 0
        """Rises whenever the conditions change."""
        self.broker_restarts = 0
        self._returns: dict[int, list[Outage]] = {}

    def check(self, fault: Fault, key: str) -> None:
        numbers = self.world.users.numbers(fault.users or [])
        if fault.users and (numbers < 0).any():
            raise InputError(f"{key}: there is no user {fault.users[numbers.argmin()]!r}")

    def snapshot(self) -> Self:
        """A copy that later ticks leave alone."""
        return copy.deepcopy(self, {id(self.world): self.world})

    def inject(self, fault: Fault, origin: Origin = "by hand") -> None:
        """Add a fault that strikes at the next tick."""
        self.hits.append(Hit(fault.model_copy(update={"at_tick": 0}), origin))
        bisect.insort(self._waiting, (len(self.hits) - 1, self.hits[-1]), key=_when)

    def died(self, users: Iterable[int], tick: int) -> None:
        """Note deaths that no fault caused."""
        victims = [user for user in users if not self.gone(user)]
        if victims:
            names = [self.world.users[user] for user in victims]
            self.hits.append(Hit(Fault(kind="kill", users=names), "unplanned", tick, victims))
            for user in victims:
                self._take_down(user, "kill", tick, None)

    def broker_died(self, tick: int) -> None:
        self.hits.append(Hit(Fault(kind="restart-broker"), "unplanned", tick))
        self.broker_restarts += 1

    def advance(self, tick: int) -> None:
        """Bring the conditions to the start of this tick."""
        due = []
        while self._waiting and self._waiting[0][1].fault.at_tick <= tick:
            due.append(self._waiting.popleft())
        # A restart that names a dead peer must still find it dead, or it would kill it anew.
        named = {user for _, hit in due if hit.fault.kind == "restart" for user in self._named(hit.fault)}
        for outage in self._returns.pop(tick, ()):
            if outage.until == tick and self.down.get(outage.user) is outage and outage.user not in named:
                self._bring_back(outage.user, tick)
        if any(spell.until == tick for spell in self.spells):
            self._keep(spell for spell in self.spells if spell.until != tick)
        for number, hit in due:
            self._strike(hit, f"fault {number}", tick)
        for spell in self.spells:
            if spell.hit.fault.kind == "churn":
                self._churn(spell, tick)

    def apart(self, one: int, other: int) -> bool:
        return any((one in cut.users) != (other in cut.users) for cut in self.cuts if cut.users)

    def open(self, sender: int, receiver: int) -> bool:
        """Whether mail can be asked for again, and read."""
        return sender not in self.down and receiver not in self.down and not self.apart(sender, receiver)

    def gone(self, user: int) -> bool:
        """Whether the user is dead, with no restart in the schedule."""
        return user in self.down and self.down[user].until is None

    def will_open(self, sender: int, receiver: int) -> bool:
        if self.gone(sender) or self.gone(receiver):
            return False
        return not any((sender in side) != (receiver in side) for side in self.lasting_cuts)

    @property
    def lasting_cuts(self) -> list[frozenset[int]]:
        return [cut.users for cut in self.cuts if cut.until is None and cut.users]

    @property
    def recovering(self) -> bool:
        """Whether somebody is due back. Churn is left out, since it never stops."""
        due = (outage for outages in self._returns.values() for outage in outages)
        return any(self.down.get(outage.user) is outage and not outage.churned for outage in due)

    @property
    def dead(self) -> Bools:
        dead = np.zeros(len(self.world.users), bool)
        dead[[user for user, outage in self.down.items() if outage.until is None]] = True
        return dead

    def _strike(self, hit: Hit, purpose: str, tick: int) -> None:
        fault, hit.tick = hit.fault, tick
        victims = self._victims(fault, purpose)
        match fault.kind:
            case "restart-broker":
                self.broker_restarts += 1
            case "heal":
                hit.users = sorted(set[int]().union(*(cut.users or () for cut in self.cuts)))
                self._keep(spell for spell in self.spells if spell.hit.fault.kind != "partition")
            case "kill":
                hit.users = [user for user in victims or () if not self.gone(user)]
                restarts = {user: at for at, named in reversed(self._upcoming("restart")) for user in named}
                for user in hit.users:
                    self._take_down(user, "kill", tick, restarts.get(user))
            case "restart":
                hit.users = victims or []
                for user in hit.users:
                    if user in self.down and self.down[user].cause == "kill":
                        self._bring_back(user, tick)
                    else:
                        self._take_down(user, "kill", tick, tick + (fault.ticks or DEFAULT_TICKS))
            case "pause" | "disconnect" as cause:
                hit.users = [user for user in victims or () if user not in self.down]
                for user in hit.users:
                    self._take_down(user, cause, tick, tick + (fault.ticks or DEFAULT_TICKS))
            case _:
                ends = [tick + fault.ticks] if fault.ticks else []
                if fault.kind == "partition":
                    ends += [at for at, _ in self._upcoming("heal")]
                if fault.kind != "churn":
                    hit.users = list(range(len(self.world.users))) if victims is None else victims
                spell = Spell(hit, None if victims is None else frozenset(victims), min(ends, default=None))
                self._keep([*self.spells, spell])

    def _churn(self, spell: Spell, tick: int) -> None:
        fault, world = spell.hit.fault, self.world
        stream = draws.stream_for(world.scenario.seed, f"churn {self.hits.index(spell.hit)}")
        luck = draws.unit(draws.draw(draws.draw(stream, tick), world.users.keys))
        for user in np.flatnonzero(luck < (fault.rate or CHURN_RATE)).tolist():
            if user not in self.down and (spell.users is None or user in spell.users):
                self._take_down(user, "kill", tick, tick + (fault.down_ticks or DEFAULT_TICKS)).churned = True
                spell.hit.users.append(user)

    def _victims(self, fault: Fault, purpose: str) -> list[int] | None:
        if fault.users is not None:
            return self._named(fault)
        if fault.fraction is None:
            return None
        ranked: Ints = self.world.users.shuffled(self.world.scenario.seed, purpose)
        if fault.pick == "hubs":
            ranked = ranked[np.argsort(-self.world.network.degrees[ranked], kind="stable")]
        ranked = ranked[~self.dead[ranked]]
        return sorted(ranked[: int(fault.fraction * len(ranked) + 0.5)].tolist())

    def _named(self, fault: Fault) -> list[int]:
        return sorted(set(self.world.users.numbers(fault.users or []).tolist()))

    def _upcoming(self, kind: str) -> list[tuple[int, list[int]]]:
        faults = (hit.fault for _, hit in self._waiting)
        return [(fault.at_tick, self._named(fault)) for fault in faults if fault.kind == kind]

    def _take_down(self, user: int, cause: Cause, tick: int, until: int | None) -> Outage:
        if user in self.down:
            self._bring_back(user, tick)
        outage = self.down[user] = Outage(user, cause, tick, until)
        self.outages.append(outage)
        if until is not None:
            self._returns.setdefault(until, []).append(outage)
        self.version += 1
        return outage

    def _bring_back(self, user: int, tick: int) -> None:
        self.down.pop(user).until = tick
        self.version += 1

    def _keep(self, spells: Iterable[Spell]) -> None:
        self.spells = list(spells)
        self.cuts = [spell for spell in self.spells if spell.hit.fault.kind == "partition"]
        self.version += 1
