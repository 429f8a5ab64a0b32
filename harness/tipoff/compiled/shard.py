"""The arrays of a run that goes tick by tick, and the steps that every protocol takes.

Users are split into shards, one for each thread. A shard reads all the mail, and changes only its own users.
"""

from typing import NamedTuple, Self

import numpy as np

from tipoff.arrays import Array, Rows
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import inlined
from tipoff.compiled.likes import Likes
from tipoff.compiled.marks import UNTRIED, Marks
from tipoff.compiled.setting import Setting
from tipoff.pacing.workload import TURN
from tipoff.scenario import Search
from tipoff.world import Lists
from tipoff_peer import draws, rules
from tipoff_peer.protocol import NO_ITEM

SENDER, ITEM, RECIPIENT = range(3)
"""The columns of mail. A tip's recipient is its sender's circle, and a poll has no item."""

POSTED, WAITING, QUEUE_IS_STALE, MET, FIRST_TRIES, TELLS, LAST_TICK, STAMP, MARKS_NEEDED, LETTERS_NEEDED = (
    range(10)
)
REGISTERS = 10
"""A shard's single numbers, which kernels can change only inside an array."""


class Town(NamedTuple):
    """What all threads share."""

    likes: Likes
    deaths: Array
    goal: int
    target: float
    in_turns: bool
    turn_stream: int
    explore_streams: Array
    own_streams: Array
    """For the protocol's own draws: whom to poll, or whether to forward."""
    relays: bool
    forward_disliked: float
    most_relays: Array
    """For each item, a bound on how many users pass it on."""
    find_ticks: Array
    find_users: Array
    find_items: Array
    degrees: Array
    circle_of: Array
    """Users of one circle have the same audience. In a graph each user is a circle."""
    circle_starts: Array
    circle_rows: Array
    """Each circle's rows of `members`: its lists, or in a graph its one row of neighbours."""
    member_starts: Array
    members: Array
    best_verdict: Array
    best_item: Array
    by_user: Array

    @classmethod
    def of(cls, setting: Setting) -> Self:
        world, scenario = setting.world, setting.world.scenario
        users, network, search = len(world.users), world.network, scenario.workload
        if isinstance(network, Lists):
            (circle_of, rosters), members = network.alike, network.members
        else:
            circle_of, members = np.arange(users), network.neighbours
            rosters = Rows(np.arange(users + 1), circle_of)
        drawing = setting.polling or setting.forward_disliked > 0
        anybody = world.tastes.ruled | (setting.forward_disliked > 0)
        return cls(
            Likes.of(world.tastes, world.tastes.listed_by_user),
            *(setting.deaths, scenario.goal),
            float(search.target) if isinstance(search, Search) else 1.0,
            isinstance(search, Search) and search.samplers == "one-at-a-time",
            draws.stream_for(scenario.seed, TURN),
            setting.streams(rules.EXPLORE, needed=scenario.goal > 0),
            setting.streams(rules.POLL if setting.polling else rules.FORWARD, needed=drawing),
            *(setting.relays, setting.forward_disliked),
            setting.relays * np.where(anybody, users, world.tastes.listed.lengths),
            *setting.finds,
            *(np.asarray(network.degrees, np.int64), circle_of),
            *rosters.unsigned(),
            *members.unsigned(),
            *(np.zeros(users, np.int8), np.full(users, NO_ITEM, np.int32)),
            np.zeros((column.COLUMNS, users), np.int64),
        )


class Shard(NamedTuple):
    first_user: int
    end_user: int
    marks: Marks
    queue: Array
    """The living users who are not satisfied, in order."""
    stamps: Array
    outbox: Array
    registers: Array
    by_tick: Array
    """Row 0 is the tick before the first of this call."""


@inlined
def first_at_least(ordered: Array, value: int) -> int:
    if len(ordered) == 0 or ordered[0] >= value:
        return 0
    low, high = 1, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low


@inlined
def count(town: Town, shard: Shard, what: int, user: int, row: int, amount: int) -> None:
    town.by_user[what, user] += amount
    shard.by_tick[row, what] += amount


@inlined
def post(shard: Shard, sender: int, item: int, recipient: int) -> None:
    place = shard.registers[POSTED]
    shard.outbox[place, SENDER] = sender
    shard.outbox[place, ITEM] = item
    shard.outbox[place, RECIPIENT] = recipient
    shard.registers[POSTED] += 1


@inlined
def is_satisfied(town: Town, user: int) -> bool:
    return bool(town.by_user[column.SATISFIED, user] > 0)


@inlined
def sample(town: Town, shard: Shard, how: int, user: int, row: int, verdict: int, mark: int) -> None:
    """Count a try of an item that bore this mark. `how` is EXPLORED or SUGGESTED."""
    count(town, shard, how, user, row, 1)
    shard.registers[FIRST_TRIES] += how == column.SUGGESTED or mark == UNTRIED
    if verdict and how == column.SUGGESTED:
        count(town, shard, column.DELIVERED, user, row, 1)
    elif verdict and mark == UNTRIED and not town.goal:
        town.by_user[column.WANTED, user] -= 1
    if rules.satisfies(verdict, town.goal) and not is_satisfied(town, user):
        count(town, shard, column.SATISFIED, user, row, 1)
        shard.registers[MET] += 1
        shard.registers[QUEUE_IS_STALE] = 1
