"""The part of a network that is drawn: all of a small one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from tipoff.arrays import Bools, Ints

if TYPE_CHECKING:
    from tipoff.world import Lists

MOST_USERS = 500
_MOST_LISTS = 20


@dataclass(frozen=True)
class Excerpt:
    rows: Ints
    """The users, in rising order."""
    edges: Ints
    """Pairs of positions in `rows`."""
    degrees: Ints
    """In the whole network."""
    all_edges: int

    @classmethod
    def of_edges(cls, users: int, edges: Ints, keep: Ints) -> Self:
        """The users in `keep`, the biggest hubs, then friends of those."""
        degrees = np.bincount(edges.ravel(), minlength=users)
        chosen = np.zeros(users, bool)
        chosen[keep[:MOST_USERS]] = True
        if users > MOST_USERS:
            hubs = MOST_USERS // 20
            _fill(chosen, np.argpartition(-degrees, hubs)[:hubs])
            # Two rings, so that the picture shows more than stars.
            for share in (0.5, 1):
                ring = np.zeros(users, bool)
                ring[edges[chosen[edges[:, 0]] != chosen[edges[:, 1]]]] = True
                _fill(chosen, np.random.default_rng(0).permutation(np.flatnonzero(ring)), share)
        _fill(chosen, np.arange(users))
        rows = np.flatnonzero(chosen)
        inside = edges[chosen[edges[:, 0]] & chosen[edges[:, 1]]]
        return cls(rows, np.searchsorted(rows, inside), degrees[rows], len(edges))

    @classmethod
    def of_lists(cls, lists: "Lists", keep: Ints) -> Self:
        """A few of the users in `keep`, and equally many from each of the longest lists."""
        chosen = np.zeros(len(lists.joined), bool)
        chosen[keep[: MOST_USERS // 10]] = True
        longest = np.argsort(-lists.members.lengths, kind="stable")[:_MOST_LISTS]
        for done, number in enumerate(longest):
            _fill(chosen, lists.members.expand(np.array([number]))[1], 1 / (len(longest) - done))
        _fill(chosen, np.arange(len(chosen)))
        rows = np.flatnonzero(chosen)
        # The edges of a long list are too many to write out, so ask only about the pairs that are drawn.
        pairs = np.column_stack(np.triu_indices(len(rows), 1))
        edges = pairs[lists.adjacent(rows[pairs[:, 0]], rows[pairs[:, 1]])]
        return cls(rows, edges, lists.degrees[rows], lists.edges)


def _fill(chosen: Bools, candidates: Ints, share: float = 1) -> None:
    """Give a share of the room that is left to the first candidates."""
    chosen[candidates[~chosen[candidates]][: int(share * (MOST_USERS - chosen.sum()))]] = True
