"""A scipy.stats distribution as some 30,000 uniform pieces, which keep its mean to about nine digits."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import special, stats

from tipoff_broker.errors import InputError
from tipoff_planner.priors import LARGEST, Floats

_TAILS = special.ndtr(np.linspace(-7.5, 0, 121))
_PIECES_A_PANEL = 128


def tabulate(given: Any) -> tuple[Floats, Floats]:
    """The edges and weights of the pieces."""
    # scipy warns freely about the far tails. What matters is checked at the end, against the mean.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        law = _Law(given)
        median = float(law.below(0.5))
        lower, upper = law.panels(median, -1), law.panels(median, 1)
        # Each half is measured from its own tail, where 1 − cdf would have no digits left.
        left, right = _pieces(lower[::-1], law.cdf), _pieces(upper, lambda x: -law.sf(x))
    edges, weights = np.append(left[0], right[0][1:]), np.append(left[1], right[1])
    offsets = (edges[:-1] + edges[1:]) / 2 - median
    error = abs((weights * offsets).sum() - (law.mean - median))
    if not error <= 1e-5 * (weights * np.abs(offsets)).sum() + 8 * math.ulp(median):
        raise InputError(f"the prior {law.name} has tails too heavy or too irregular to compute with")
    return edges, weights


class _Law:
    """One face for frozen distributions such as `norm(0, 1)` and random variables such as `Normal()`."""

    def __init__(self, given: Any) -> None:
        family = getattr(given, "dist", given)
        if isinstance(family, stats.rv_continuous):
            self.name = family.name
            self.sf, self.below, self.above = given.sf, given.ppf, given.isf
        elif hasattr(given, "iccdf") and not np.any(getattr(given, "pmf", np.zeros_like)(given.median())):
            self.name = str(given)
            self.sf, self.below, self.above = given.ccdf, given.icdf, given.iccdf
        else:
            kind = getattr(family, "name", type(given).__name__)
            raise InputError(f"a prior is a Prior or a continuous scipy.stats distribution, not {kind}")
        try:
            self.support = [float(end) for end in given.support()]
            self.mean = float(given.mean())
        except TypeError as error:
            raise InputError(f"the prior {self.name} needs one number for each parameter: {error}") from None
        self.cdf = given.cdf
        if math.isnan(self.support[0]):
            raise InputError(f"the parameters of the prior {self.name} are out of range")
        if not math.isfinite(self.mean):
            raise InputError(f"the prior {self.name} has no finite mean, so agents can't compare the options")

    def panels(self, median: float, side: int) -> Floats:
        """Points from the median outwards: quantiles first, then doublings for as long as the tail counts."""
        end, inverse, tail = (
            (self.support[0], self.below, self.cdf) if side < 0 else (self.support[1], self.above, self.sf)
        )
        points = inverse(_TAILS[:-1])
        points = points[
            (side * (points - median) > 0) & (side * (end - points) > 0) & (abs(points) < LARGEST)
        ]
        outwards: list[float] = [median, *(side * np.unique(side * points))]
        if math.isfinite(end):
            return np.array([*outwards, end])
        spread = abs(inverse(0.25) - median)
        mass = tail(outwards[-1])
        while abs(further := 2 * outwards[-1] - median) < LARGEST:
            before, mass = mass, tail(further)
            if not mass < before or before * abs(further - median) < 1e-11 * spread:
                break
            outwards.append(further)
        return np.array(outwards)


def _pieces(panels: Floats, cumulative: Any) -> tuple[Floats, Floats]:
    steps = np.arange((panels.size - 1) * _PIECES_A_PANEL + 1) / _PIECES_A_PANEL
    edges = np.interp(steps, np.arange(panels.size), panels)
    first, second = np.maximum(np.diff(cumulative(edges)), 0).reshape(-1, 2).T
    # Tilting each pair of pieces by Simpson's rule gives it the distribution's own mean, to fourth order.
    tilted = np.clip((7 * first - second) / 6, 0, first + second)
    return edges, np.column_stack([tilted, first + second - tilted]).ravel()
