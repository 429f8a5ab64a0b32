"""A stream's timetable: when each item appears, and who finds it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tipoff.arrays import Bools, Ints, occurrence, run_starts
from tipoff.scenario import Stream
from tipoff.world.tastes import Tastes
from tipoff_broker.errors import InputError
from tipoff_peer import draws

FIND = "find"
"""The purpose of the streams that rank an item's likers. The lowest draws find it."""
_POPULAR = 50
_BLOCK_USERS = 1 << 15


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
        return self._take(slice(self.ticks.searchsorted(tick)))

    def of(self, items: Ints) -> "Finds":
        return self._take(np.isin(self.items, items))

    def _take(self, rows: Bools | slice) -> "Finds":
        return Finds(self.ticks[rows], self.users[rows], self.items[rows])


def drawn_finds(stream: Stream, tastes: Tastes) -> Finds:
    """Items in random order, each found by some of those who like it."""
    streams = tastes.users.streams(tastes.seed, FIND)
    likers = np.zeros(len(tastes.items), np.int64)
    finders, found = [], []
    waiting, step = tastes.items.shuffled(tastes.seed, "release"), stream.max_items or len(likers)
    while len(waiting) and (likers >= stream.min_likers).sum() < (stream.max_items or len(likers)):
        (block, waiting), step = np.split(waiting, [step]), 2 * step
        for users, items in _contenders(tastes, streams, block, max(stream.finders, stream.min_likers)):
            np.add.at(likers, items, 1)
            luck = draws.draw(streams[users], tastes.items.keys[items])
            close = np.flatnonzero(draws.unit(luck) * likers[items] < _with_margin(stream.finders))
            close = close[np.argsort(luck[close])]
            first = close[occurrence(items[close]) < stream.finders]
            finders.append(users[first])
            found.append(items[first])
    order = release_order(stream, tastes, likers)
    return timetable(stream, order, np.concatenate(finders), np.concatenate(found))


def _with_margin(count: int) -> int:
    """Keep this many on average, and fewer than `count` are kept once in 10^12 times."""
    return 2 * count + 40


def _contenders(tastes: Tastes, streams: Ints, items: Ints, enough: int) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of (user, item): all of an item's likers, or at least `enough` of those with the lowest draws.

    For a popular item it is far cheaper to draw first, and ask only the lucky whether they like it.
    """
    popular = tastes.ruled[items] & (tastes.expected_likers[items] > _POPULAR * _with_margin(enough))
    for users, liked, _ in tastes.likes(items[~popular]):
        yield users, liked
    for _, users, own in tastes.by_group(items[popular]):
        limit = int(draws.MASK * _with_margin(enough) / tastes.expected_likers[own[0]])
        blocks = [(block, streams[block]) for block in np.array_split(users, 1 + len(users) // _BLOCK_USERS)]
        for item, key in zip(own.tolist(), tastes.items.keys[own].tolist(), strict=True):
            lucky = np.concatenate([block[draws.draw(luck, key) < limit] for block, luck in blocks])
            lucky = lucky[tastes.verdicts(lucky, np.full(len(lucky), item)) > 0]
            yield lucky, np.full(len(lucky), item)


def release_order(stream: Stream, tastes: Tastes, likers: Ints) -> Ints:
    order = tastes.items.shuffled(tastes.seed, "release")
    order = order[likers[order] >= stream.min_likers]
    if not len(order):
        if not (most := likers.max(initial=0)):
            raise InputError("tastes: nobody likes any item, so a stream has none to release")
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
