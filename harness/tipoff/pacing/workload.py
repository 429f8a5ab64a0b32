"""What the users do by themselves at each tick: find a stream's items, or explore."""

import bisect
from collections.abc import Collection

import numpy as np

from tipoff.pacing.faults import Faults
from tipoff.scenario import Search
from tipoff.world import World
from tipoff_peer import draws, rules

TURN = "turn"
"""The purpose of the stream that picks the next sampler, when they take turns."""


class Workload:
    def __init__(self, world: World, faults: Faults) -> None:
        self._faults = faults
        self._finds = world.finds
        self._next_find = 0
        self._postponed: dict[int, list[int]] = {}
        workload, goal = world.scenario.workload, world.scenario.goal
        self._search = workload if goal and isinstance(workload, Search) else None
        self._turns = draws.stream_for(world.scenario.seed, TURN)
        self._satisfiable = set(np.flatnonzero(world.tastes.best >= goal).tolist()) if goal else set()
        self._unsatisfied = set(range(len(world.users))) if goal else set()
        self._searching = self._search is not None
        self._version = -1
        self._queue: list[int] | None = None
        self._met = self._needed = 0

    @property
    def busy(self) -> bool:
        """Whether the users will still do something."""
        if self._next_find < len(self._finds.ticks) or self.searching:
            return True
        return not all(map(self._faults.gone, self._postponed))

    @property
    def searching(self) -> bool:
        """False for good once the target is met among the living users who can be satisfied."""
        if self._searching and self._search:
            if self._version != self._faults.version:
                self._version, self._queue = self._faults.version, None
                living = self._satisfiable - {user for user in self._faults.down if self._faults.gone(user)}
                self._needed, self._met = len(living), len(living - self._unsatisfied)
            self._searching = not rules.target_met(self._met, self._needed, self._search.target)
        return self._searching

    def satisfy(self, user: int) -> None:
        if user in self._unsatisfied:
            self._unsatisfied.remove(user)
            self._met += not self._faults.gone(user)
            if self._queue:
                del self._queue[
                    bisect.bisect_left(self._queue, user) : bisect.bisect_right(self._queue, user)
                ]

    def explorers(self, tick: int, in_flight: bool) -> Collection[int]:
        """A turn in the paper's sequence σ starts only when the last one's mail is read."""
        if not self.searching or not self._search:
            return ()
        if self._search.samplers == "all":
            return self._unsatisfied - self._faults.down.keys()
        if self._queue is None:
            self._queue = sorted(self._unsatisfied - self._faults.down.keys())
        if in_flight or not self._queue:
            return ()
        return (self._queue[draws.draw(self._turns, tick) % len(self._queue)],)

    def finds(self, tick: int) -> dict[int, list[int]]:
        """A dead user finds nothing. One that is paused or disconnected comes to its finds late."""
        finds, self._postponed = self._postponed, {}
        if self._next_find < len(self._finds.ticks):
            rows = slice(self._next_find, int(self._finds.ticks.searchsorted(tick, "right")))
            self._next_find = rows.stop
            for user, item in zip(
                self._finds.users[rows].tolist(), self._finds.items[rows].tolist(), strict=True
            ):
                finds.setdefault(user, []).append(item)
        for user in finds.keys() & self._faults.down.keys():
            items = finds.pop(user)
            if self._faults.down[user].cause != "kill":
                self._postponed[user] = items
        return finds
