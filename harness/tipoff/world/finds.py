"""A stream's timetable: when each item appears, and who finds it."""

from dataclasses import dataclass

import numpy as np

from tipoff.arrays import Ints, occurrence, run_starts
from tipoff.scenario import Stream
from tipoff.world.tastes import Tastes
from tipoff_broker.errors import InputError
from tipoff_peer import draws

FIND = "find"
"""The purpose of the streams that rank an item's likers. The lowest draws find it."""


@dataclass(frozen=True)
class Finds:
    """One row per find, by tick, then by the item's turn, then by user."""

    ticks: Ints
    users: Ints
    items: Ints

    @property
    def released(self) -> Ints:
        """The items, in their order of appearance."""
        return self.items[run_starts(self.items)]

    def before(self, tick: int) -> "Finds":
        rows = slice(self.ticks.searchsorted(tick))
        return Finds(self.ticks[rows], self.users[rows], self.items[rows])


def drawn_finds(stream: Stream, tastes: Tastes) -> Finds:
    """Items in random order, each found by some of those who like it."""
    streams = tastes.users.streams(tastes.seed, FIND)
    likers = np.zeros(len(tastes.items), np.int64)
    finders, found = [], []
    for users, items, _ in tastes.likes():
        np.add.at(likers, items, 1)
        luck = draws.draw(streams[users], tastes.items.keys[items])
        # Sorting all likers would be waste: with this margin, an item keeps too few once in 10^12 times.
        close = np.flatnonzero(draws.unit(luck) * likers[items] < 2 * stream.finders + 40)
        close = close[np.argsort(luck[close])]
        first = close[occurrence(items[close]) < stream.finders]
        finders.append(users[first])
        found.append(items[first])
    return timetable(
        stream, release_order(stream, tastes, likers), np.concatenate(finders), np.concatenate(found)
    )


def release_order(stream: Stream, tastes: Tastes, likers: Ints) -> Ints:
    order = tastes.items.shuffled(tastes.seed, "release")
    order = order[likers[order] >= stream.min_likers]
    if not len(order):
        most = likers.max(initial=0)
        raise InputError(
            f"workload.min_likers: no item has {stream.min_likers} or more likers; the most is {most}"
        )
    return order


def timetable(stream: Stream, order: Ints, users: Ints, items: Ints) -> Finds:
    """Release the items in `order`. Finds of any other item are dropped."""
    order = order[: stream.max_items]
    turns = np.full(int(items.max(initial=0)) + 1, -1)
    turns[order] = np.arange(len(order))
    rows = np.lexsort((users, turns[items]))
    rows = rows[turns[items[rows]] >= 0]
    return Finds(turns[items[rows]] // stream.items_per_tick, users[rows], items[rows])
