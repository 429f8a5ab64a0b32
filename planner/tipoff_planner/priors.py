"""What everybody believes about an option before anyone has tried it.

Every prior is held as uniform pieces, so each integral that the planner needs has a closed form.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tipoff_broker.errors import InputError

Floats = NDArray[np.float64]

LARGEST = 1e100
"""Outcomes are squared along the way, and the squares must stay finite."""


class Prior:
    """A distribution with weight `weights[i]` spread evenly from `edges[i]` to `edges[i + 1]`."""

    def __init__(self, edges: ArrayLike, weights: ArrayLike) -> None:
        edges, weights = np.asarray(edges, dtype=float), np.asarray(weights, dtype=float)
        if edges.ndim != 1 or weights.shape != (edges.size - 1,):
            raise InputError("a prior needs one more edge than it has weights")
        if not (np.abs(edges) <= LARGEST).all() or not (np.diff(edges) > 0).all():
            raise InputError(f"a prior's edges must increase, and lie within ±{LARGEST:g}")
        if not (weights >= 0).all() or not 0 < weights.sum() < math.inf:
            raise InputError("a prior's weights must be finite, not negative, and not all zero")
        first, last = np.flatnonzero(weights)[[0, -1]]
        self.edges: Floats = edges[first : last + 2]
        self.weights: Floats = weights[first : last + 1] / weights.sum()
        self.low, self.high = float(self.edges[0]), float(self.edges[-1])
        self.mean = float((self.weights * (self.edges[:-1] + self.edges[1:])).sum() / 2)

    def __neg__(self) -> "Prior":
        return Prior(-self.edges[::-1], self.weights[::-1])

    def __repr__(self) -> str:
        return f"<Prior from {self.low:g} to {self.high:g}, mean {self.mean:g}>"

    def density(self, points: Floats) -> Floats:
        """The density just above each point."""
        heights = np.concatenate([[0], self.weights / np.diff(self.edges), [0]])
        return heights[np.searchsorted(self.edges, points, side="right")]

    def quantile(self, share: float) -> float:
        """The outcome with this share of the outcomes below it. A uniform share gives a random outcome."""
        return float(self.quantiles(share))

    def quantiles(self, shares: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(shares), np.append(0, np.cumsum(self.weights)), self.edges))


def uniform(low: float, high: float) -> Prior:
    if not low < high:
        raise InputError(f"a uniform prior needs low < high, not low = {low:g} and high = {high:g}")
    return Prior([low, high], [1])


def mixture(parts: Iterable[tuple[float, Any]]) -> Prior:
    """A mixture of (weight, prior) pairs. The weights need not add up to 1."""
    priors = [(weight, as_prior(prior)) for weight, prior in parts]
    if not priors or not all(0 < weight < math.inf for weight, _ in priors):
        raise InputError("a mixture needs at least one part, and a positive weight for each")
    edges = np.unique(np.concatenate([prior.edges for _, prior in priors]))
    density = sum(float(weight) * prior.density(edges[:-1]) for weight, prior in priors)
    return Prior(edges, np.diff(edges) * density)


def histogram(outcomes: ArrayLike, bins: int | None = None) -> Prior:
    """The histogram of past outcomes: by default 2·∛n bins, each with about as many outcomes as the next.

    Bins of equal width would let one outlier smear all the other outcomes over a single wide bin.
    """
    try:
        values = np.asarray(outcomes, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"past outcomes must be numbers: {error}") from None
    if not np.isfinite(values).all():
        raise InputError(f"past outcomes must be finite, and one is {values[~np.isfinite(values)][0]}")
    if bins is not None and bins < 1:
        raise InputError(f"a histogram needs at least one bin, not {bins}")
    levels, counts = np.unique(values, return_counts=True)
    if levels.size < 2:
        raise InputError("a histogram needs at least two different outcomes")
    bins = bins or math.ceil(2 * values.size ** (1 / 3))
    bin_of = (np.cumsum(counts) - counts) * bins // values.size
    starts = np.flatnonzero(np.diff(bin_of, prepend=-1))
    # Outcomes are taken to be rounded to their smallest difference, so the extremes get half of that.
    margin = np.diff(levels).min() / 2
    walls = np.concatenate([[levels[0] - margin], (levels[1:] + levels[:-1]) / 2, [levels[-1] + margin]])
    lows, highs = walls[starts], walls[np.append(starts[1:], levels.size)]
    weights = np.add.reduceat(counts, starts)
    means = np.add.reduceat(counts * levels, starts) / weights
    # Two pieces a bin, which meet at its outcomes' mean and balance there: the prior keeps the sample's mean.
    left = weights * (highs - means) / (highs - lows)
    edges = np.append(np.column_stack([lows, means]).ravel(), highs[-1])
    return _without_slivers(edges, np.column_stack([left, weights - left]).ravel())


def as_prior(given: Any) -> Prior:
    """`given` if it is a prior, or else the prior for a continuous scipy.stats distribution."""
    if isinstance(given, Prior):
        return given
    from tipoff_planner.tabulate import tabulate

    return _without_slivers(*tabulate(given))


def _without_slivers(edges: Floats, weights: Floats) -> Prior:
    """Pieces too thin for floating point to tell their ends apart join a neighbour."""
    distinct = np.unique(edges)
    if distinct.size < 2:
        raise InputError("a prior must spread over more than one outcome")
    piece = np.minimum(np.searchsorted(distinct, edges[:-1]), distinct.size - 2)
    return Prior(distinct, np.bincount(piece, np.maximum(weights, 0), distinct.size - 1))
