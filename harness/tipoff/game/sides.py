"""The peers and the planner each get a world of their own, so that one fault schedule can serve either."""

from dataclasses import dataclass, replace
from typing import Self

from tipoff.pacing.faults import Faults
from tipoff.scenario import Fault
from tipoff.world import Ids, World
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER, PLANNER_ACCOUNT

_PLANNER_FAULTS = ("kill", "restart", "pause", "disconnect")


@dataclass(frozen=True)
class Sides:
    peers: World
    """Without the planner's faults, which so change no draw of the others."""
    planner: World
    """Its only user is the planner."""

    @classmethod
    def of(cls, world: World) -> Self:
        parts = [split(fault, world.users) for fault in world.scenario.faults]

        def side(number: int, users: Ids) -> World:
            faults = [part[number] for part in parts if part[number]]
            return replace(world, users=users, scenario=world.scenario.model_copy(update={"faults": faults}))

        return cls(side(0, world.users), side(1, Ids(1, [PLANNER_ACCOUNT])))


def split(fault: Fault, users: Ids) -> tuple[Fault | None, Fault | None]:
    """What it does to the peers, and to the planner."""
    if not fault.users or PLANNER_ACCOUNT not in fault.users:
        return fault, None
    if users.numbers([PLANNER_ACCOUNT])[0] >= 0:
        raise InputError(f"a fault names {PLANNER_ACCOUNT!r}, which is both the planner and a user's id")
    if fault.kind not in _PLANNER_FAULTS:
        raise InputError(f"a {fault.kind} can't name the planner; only {', '.join(_PLANNER_FAULTS)} can")
    others = [user for user in fault.users if user != PLANNER_ACCOUNT]
    return (
        fault.model_copy(update={"users": others}) if others else None,
        fault.model_copy(update={"users": [PLANNER_ACCOUNT]}),
    )


@dataclass(frozen=True)
class Reach:
    """Who is up, and who can reach whom. No partition names the planner, so it stays with the rest."""

    peers: Faults
    planner: Faults

    def up(self, user: int) -> bool:
        return not self.planner.down if user == PLANNER else user not in self.peers.down

    def open(self, one: int, other: int) -> bool:
        return self.up(one) and self.up(other) and not self.peers.apart(one, other)
