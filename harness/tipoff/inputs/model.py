"""What the readers return."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tipoff.arrays import pair, run_starts

Source: TypeAlias = Any
"""A path, a data frame (pandas, Polars or Arrow) or, for a graph, a networkx graph."""

Columns: TypeAlias = Mapping[str, str | int]
"""For each role, such as "user", the name of its column or its position, counted from 0."""

Notes: TypeAlias = dict[str, int | str]
Codes: TypeAlias = NDArray[np.int32]


@dataclass(frozen=True)
class Column:
    """Distinct ids as they were written, and for each row the position of its id among them."""

    labels: list[str]
    codes: Codes

    def code(self, text: str) -> int:
        """Its position among labels that are sorted, or -2, which no row has."""
        at = bisect_left(self.labels, text)
        return at if self.labels[at : at + 1] == [text] else -2


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs, such as (user, item). The labels may include ids that are in no pair."""

    left: Column
    right: Column
    notes: Notes = field(default_factory=dict)


@dataclass(frozen=True)
class Graph:
    """An undirected graph without loops or repeats. Each row of `ends` holds two positions in `users`."""

    users: list[str]
    ends: Codes
    notes: Notes = field(default_factory=dict)


def distinct(left: Codes, right: Codes) -> Codes:
    """The distinct pairs in ascending order, as an array of two columns."""
    keys = pair(left, right)
    keys.sort()  # Several times quicker than np.unique, which hashes.
    keys = keys[run_starts(keys)]
    pairs = np.empty((len(keys), 2), np.int32)
    np.right_shift(keys, 32, out=pairs[:, 0], casting="unsafe")
    pairs[:, 1] = keys  # The cast keeps the low half.
    return pairs


def counted(**counts: int | np.integer[Any]) -> Notes:
    """Notes for the counts that are not zero."""
    return {name: int(count) for name, count in counts.items() if count}


def simple_graph(users: list[str], sources: Codes, targets: Codes, notes: Notes) -> Graph:
    proper = sources != targets
    ends = distinct(np.minimum(sources, targets)[proper], np.maximum(sources, targets)[proper])
    links = int(proper.sum())
    tally: Notes = {"rows": len(sources), "loops": len(sources) - links, "repeats": links - len(ends)}
    return Graph(users, ends, notes | tally)


def quote(value: object) -> str:
    """A user's text for a message: short, and with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
