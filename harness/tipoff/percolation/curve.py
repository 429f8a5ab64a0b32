"""Every failure rate in one pass, after Newman and Ziff: bring the users back one by one."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tipoff.arrays import Ints, pair
from tipoff.world import Graph

INTERPRETED_WORK = 3_000_000
"""The users and link ends that plain Python gets through in the time that numba takes to start."""


class Curve(NamedTuple):
    """Entry s of each is for s survivors."""

    giant: Ints
    orphans: Ints
    lead: Ints
    """The largest component's size², less that of all the others."""


def percolate(graph: Graph, failing: Ints, *, compiled: bool) -> Curve:
    """`failing` lists all users, the first to fail first."""
    users, links = len(failing), _links_in_order(graph, failing)
    if compiled:
        curve = Curve(
            np.zeros(users + 1, np.int32), np.zeros(users + 1, np.int32), np.zeros(users + 1, np.int64)
        )
        _compiled()(links, np.full(users, -1, np.int32), *curve)
        return curve
    columns = [[0] * (users + 1) for _ in Curve._fields]
    _join(links.tolist(), [-1] * users, *columns)
    return Curve(*np.array(columns))


def _links_in_order(graph: Graph, failing: Ints) -> Ints:
    """Each edge as the turns at which its later and its earlier end come back, sorted.

    Sorting costs far less than the cache misses of looking up each user's friends in a random order.
    """
    turns = np.empty(len(failing), np.int32)
    turns[failing] = np.arange(len(failing), dtype=np.int32)[::-1]
    own, other = np.repeat(turns, graph.degrees), turns.take(graph.neighbours.values)
    later = np.flatnonzero(own > other)
    links = pair(own.take(later), other.take(later))
    links.sort()
    return links


@cache
def _compiled() -> Callable[..., None]:
    from tipoff.compiled.jit import kernel

    return kernel(_join)


def _join(links: Any, parent: Any, giant: Any, orphans: Any, lead: Any) -> None:
    """Union-find, on lists or on arrays. A root's `parent` is minus the size of its component."""
    largest = alone = total = link = 0
    for step in range(len(parent)):
        root, size = step, 1
        alone += 1
        total += 1
        while link < len(links) and links[link] >> 32 == step:
            other = links[link] & 0xFFFFFFFF
            above = parent[other]
            link += 1
            while above >= 0:
                higher = parent[above]
                if higher >= 0:
                    parent[other] = higher
                other, above = above, higher
            if other != root:
                alone -= (size == 1) + (above == -1)
                total -= 2 * size * above
                if -above > size:
                    root, other = other, root
                size -= above
                parent[other] = root
                parent[root] = -size
        if size > largest:
            largest = size
        giant[step + 1] = largest
        orphans[step + 1] = alone
        lead[step + 1] = 2 * largest * largest - total
