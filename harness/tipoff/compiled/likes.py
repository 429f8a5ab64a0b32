"""Tastes as the kernels read them: one verdict at a time, or all the likers of one item."""

from typing import NamedTuple, Self

import numpy as np

from tipoff.arrays import Array, Rows
from tipoff.compiled.jit import inlined, kernel
from tipoff.world import Tastes
from tipoff.world.tastes import NO_GROUP, coin_verdict

LANES = 8
"""How many items `mark_likers` takes at once, so that the users' streams come from memory once for all."""
_BLOCK_USERS = 1024


class Likes(NamedTuple):
    streams: Array
    user_group: Array
    item_group: Array
    item_keys: Array
    inside: float
    outside: float
    member_starts: Array
    members: Array
    listed_starts: Array
    listed: Array
    """The listed likes: by item for `mark_likers`, and by user for `verdict_of`."""

    @classmethod
    def of(cls, tastes: Tastes, listed: Rows) -> Self:
        groups = (np.asarray(group, np.int32) for group in (tastes.user_group, tastes.item_group))
        return cls(
            *(tastes.streams, next(groups), next(groups), tastes.items.keys),
            *(float(tastes.inside), float(tastes.outside)),
            *tastes.members.unsigned(),
            *listed.unsigned(),
        )


@inlined
def _by_rule(likes: Likes, user: int, group: int, item_key: int) -> int:
    same = likes.user_group[user] == group
    verdict: int = coin_verdict(likes.streams[user], item_key, same, likes.inside, likes.outside)
    return verdict


@inlined
def verdict_of(likes: Likes, user: int, item: int) -> int:
    group = likes.item_group[item]
    verdict = 0 if group == NO_GROUP else _by_rule(likes, user, group, likes.item_keys[item])
    if verdict:
        return verdict
    low, size = likes.listed_starts[user], likes.listed_starts[user + 1] - likes.listed_starts[user]
    if not size:
        return 0
    while size > 1:
        half = size >> 1
        low += half * (likes.listed[low + half] <= item)
        size -= half
    return 1 if likes.listed[low] == item else 0


@inlined
def _sweeps(likes: Likes, item: int) -> bool:
    """Whether to toss every user's coin, which vectorises, and not only those of the group's members."""
    first, last = _candidates(likes, item)
    many = likes.outside > 0 or 8 * (last - first) > len(likes.streams)
    return bool(many and likes.item_group[item] != NO_GROUP)


@inlined
def _candidates(likes: Likes, item: int) -> tuple[int, int]:
    """Where those who may like an item stand: in `members` if it has a group, and else in `listed`."""
    group = likes.item_group[item]
    starts, row = (likes.listed_starts, item) if group == NO_GROUP else (likes.member_starts, group)
    return starts[row], starts[row + 1]


@kernel
def mark_likers(likes: Likes, items: Array, cells: Array) -> None:
    """Set bit n in the cell of each liker of item n."""
    swept = 0
    for lane in range(len(items)):
        item = items[lane]
        group, key = likes.item_group[item], likes.item_keys[item]
        first, last = _candidates(likes, item)
        if _sweeps(likes, item):
            swept |= 1 << lane
        elif group == NO_GROUP:
            for user in likes.listed[first:last]:
                cells[user] |= 1 << lane
        else:
            for user in likes.members[first:last]:
                cells[user] |= (_by_rule(likes, user, group, key) > 0) << lane
    inside, outside = likes.inside, likes.outside
    for first in range(0, len(cells) if swept else 0, _BLOCK_USERS):
        block = slice(first, first + _BLOCK_USERS)
        streams, groups, own_cells = likes.streams[block], likes.user_group[block], cells[block]
        for lane in range(len(items)):
            group, key = likes.item_group[items[lane]], likes.item_keys[items[lane]]
            for user in range(len(own_cells) if swept >> lane & 1 else 0):
                own_cells[user] |= (
                    coin_verdict(streams[user], key, groups[user] == group, inside, outside) > 0
                ) << lane


@kernel
def count_marks(likes: Likes, items: Array, cells: Array, wanted: Array) -> None:
    """Move what `mark_likers` set into `wanted`, and leave the cells empty."""
    visits = 0
    for item in items:
        first, last = _candidates(likes, item)
        visits += len(cells) if _sweeps(likes, item) else last - first
    if 8 * visits > len(cells):  # Going through everybody vectorises.
        for user in range(len(cells)):
            wanted[user] += _bits(cells[user])
            cells[user] = 0
        return
    for item in items:
        first, last = _candidates(likes, item)
        for user in (likes.listed if likes.item_group[item] == NO_GROUP else likes.members)[first:last]:
            wanted[user] += _bits(cells[user])
            cells[user] = 0


@inlined
def _bits(cell: int) -> int:
    """How many of the eight lanes are set."""
    pairs = (cell & 0x55) + (cell >> 1 & 0x55)
    fours = (pairs & 0x33) + (pairs >> 2 & 0x33)
    return (fours & 0xF) + (fours >> 4)
