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
    group = likes.item_group[item]
    if group == NO_GROUP:
        return False
    members = likes.member_starts[group + 1] - likes.member_starts[group]
    return bool(likes.outside > 0 or 8 * members > len(likes.streams))


@kernel
def mark_likers(likes: Likes, items: Array, cells: Array, wanted: Array, on: bool) -> None:
    """Set bit n in the cell of each liker of item n, and add to its `wanted`; or clear the bits again."""
    swept = 0
    for lane in range(len(items)):
        item = items[lane]
        swept |= _sweeps(likes, item) << lane
        group, key = likes.item_group[item], likes.item_keys[item]
        if group == NO_GROUP:
            users = likes.listed[likes.listed_starts[item] : likes.listed_starts[item + 1]]
        elif not swept >> lane:
            users = likes.members[likes.member_starts[group] : likes.member_starts[group + 1]]
        else:
            continue
        for user in users:
            liked = on and (group == NO_GROUP or _by_rule(likes, user, group, key) > 0)
            cells[user] = cells[user] * on | liked << lane
            wanted[user] += liked
    for first in range(0, len(cells) if swept else 0, _BLOCK_USERS):
        block = slice(first, first + _BLOCK_USERS)
        streams, groups, own_cells, own_wanted = (
            likes.streams[block],
            likes.user_group[block],
            cells[block],
            wanted[block],
        )
        if not on:
            for user in range(len(own_cells)):
                own_cells[user] = 0
            continue
        for lane in range(len(items)):
            group, key = likes.item_group[items[lane]], likes.item_keys[items[lane]]
            for user in range(len(own_cells) if swept >> lane & 1 else 0):
                liked = (
                    coin_verdict(streams[user], key, groups[user] == group, likes.inside, likes.outside) > 0
                )
                own_cells[user] |= liked << lane
                own_wanted[user] += liked
