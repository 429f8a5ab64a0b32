"""Where items went, read from a run's records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tipoff.arrays import Ints, among
from tipoff.outcome import Records
from tipoff.report.axes import Floats
from tipoff_peer.protocol import BRINGS_ITEM
from tipoff_peer.records import Event

_Number = TypeVar("_Number", bound=np.number[Any])

HOPS_PER_TICK = 64
"""On the free clock an item can cross a network within one tick. So a moment is a tick plus 1/64 a hop."""


@dataclass(frozen=True)
class Spread:
    """One item. Each table has a user's first such record, in order of user."""

    item: int
    tried: Records
    told: Records

    @cached_property
    def told_at(self) -> Floats:
        told = self.told
        tips, tries = _places(told, told["other"]), _places(self.tried, told["other"])
        passed_on = np.append(told["tick"], -1)[tips] == told["tick"]
        hops = first = (np.append(self.tried["tick"], -1)[tries] == told["tick"]).astype(np.int64)
        for _ in range(HOPS_PER_TICK - 2):
            hops, before = np.where(passed_on, hops[tips] + 1, first), hops
            if np.array_equal(hops, before):
                break
        return np.asarray(told["tick"] + hops / HOPS_PER_TICK)

    @cached_property
    def tried_at(self) -> Floats:
        told_at = np.append(self.told_at, 0)[_places(self.told, self.tried["user"])]
        return np.asarray(np.maximum(self.tried["tick"], told_at))

    def paths(self, most_users: int) -> Ints:
        """The users on a few whole paths from a finder, to those who were told early and late."""
        senders = np.append(self.told["other"], -1)
        told = np.ascontiguousarray(self.told["user"])
        users: dict[int, None] = {}
        for user in thinned(told[np.argsort(self.told_at, kind="stable")], most_users // 3):
            while user >= 0 and user not in users and len(users) < most_users:
                users[user] = None
                at = np.searchsorted(told, user)
                user = senders[at if at < len(told) and told[at] == user else -1]
        return np.fromiter(users, np.int64)


def spreads(records: Records, most: int, since_tick: int = 0) -> list[Spread]:
    """The items that the most users tried from a tick on, and then the most in all."""
    event, item = (np.ascontiguousarray(records[name]) for name in ("event", "item"))
    tried = (event == Event.SUGGESTED) | ((event == Event.EXPLORED) & (records["value"] > 0))
    items, places, counts = np.unique(item[tried], return_inverse=True, return_counts=True)
    lately = np.bincount(places, records["tick"][tried] >= since_tick, len(items))
    widest = items[np.lexsort((-counts, -lately))[:most]]
    told = (event == Event.RECEIVED) & np.isin(records["kind"], BRINGS_ITEM)
    chosen = np.isin(item, widest)
    tries, tips = records.compress(tried & chosen), records.compress(told & chosen)
    found = []
    for number in widest.tolist():
        first_tries, first_tips = (_first_of_each_user(rows, number) for rows in (tries, tips))
        # A tip that comes back to a finder spread nothing.
        finders = first_tries["user"][first_tries["event"] == Event.EXPLORED]
        found.append(Spread(number, first_tries, first_tips.compress(~among(first_tips["user"], finders))))
    return found


def thinned(values: NDArray[_Number], most: int) -> NDArray[_Number]:
    return values.take(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int))


def _first_of_each_user(records: Records, item: int) -> Records:
    rows = records.compress(records["item"] == item)
    return rows.take(np.unique(rows["user"], return_index=True)[1])


def _places(table: Records, users: Ints) -> Ints:
    """Each user's row, or -1."""
    rows = np.full(max(table["user"].max(initial=0), users.max(initial=0)) + 1, -1)
    rows[table["user"]] = np.arange(len(table))
    return rows.take(users)
