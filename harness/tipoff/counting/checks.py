"""The invariants. Each returns the records that break it."""

from collections.abc import Callable

import numpy as np

from tipoff.arrays import Bools, among, distinct, pack, pair, repeated, surplus
from tipoff.counting.traffic import Table, Traffic
from tipoff.outcome import Check, Outcome
from tipoff.world import World
from tipoff_peer import Kind
from tipoff_peer.protocol import BRINGS_ITEM


def _tried_twice(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    return traffic.suggested[repeated(pair(traffic.suggested.user, traffic.suggested.item))]


def _tried_untold(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    brought, tried = traffic.received.of_kind(*BRINGS_ITEM), traffic.suggested
    keys, told = pair(tried.user, tried.item), distinct(pair(brought.user, brought.item))
    return tried[:0] if among(np.sort(keys), told).all() else tried[~among(keys, told)]


def _announced_twice(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    told, direct = traffic.told, traffic.direct.of_kind(Kind.TIP)
    twice = told[repeated(pair(told.user, told.item))]
    twice += direct[repeated(pack(direct.user, direct.other, direct.item))]
    both = direct[among(pair(direct.user, direct.item), np.sort(pair(told.user, told.item)))]
    both = both[world.network.adjacent(both.user, both.other)]
    pooled = both + traffic.skipped
    keys = pack(pooled.user, pooled.other, pooled.item)
    return twice + both[surplus(keys[: len(both)], keys[len(both) :])[0]]


def _sent_to_stranger(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    """A follower counts as a neighbour, and a poll may be answered."""

    def unasked(rows: Table, request: Kind) -> Table:
        asked = traffic.received.of_kind(request)
        links, first = np.unique(pair(asked.user, asked.other), return_index=True)
        keys = pair(rows.user, rows.other)
        in_time = among(keys, links)
        in_time[in_time] = asked.row[first[links.searchsorted(keys[in_time])]] < rows.row[in_time]
        return rows[~in_time]

    tips = traffic.direct.of_kind(Kind.TIP)
    tips = tips[~world.network.adjacent(tips.user, tips.other)]
    return unasked(tips, Kind.FOLLOW) + unasked(traffic.direct.of_kind(Kind.REPLY), Kind.POLL)


def _never_sent(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    return traffic.unsent


def _never_read(traffic: Traffic, world: World, outcome: Outcome) -> Table:
    unread, dead = traffic.unread, outcome.faults.dead
    excused: Bools = dead[unread.user] | dead[unread.other]
    for side in outcome.faults.lasting_cuts:
        excused |= np.isin(unread.user, list(side)) != np.isin(unread.other, list(side))
    return unread[~excused]


_CHECKS: dict[str, tuple[Callable[[Traffic, World, Outcome], Table], str]] = {
    "tries-once": (_tried_twice, "user {user} tried item {item} a second time"),
    "tries-what-it-was-told": (_tried_untold, "user {user} tried item {item}, of which nobody told it"),
    "announces-once": (_announced_twice, "user {user} announced item {item} a second time"),
    "neighbours-only": (_sent_to_stranger, "user {user} sent item {item} to {other}, who is no neighbour"),
    "receipt-has-send": (_never_sent, "user {user} read a {kind} that {other} never sent"),
    "nothing-missing": (_never_read, "user {other} never read the {kind} that {user} sent"),
}
NEED_ALL_RECORDS = ("receipt-has-send", "nothing-missing")


def check(traffic: Traffic, world: World, outcome: Outcome) -> list[Check]:
    checks = []
    for name, (find, sentence) in _CHECKS.items():
        rows = find(traffic, world, outcome)
        example = None
        if len(rows):
            first = rows.tick.argmin()
            example = f"at tick {rows.tick[first]}, " + sentence.format(
                user=repr(world.users[rows.user[first]]),
                other=repr(world.users[rows.other[first]]),
                item=repr(world.items[rows.item[first]]),
                kind=Kind(max(0, rows.kind[first])).name.lower(),
            )
        checks.append(Check(name, len(rows), example))
    return checks


def verdict(checks: list[Check], outstanding: list[str]) -> str:
    """With records missing, a send and its receipt need not pair up. The other invariants still hold."""
    broken = [check for check in checks if check.violations]
    if any(not outstanding or check.name not in NEED_ALL_RECORDS for check in broken):
        return "invalid"
    return "unknown" if outstanding else "valid"
