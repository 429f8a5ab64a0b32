"""Workers' places, and the blows that are dealt to a whole worker from outside."""

from dataclasses import dataclass, field

from tipoff.cluster.fleet import Fleet, Link
from tipoff.cluster.hosts import Action, Hosts
from tipoff.pacing.faults import Faults
from tipoff_broker.orders import Cause

_UNDO: dict[Cause, Action] = {"pause": "resume", "disconnect": "reconnect"}


@dataclass(eq=False)
class Slot:
    """A worker's place. Its peers stay with it, since their journal does."""

    name: str
    users: range
    link: Link | None
    """None while the worker is dead."""
    struck: Cause | None = None
    """What was done to the whole worker from outside."""
    killed: set[int] = field(default_factory=set)
    lost: bool = False
    """It died unplanned."""
    exited: bool = False
    """Since it was last started."""

    def bury(self, fleet: Fleet) -> None:
        assert self.link
        fleet.dismiss(self.link)
        self.link, self.struck, self.killed = None, None, set(self.users)


@dataclass(frozen=True)
class Blows:
    hosts: Hosts
    fleet: Fleet
    faults: Faults

    def due(self, slot: Slot) -> Cause | None:
        """A worker with just one peer suffers that peer's fault."""
        outage = self.faults.down.get(slot.users[0]) if len(slot.users) == 1 else None
        return outage.cause if outage and self.hosts.controls_workers else None

    async def deal(self, slots: list[Slot]) -> None:
        for cause in ("kill", "pause", "disconnect"):
            victims = [slot for slot in slots if slot.link and cause == self.due(slot) != slot.struck]
            for slot in victims:
                assert slot.link
                slot.struck, slot.link.resting = cause, True
                if cause == "kill":
                    slot.bury(self.fleet)
            await self.act(cause, victims)

    async def lift(self, slots: list[Slot]) -> None:
        for cause, undo in _UNDO.items():
            freed = [slot for slot in slots if slot.struck == cause and self.due(slot) not in (cause, "kill")]
            await self.act(undo, freed)
            for slot in freed:
                slot.struck = None
                if slot.link:
                    slot.link.resting = False
                    slot.link.line.beat(again=True)

    async def act(self, action: Action, slots: list[Slot]) -> None:
        if slots:
            await self.hosts.act(action, [slot.name for slot in slots])
