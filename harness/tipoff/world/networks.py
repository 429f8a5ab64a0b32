"""Who is whose neighbour: a graph, or lists whose members all are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tipoff.arrays import Bools, Ints, Rows, among, distinct, pair


@dataclass(frozen=True)
class Graph:
    neighbours: Rows

    @classmethod
    def of(cls, users: int, one: Ints, other: Ints) -> Self:
        """From the ends of undirected edges. Loops and repeats are dropped."""
        proper = one != other
        one, other = one[proper], other[proper]
        return cls(Rows.of(users, np.concatenate([one, other]), np.concatenate([other, one])))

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

    def adjacent(self, one: Ints, other: Ints) -> Bools:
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
        sizes = self.members.lengths[self.joined.values] - 1
        degrees = np.bincount(self.joined.owners, sizes, len(self.joined)).astype(np.int64)
        # Lists that overlap would count some neighbours twice. Users on the same lists have the same degree.
        known: dict[tuple[int, ...], int] = {}
        for user in np.flatnonzero(self.joined.lengths > 1).tolist():
            lists = tuple(self.joined[user])
            if lists not in known:
                known[lists] = len(distinct(self.members.expand(np.array(lists))[1])) - 1
            degrees[user] = known[lists]
        return degrees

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
    if isinstance(network, Graph):
        rows = network.neighbours
        living = alive[rows.values]
    else:
        rows = network.joined
        on_list = np.bincount(rows.values[alive[rows.owners]], minlength=len(network.members))
        living = on_list[rows.values] > alive[rows.owners]
    return np.bincount(rows.owners[living], minlength=len(rows)) > 0
