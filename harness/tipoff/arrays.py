"""Ragged tables and multisets of rows, in numpy."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]


@dataclass(frozen=True)
class Rows:
    """Rows of unequal length (CSR): row r is `values[starts[r]:starts[r + 1]]`, in rising order."""

    starts: Ints
    values: Ints

    @classmethod
    def of(cls, size: int, rows: Ints, values: Ints) -> Self:
        """From (row, value) pairs in any order. Repeats are dropped."""
        return cls.of_pairs(size, pair(rows, values))

    @classmethod
    def of_pairs(cls, size: int, pairs: Ints) -> Self:
        """The same from `pair`s, which it sorts in place."""
        pairs.sort()
        starts = pairs.searchsorted(np.arange(size + 1) << 32)
        first = run_starts(pairs)
        repeats = np.flatnonzero(~first)
        values = pairs.astype(np.int32)
        return cls(starts - repeats.searchsorted(starts), values[first] if len(repeats) else values)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> list[int]:
        values: list[int] = self.row(row).tolist()
        return values

    def row(self, row: int) -> Ints:
        return self.values[self.starts[row] : self.starts[row + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def expand(self, rows: Ints) -> tuple[Ints, Ints]:
        """The given rows end to end: each value's position in `rows`, and the value."""
        first = self.starts[rows]
        lengths = self.starts[rows + 1] - first
        positions = np.repeat(np.arange(len(rows)), lengths)
        shift = first - (np.cumsum(lengths) - lengths)
        return positions, self.values[np.arange(len(positions)) + shift[positions]]

    def sums(self, weights: Ints) -> Ints:
        """For each row, the sum of its values' weights."""
        running = np.zeros(len(self.values) + 1, np.int64)
        np.cumsum(weights[self.values], out=running[1:])
        return np.diff(running[self.starts])

    def transposed(self, size: int) -> Self:
        return self.of(size, self.values, self.owners)

    def unsigned(self) -> tuple[Ints, Ints]:
        """For compiled loops, which need not test an unsigned index for counting from the end."""
        return np.asarray(self.starts, np.int64), np.asarray(self.values, np.int32).view(np.uint32)


def pair(high: Ints, low: Ints) -> Ints:
    """Two columns of non-negative int32 as one int64, which sorts as the pairs do."""
    return high.astype(np.int64) << 32 | low


def distinct(keys: Ints) -> Ints:
    """`np.unique` by sorting, which beats its hash table several times over on large arrays."""
    keys = np.sort(keys)
    return keys[run_starts(keys)]


def run_starts(ordered: Ints) -> Bools:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def among(keys: Ints, ordered: Ints) -> Bools:
    """Which keys occur in a sorted array."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    found: Bools = ordered[np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)] == keys
    return found


def pack(*columns: Ints) -> Ints:
    """One int64 per row, equal exactly where the rows are. Values are -1 or more."""
    keys = np.zeros(len(columns[0]), np.int64)
    span = 1
    for column in columns:
        width = int(column.max(initial=0)) + 2
        if span * width >= 2**63:
            values, keys = np.unique(keys, return_inverse=True)
            span = len(values)
        keys *= width
        keys += column
        keys += 1
        span *= width
    return keys


def occurrence(keys: Ints) -> Ints:
    """How many earlier rows have each row's key."""
    order = np.argsort(keys, kind="stable")
    index = np.arange(len(keys))
    earlier = np.empty(len(keys), np.int64)
    earlier[order] = index - np.maximum.accumulate(np.where(run_starts(keys[order]), index, 0))
    return earlier


def repeated(keys: Ints) -> Ints:
    """The positions of the rows whose key came before."""
    if run_starts(np.sort(keys)).all():
        return np.zeros(0, np.int64)
    return np.flatnonzero(occurrence(keys))


def surplus(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Cancel equal keys one against one, earliest first. Returns the positions left over on each side."""
    sorted_left, sorted_right = np.sort(left), np.sort(right)
    if np.array_equal(sorted_left, sorted_right):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)

    def beyond(keys: Ints, others: Ints) -> Ints:
        matches = np.searchsorted(others, keys, "right") - np.searchsorted(others, keys, "left")
        return np.flatnonzero(occurrence(keys) >= matches)

    return beyond(left, sorted_right), beyond(right, sorted_left)
