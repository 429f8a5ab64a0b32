"""Who likes what: a rule over groups, plus likes listed one by one. Never a users × items matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tipoff.arrays import Ints, Rows, among, pair
from tipoff.world.ids import Ids
from tipoff_peer import Verdict, draws

NO_GROUP = -1
_BLOCK_CELLS = 1 << 18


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

    def verdicts(self, users: Ints, items: Ints) -> Ints:
        verdicts = np.zeros(len(users), np.int8)
        if self.inside or self.outside:
            verdicts[:] = self._by_rule(users, items)
        if len(self.listed.values):
            verdicts[among(pair(items, users), self._listed_pairs) & (verdicts == 0)] = Verdict.LIKE
        return verdicts

    def likes(self, items: Ints | None = None) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Every like of these items, or of all, as blocks of (user, item, verdict). No item spans two blocks."""
        items = np.arange(len(self.items)) if items is None else items
        ruled = (self.item_group[items] != NO_GROUP) & bool(self.inside or self.outside)
        positions, users = self.listed.expand(items[~ruled])
        yield users, items[~ruled][positions], np.ones(len(users), np.int8)
        items = items[ruled]
        for group in np.unique(self.item_group[items]).tolist():
            own = items[self.item_group[items] == group]
            users = np.flatnonzero((self.user_group == group) | bool(self.outside))
            step = max(1, _BLOCK_CELLS // max(1, len(users)))
            for start in range(0, len(own), step):
                block = own[start : start + step]
                verdicts = self._by_rule(users[None, :], block[:, None])
                rows, columns = np.nonzero(verdicts)
                yield users[columns], block[rows], verdicts[rows, columns].astype(np.int8)

    @cached_property
    def _by_user(self) -> Rows:
        """Each user's likes as 2 × item + (verdict − 1)."""
        users, items, verdicts = (np.concatenate(column) for column in zip(*self.likes(), strict=True))
        return Rows.of(len(self.users), users, 2 * items + verdicts - 1)

    def of(self, user: int) -> dict[int, Verdict]:
        """One user's private preference set."""
        levels = (Verdict.LIKE, Verdict.LOVE)
        return {code >> 1: levels[code & 1] for code in self._by_user[user]}

    @cached_property
    def best(self) -> Ints:
        """The highest verdict that each user has for anything."""
        best = np.zeros(len(self.users), np.int8)
        for users, _, verdicts in self.likes():
            np.maximum.at(best, users, verdicts)
        return best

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
