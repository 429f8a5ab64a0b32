"""Every count, by tick and by user. docs/counts.md says what each means."""

from dataclasses import dataclass

import numpy as np

from tipoff.arrays import Bools, Ints, among, pair, run_starts
from tipoff.counting.traffic import Table, Traffic
from tipoff.world import World
from tipoff_peer import Kind
from tipoff_peer.protocol import BRINGS_ITEM, CONTROL, NO_ITEM

COUNTS = (
    *("samples", "explored", "suggested", "messages", "control", "replies", "echoes", "spam"),
    *("delivered", "satisfied", "undeliverable", "lost", "payload"),
)
NUMBER_BYTES = 4


@dataclass(frozen=True)
class Tally:
    """Each of `COUNTS` in both tables. A message counts for its sender, in the tick in which it was sent."""

    ticks: dict[str, Ints]
    users: dict[str, Ints]
    """Also `received`, and `wanted`: the released items that the user likes and did not find itself."""

    @classmethod
    def empty(cls, ticks: int, users: int) -> "Tally":
        return cls(
            {name: np.zeros(ticks, np.int64) for name in COUNTS},
            {name: np.zeros(users, np.int64) for name in (*COUNTS, "received", "wanted")},
        )

    def add(self, name: str, rows: Table, weights: Ints | None = None) -> None:
        for table, index in ((self.ticks, rows.tick), (self.users, rows.user)):
            if name in table:
                table[name] += np.bincount(index, weights, len(table[name])).astype(np.int64)


def count(world: World, traffic: Traffic, ticks: int, dead: Bools) -> Tally:
    tally = Tally.empty(ticks, len(world.users))
    for name in ("explored", "suggested", "satisfied", "echoes", "received"):
        tally.add(name, getattr(traffic, name))
    tally.add("samples", traffic.explored)
    tally.add("samples", traffic.suggested)
    _count_sends(tally, world, traffic, dead)
    _count_receipts(tally, world, traffic)
    for likers, _, _ in world.tastes.likes(world.finds.before(ticks).released):
        np.add.at(tally.users["wanted"], likers, 1)
    return tally


def _count_sends(tally: Tally, world: World, traffic: Traffic, dead: Bools) -> None:
    told, skipped, direct = traffic.told, traffic.skipped, traffic.direct
    for rows, copies in ((told, world.network.degrees[told.user]), (skipped, -1), (direct, 1)):
        tally.add("messages", rows, copies * (rows.kind != Kind.REPLY))
        tally.add("payload", rows, copies * NUMBER_BYTES * (rows.value + (rows.item != NO_ITEM)))
    tally.add("control", direct.of_kind(*CONTROL))
    tally.add("replies", direct.of_kind(Kind.REPLY))
    unread = traffic.unread[traffic.unread.kind != Kind.REPLY]
    tally.add("undeliverable", unread[dead[unread.other]])
    tally.add("lost", unread[~dead[unread.other]])


def _count_receipts(tally: Tally, world: World, traffic: Traffic) -> None:
    brought = traffic.received.of_kind(*BRINGS_ITEM)
    liked = world.tastes.verdicts(brought.user, brought.item) > 0
    tally.add("spam", brought, ~liked & (brought.kind != Kind.REPLY))
    tally.add("spam", _polls_of_empty_hands(traffic, len(world.users)))

    found, got = traffic.explored[traffic.explored.value > 0], brought[liked]
    if len(world.finds.items):
        # In a stream an item is a finder's own, even if word of it outruns a find that comes late.
        got = got[~among(pair(got.user, got.item), np.sort(pair(found.user, found.item)))]
        tally.users["wanted"] -= np.bincount(found.user, minlength=len(world.users))
    first = _earliest(got + found)
    tally.add("delivered", first[first.other >= 0])


def _earliest(rows: Table) -> Table:
    """The first row of each (user, item)."""
    keys = pair(rows.user, rows.item)
    order = np.argsort(keys)
    starts = np.flatnonzero(run_starts(keys[order]))
    earliest = np.minimum.reduceat(rows.row[order] << 32 | order, starts) if len(rows) else starts
    return rows[earliest & 0xFFFFFFFF]


def _polls_of_empty_hands(traffic: Traffic, users: int) -> Table:
    polls = traffic.received.of_kind(Kind.POLL)
    if not len(polls):
        return polls
    holds_from = np.full(users, np.iinfo(np.int64).max)
    for samples in (traffic.suggested, traffic.explored):
        likes = samples[samples.value > 0]
        np.minimum.at(holds_from, likes.user, likes.row)
    return polls[polls.row < holds_from[polls.user]]
