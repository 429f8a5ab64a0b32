"""Tastes as the kernels read them: one verdict at a time, or all the likers of one item."""

from typing import NamedTuple, Self

import numpy as np

from tipoff.arrays import Array, Rows
from tipoff.compiled.jit import inlined, kernel
from tipoff.world import Tastes
from tipoff.world.tastes import NO_GROUP, coin_verdict

LIKES = 1
"""What `mark_likers` writes."""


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
def _sweeps(likes: Likes, group: int) -> bool:
    """Whether to toss every user's coin, which vectorises, or only those of the group's members."""
    members = likes.member_starts[group + 1] - likes.member_starts[group]
    return bool(likes.outside > 0 or 8 * members > len(likes.streams))


@inlined
def mark_likers(likes: Likes, item: int, cells: Array, wanted: Array) -> None:
    """In `cells`, all zero, write `LIKES` for each liker, and add one to its `wanted`."""
    group, key = likes.item_group[item], likes.item_keys[item]
    if group != NO_GROUP and _sweeps(likes, group):
        for user in range(len(cells)):
            liked = _by_rule(likes, user, group, key) > 0
            cells[user] = liked
            wanted[user] += liked
    elif group != NO_GROUP:
        for user in likes.members[likes.member_starts[group] : likes.member_starts[group + 1]]:
            liked = _by_rule(likes, user, group, key) > 0
            cells[user] = liked
            wanted[user] += liked
    for user in likes.listed[likes.listed_starts[item] : likes.listed_starts[item + 1]]:
        wanted[user] += LIKES - cells[user]
        cells[user] = LIKES


@inlined
def unmark_likers(likes: Likes, item: int, cells: Array) -> None:
    group = likes.item_group[item]
    if group != NO_GROUP and _sweeps(likes, group):
        for user in range(len(cells)):
            cells[user] = 0
    elif group != NO_GROUP:
        for user in likes.members[likes.member_starts[group] : likes.member_starts[group + 1]]:
            cells[user] = 0
    for user in likes.listed[likes.listed_starts[item] : likes.listed_starts[item + 1]]:
        cells[user] = 0


@kernel
def count_likes(likes: Likes, items: Array, cells: Array, wanted: Array) -> None:
    for item in items:
        mark_likers(likes, item, cells, wanted)
        unmark_likers(likes, item, cells)
