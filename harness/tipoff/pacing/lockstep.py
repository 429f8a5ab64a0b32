"""The lockstep clock: what each user reads and does at each tick, and when the run is over."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic

from tipoff.pacing.faults import Faults
from tipoff.pacing.post import L, Post
from tipoff.pacing.workload import Workload
from tipoff.scenario import MAX_TICKS
from tipoff.world import World

MAX_CHATTER_TICKS = 100_000
"""Ticks of mail in a row, with no user finding or exploring anything, before a protocol counts as runaway."""


def overrun(tick: int, chatter_ticks: int) -> str | None:
    """Why a run must be cut short, if it must."""
    if chatter_ticks > MAX_CHATTER_TICKS:
        return f"the peers were still writing to each other {MAX_CHATTER_TICKS:,} ticks after the last find"
    return f"the run passed the limit of {MAX_TICKS:,} ticks" if tick > MAX_TICKS else None


@dataclass(slots=True)
class Cues(Generic[L]):
    inboxes: dict[int, list[L]]
    finds: dict[int, list[int]]
    explorers: Collection[int]

    @property
    def users(self) -> list[int]:
        """Everybody with something to do. Taking them in this order makes every inbox's order the same."""
        return sorted({*self.inboxes, *self.finds, *self.explorers})


class Lockstep(Generic[L]):
    """Call `faults.advance(tick)`, act on `cues()`, post what was sent, then `close_tick()`; while `busy`."""

    def __init__(self, world: World, faults: Faults) -> None:
        self.faults = faults
        self.post: Post[L] = Post(world, faults)
        self.workload = Workload(world, faults)
        self.tick = 0
        self._chatter_ticks = 0

    @property
    def busy(self) -> bool:
        return self.tick == 0 or self.workload.busy or self.post.owes or self.faults.recovering

    @property
    def overrun(self) -> str | None:
        return overrun(self.tick, self._chatter_ticks)

    def cues(self) -> Cues[L]:
        inboxes = self.post.due()
        cues = Cues(
            inboxes, self.workload.finds(self.tick), self.workload.explorers(self.tick, bool(inboxes))
        )
        self._chatter_ticks = 0 if cues.finds or cues.explorers else self._chatter_ticks + bool(inboxes)
        return cues

    def close_tick(self) -> None:
        self.post.hold_blocked()
        self.tick += 1
