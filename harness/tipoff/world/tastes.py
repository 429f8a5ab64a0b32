"""Who likes what: a rule over groups, plus likes listed one by one. Never a users × items matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tipoff.arrays import Array, Bools, Ints, Rows, among, pair, run_starts
from tipoff.world.ids import Ids
from tipoff_peer import Verdict, draws

NO_GROUP = -1
_BLOCK_CELLS = 1 << 16
_MAX_TABULATED_LIKES = 5_000_000
_LEVELS = (Verdict.LIKE, Verdict.LOVE)


def coin_verdict(stream: Any, item_key: Any, same_group: Any, inside: float, outside: float) -> Any:
    """The rule's verdict, for scalars or arrays: one coin per user and item."""
    chance = same_group * inside + (1 - same_group) * outside
    return (draws.unit(draws.draw(stream, item_key)) < chance) * (1 + same_group)


@dataclass(frozen=True)
class Tastes:
    seed: int
    users: Ids
    items: Ids
    user_group: Ints
    item_group: Ints
    inside: float
    """The chance of liking an item of one's own group."""
    outside: float
    listed: Rows
    """For each item, the users who like it apart from the rule."""

    @cached_property
    def streams(self) -> Ints:
        return self.users.streams(self.seed, "taste")

    @cached_property
    def members(self) -> Rows:
        """Each group's users."""
        users = np.flatnonzero(self.user_group != NO_GROUP)
        groups = max(self.user_group.max(initial=0), self.item_group.max(initial=0)) + 1
        return Rows.of(int(groups), self.user_group[users], users)

    @cached_property
    def listed_by_user(self) -> Rows:
        return self.listed.transposed(len(self.users))

    def verdicts(self, users: Ints, items: Ints) -> Ints:
        verdicts = np.zeros(len(users), np.int8)
        if self.inside or self.outside:
            verdicts[:] = self._by_rule(users, items)
        if len(self.listed.values):
            verdicts[among(pair(items, users), self._listed_pairs) & (verdicts == 0)] = Verdict.LIKE
        return verdicts

    def likes(self, items: Ints | None = None) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Every like of these items, or of all, in blocks of (user, item, verdict). No item spans two."""
        items = np.arange(len(self.items)) if items is None else items
        plain = items[~self.ruled[items]]
        positions, users = self.listed.expand(plain)
        yield users, plain[positions], np.ones(len(users), np.int8)
        for _, users, own in self.by_group(items):
            step = max(1, _BLOCK_CELLS // max(1, len(users)))
            for start in range(0, len(own), step):
                block = own[start : start + step]
                verdicts = self._by_rule(users[None, :], block[:, None])
                rows, columns = np.nonzero(verdicts)
                yield users[columns], block[rows], verdicts[rows, columns].astype(np.int8)

    @cached_property
    def ruled(self) -> Bools:
        """Which items the rule decides. The likes of the others are listed."""
        ruled: Bools = (self.item_group != NO_GROUP) & bool(self.inside or self.outside)
        return ruled

    @cached_property
    def expected_likers(self) -> Array:
        members = self.members.lengths[self.item_group]
        by_rule = members * self.inside + (len(self.users) - members) * self.outside
        return np.where(self.ruled, by_rule, self.listed.lengths)

    def by_group(self, items: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """The ruled items among these, as (group, the users who may like its items, its items)."""
        items = items[self.ruled[items]]
        items = items[np.argsort(self.item_group[items], kind="stable")]
        everybody = np.arange(len(self.users) if self.outside else 0)
        for own in np.split(items, np.flatnonzero(run_starts(self.item_group[items])))[1:]:
            group = int(self.item_group[own[0]])
            yield group, everybody if self.outside else self.members.row(group), own

    @cached_property
    def _by_user(self) -> Rows | None:
        """Each user's likes as 2 × item + (verdict − 1), unless they are too many to tabulate."""
        if self.expected_likers[self.ruled].sum() > _MAX_TABULATED_LIKES:
            return None
        users, items, verdicts = (np.concatenate(column) for column in zip(*self.likes(), strict=True))
        return Rows.of(len(self.users), users, 2 * items + verdicts - 1)

    def of(self, user: int) -> dict[int, Verdict]:
        """One user's private preference set."""
        if self._by_user is not None:
            codes = self._by_user[user]
        else:
            items = np.flatnonzero(self.ruled)
            verdicts = self._by_rule(np.array([user]), items)
            by_rule = (2 * items + verdicts - 1)[verdicts > 0]
            codes = [*by_rule.tolist(), *(2 * self.listed_by_user.row(user)).tolist()]
        return {code >> 1: _LEVELS[code & 1] for code in codes}

    @cached_property
    def best(self) -> Ints:
        """The highest verdict that each user has for anything."""
        best = np.zeros(len(self.users), np.int8)
        best[self.listed.values] = Verdict.LIKE
        ruled = np.flatnonzero(self.ruled)
        for group, _, own in self.by_group(ruled):
            best[self._liking_any(self.members.row(group), own)] = Verdict.LOVE
        if self.outside:
            best[self._liking_any(np.flatnonzero(best == 0), ruled)] = Verdict.LIKE
        return best

    def _liking_any(self, users: Ints, items: Ints) -> Ints:
        """A user is asked no further after its first like."""
        likers = [users[:0]]
        while len(users) and len(items):
            block, items = np.split(items, [max(1, _BLOCK_CELLS // len(users))])
            liking = self._by_rule(users[None, :], block[:, None]).any(axis=0)
            likers.append(users[liking])
            users = users[~liking]
        return np.concatenate(likers)

    def _by_rule(self, users: Ints, items: Ints) -> Ints:
        same = (self.user_group[users] == self.item_group[items]) & (self.item_group[items] != NO_GROUP)
        verdicts: Ints = coin_verdict(
            self.streams[users], self.items.keys[items], same, self.inside, self.outside
        )
        return verdicts

    @cached_property
    def _listed_pairs(self) -> Ints:
        return pair(self.listed.owners, self.listed.values)


def personal_likes(seed: int, users: Ids, items: int, first: int, each: int) -> Rows:
    """For every user, `each` distinct items from `first` on, by Floyd's sampling."""
    streams = users.streams(seed, "personal")
    chosen = np.empty((each, len(users)), np.int32)
    for taken, top in enumerate(range(items - first - each, items - first)):
        drawn = draws.draw(streams, taken) % (top + 1)
        chosen[taken] = np.where((chosen[:taken] == drawn).any(axis=0), top, drawn)
    return Rows.of(items, chosen.ravel() + first, np.tile(np.arange(len(users), dtype=np.int32), each))
