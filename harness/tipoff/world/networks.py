"""Who is whose neighbour: a graph, or lists whose members all are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tipoff.arrays import Bools, Ints, Rows, among, distinct, pair

_BLOCK_PAIRS = 1 << 20


@dataclass(frozen=True)
class Graph:
    neighbours: Rows

    @classmethod
    def of(cls, users: int, one: Ints, other: Ints) -> Self:
        """From the ends of undirected edges. Loops and repeats are dropped."""
        if not (proper := one != other).all():
            one, other = one[proper], other[proper]
        return cls(Rows.of_pairs(users, np.concatenate([pair(one, other), pair(other, one)])))

    @cached_property
    def degrees(self) -> Ints:
        return self.neighbours.lengths

    @property
    def edges(self) -> int:
        return len(self.neighbours.values) // 2

    def ends(self) -> tuple[Ints, Ints]:
        """Each edge once, the lower end first."""
        one, other = self.neighbours.owners, self.neighbours.values
        return one[one < other], other[one < other]

    def circles(self, user: int) -> list[list[int]]:
        return [self.neighbours[user]]

    def audience(self, senders: Ints) -> tuple[Ints, Ints]:
        """One row per neighbour of each sender: the sender's position, and the neighbour."""
        return self.neighbours.expand(senders)

    def around(self, weights: Ints) -> Ints:
        """For each user, the sum of its neighbours' weights."""
        return self.neighbours.sums(weights)

    def adjacent(self, one: Ints, other: Ints) -> Bools:
        if not len(one):
            return np.zeros(0, bool)
        return among(pair(one, other), pair(self.neighbours.owners, self.neighbours.values))


@dataclass(frozen=True)
class Lists:
    """Mailing lists, kept as memberships: a list of s members takes s numbers, not s² edges."""

    members: Rows
    joined: Rows
    """Each user's lists."""
    _rosters: dict[int, list[int]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, users: int, member: Ints, of_list: Ints) -> Self:
        lists = int(of_list.max(initial=-1)) + 1
        return cls(Rows.of(lists, of_list, member), Rows.of(users, member, of_list))

    @cached_property
    def degrees(self) -> Ints:
        return self.around(np.ones(len(self.joined), np.int8))

    @cached_property
    def alike(self) -> tuple[Ints, Rows]:
        """Users on the same lists form a circle. Returns each user's circle, and each circle's lists."""
        joined, lengths = self.joined, self.joined.lengths
        labels, users, taken = np.zeros(len(joined), np.int64), np.flatnonzero(lengths), 1
        for depth in range(int(lengths.max(initial=0))):
            users = users[lengths[users] > depth]
            keys = pair(labels[users], joined.values[joined.starts[users] + depth])
            kinds = distinct(keys)
            labels[users] = taken + kinds.searchsorted(keys)
            taken += len(kinds)
        circle_of = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        examples = np.zeros(int(circle_of.max(initial=-1)) + 1, np.int64)
        examples[circle_of] = np.arange(len(joined))
        return circle_of, Rows.of(len(examples), *joined.expand(examples))

    def around(self, weights: Ints) -> Ints:
        """As `Graph.around`. Somebody who shares several lists with the user counts once."""
        circle_of, lists = self.alike
        own = np.zeros(len(lists), np.int64)
        np.add.at(own, circle_of, weights.astype(np.int64))
        circles = lists.transposed(len(self.members))
        sums = lists.sums(circles.sums(own))
        several = np.flatnonzero(lists.lengths > 1)
        work = np.cumsum(lists.sums(circles.lengths)[several])
        for block in np.split(several, np.flatnonzero(np.diff(work // _BLOCK_PAIRS)) + 1):
            positions, shared = lists.expand(block)
            by_list, others = circles.expand(shared)
            met = Rows.of(len(block), positions[by_list], others)
            sums[block] = met.sums(own)
        around: Ints = sums[circle_of] - weights * (self.joined.lengths > 0)
        return around

    @property
    def edges(self) -> int:
        return int(self.degrees.sum()) // 2

    @cached_property
    def overlapping(self) -> bool:
        return bool((self.joined.lengths > 1).any())

    def circles(self, user: int) -> list[list[int]]:
        """The members of each of the user's lists, itself included. Members share one Python list."""
        lists = self.joined[user]
        self._rosters.update(
            {number: self.members[number] for number in lists if number not in self._rosters}
        )
        return [self._rosters[number] for number in lists]

    def audience(self, senders: Ints) -> tuple[Ints, Ints]:
        """As `Graph.audience`. Somebody who shares several lists with the sender appears once."""
        by_list, lists = self.joined.expand(senders)
        by_member, members = self.members.expand(lists)
        positions = by_list[by_member]
        if self.overlapping:
            rows = distinct(pair(positions, members))
            positions, members = rows >> 32, rows.astype(np.int32)
        others = members != senders[positions]
        return positions[others], members[others]

    def adjacent(self, one: Ints, other: Ints) -> Bools:
        positions, lists = self.joined.expand(one)
        shared = among(pair(other[positions], lists), pair(self.joined.owners, self.joined.values))
        adjacent: Bools = (np.bincount(positions[shared], minlength=len(one)) > 0) & (one != other)
        return adjacent


Network = Graph | Lists


def living_neighbours(network: Network, alive: Bools) -> Bools:
    """Who has at least one neighbour that is alive."""
    return network.around(alive.view(np.int8)) > 0
