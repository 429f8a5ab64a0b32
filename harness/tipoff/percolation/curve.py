"""Every failure rate in one pass, after Newman and Ziff: bring the users back one by one."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tipoff.arrays import Ints
from tipoff.world import Graph

INTERPRETED_WORK = 3_000_000
"""The users and link ends that plain Python gets through in the time that numba takes to start."""
_ABSENT = -(2**31)


class Curve(NamedTuple):
    """Entry s of each is for s survivors."""

    giant: Ints
    orphans: Ints
    lead: Ints
    """The largest component's size², less that of all the others."""


def percolate(graph: Graph, failing: Ints, *, compiled: bool) -> Curve:
    """`failing` lists all users, the first to fail first."""
    users, rows = len(failing), graph.neighbours
    order = np.ascontiguousarray(failing[::-1], np.int64)
    if compiled:
        curve = Curve(*np.zeros((3, users + 1), np.int64))
        _compiled()(rows.starts, rows.values, order, np.full(users, _ABSENT, np.int32), *curve)
        return curve
    columns = [[0] * (users + 1) for _ in Curve._fields]
    _join(rows.starts.tolist(), rows.values.tolist(), order.tolist(), [_ABSENT] * users, *columns)
    return Curve(*np.array(columns))


@cache
def _compiled() -> Callable[..., None]:
    import numba

    kernel: Callable[..., None] = numba.njit(cache=True, nogil=True)(_join)
    return kernel


def _join(starts: Any, friends: Any, order: Any, parent: Any, giant: Any, orphans: Any, lead: Any) -> None:
    """Union-find, on lists or on arrays. A root's `parent` is minus the size of its component."""
    largest = alone = total = 0
    for step in range(len(order)):
        root = order[step]
        first, last = starts[root], starts[root + 1]
        parent[root] = -1
        size = 1
        alone += 1
        total += 1
        for link in range(first, last):
            other = friends[link]
            above = parent[other]
            if above == _ABSENT:
                continue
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
