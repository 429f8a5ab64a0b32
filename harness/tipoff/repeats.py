"""The seeds of repeats, and what may be concluded from their results."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipoff_peer import draws

Floats = NDArray[np.float64]


def repeat_seed(seed: int, repeat: int) -> int:
    """The first repeat keeps the seed. Counting on from it would let seeds 1 and 2 share all runs but one."""
    # Fifteen digits are what a spreadsheet keeps.
    return draws.draw(draws.stream_for(seed, "repeat"), repeat) % 10**15 if repeat else seed


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval, which a single value does not have."""

    mean: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, values: Iterable[float]) -> "Estimate":
        sample = list(values)
        size = len(sample)
        mean = math.fsum(sample) / size
        if size < 2:
            return cls(mean)
        variance = math.fsum((value - mean) ** 2 for value in sample) / (size - 1)
        return cls.around(mean, math.sqrt(variance / size), size)

    @classmethod
    def around(cls, mean: float, error: float, size: int) -> "Estimate":
        """By Student's t, from a standard error."""
        from scipy.special import stdtrit

        margin = float(stdtrit(size - 1, 0.975)) * error
        return cls(mean, mean - margin, mean + margin)


def growth(sizes: Floats, values: Floats) -> Estimate | None:
    """The exponent e in mean ∝ size^e, from one row of values per size and one column per repeat.

    NaN marks a missing run. The sizes share their seeds, so their errors are not independent, as those of a
    regression must be. The interval comes from leaving out one whole repeat at a time instead.
    """
    present = ~np.isnan(values)
    usable = present.any(axis=1)
    sizes, values, present = sizes[usable], np.nan_to_num(values[usable]), present[usable]
    totals, runs = values.sum(axis=1), present.sum(axis=1)
    if len(set(sizes.tolist())) < 2 or (totals <= 0).any():
        return None
    centred = np.log(sizes) - np.log(sizes).mean()
    weights = centred / (centred @ centred)
    exponent = float(weights @ np.log(totals / runs))
    rest = totals[:, None] - values
    if (rest <= 0).any():
        return Estimate(exponent)
    without = (weights @ np.log(rest / (runs[:, None] - present)))[present.any(axis=0)]
    return Estimate.around(exponent, float(without.std()) * math.sqrt(len(without) - 1), len(without))
