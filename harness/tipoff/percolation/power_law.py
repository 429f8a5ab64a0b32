"""What the paper, and Cohen et al. before it, derive from the exponent β alone."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import exprel, roots_legendre, zeta

from tipoff.arrays import Ints

STEEPEST = 20.0
_TERMS = np.arange(1.0, 4097)
_NODES, _WEIGHTS = roots_legendre(64)
_NEARLY_ALL = 1 - 1e-9


@cache
def beta0() -> float:
    """The β beyond which there is no giant component: where Σ k(k − 2)/k^β changes sign."""
    return float(brentq(lambda beta: zeta(beta - 2) - 2 * zeta(beta - 1), 3.1, 4, xtol=1e-14))


@dataclass(frozen=True)
class PowerLaw:
    """Degrees from 1 up to `largest`, or without end."""

    beta: float
    largest: int | None = None

    def chi(self, p: float) -> float:
        """χ, which counts the survivors left with no friend."""
        return p * self._series(self.beta, p)

    def xi(self, p: float) -> float:
        """ξ, which counts those left with one."""
        return (1 - p) * self._series(self.beta - 1, p)

    def orphans(self, p: float) -> float:
        return self.chi(p) / self._total

    def beta_prime(self, p: float) -> float | None:
        """β′, the exponent of the survivors' degrees. None if it is too steep to tell from infinity."""
        ratio = self._ratio(p)
        if ratio <= zeta(40):
            return None
        return float(brentq(lambda beta: zeta(beta) - ratio, 1 + 1e-12, 40, xtol=1e-13))

    def critical(self) -> float | None:
        """The p at which β′ reaches β₀. None if it never does."""
        threshold = zeta(beta0())
        if self._ratio(0) <= threshold:
            return 0.0
        if self._ratio(_NEARLY_ALL) > threshold:
            return None
        return float(brentq(lambda p: self._ratio(p) - threshold, 0, _NEARLY_ALL, xtol=1e-13))

    @property
    def _total(self) -> float:
        return float(zeta(self.beta) - (zeta(self.beta, self.largest + 1) if self.largest else 0))

    def _ratio(self, p: float) -> float:
        return (self._total - self.chi(p)) / self.xi(p)

    def _series(self, power: float, p: float) -> float:
        """Σ p^(k−1) / k^power. Near p = 1 it has billions of terms, so its tail is taken as an integral."""
        degrees = _TERMS[: self.largest]
        total = float(np.sum(p ** (degrees - 1) / degrees**power))
        start, end = len(degrees) + 0.5, min(45 / (1 - p), (self.largest or math.inf) + 0.5)
        if end <= start:
            return total
        width = math.log(end / start) / 2
        tail = start * np.exp(width * (_NODES + 1))
        return total + width * float(_WEIGHTS @ (p ** (tail - 1) * tail ** (1 - power)))


def cohen_critical(beta: float, users: int, min_degree: int, hubs_first: bool) -> float:
    """Cohen et al. take degrees to be continuous, and to reach min_degree · users^(1/(β−1))."""
    # Below β = 2 that would be more friends than there are users.
    longest = math.log(users) / max(beta - 1, 1)

    def moment(order: int, length: float = longest) -> float:
        """∫ k^order · k^−β from min_degree to min_degree · e^length, but for a common factor."""
        return float(min_degree**order * length * exprel((order + 1 - beta) * length))

    def surplus(length: float) -> float:
        return moment(2, length) - moment(1, length) - moment(1)

    if surplus(longest) <= 0:
        return 0.0
    if hubs_first:
        return 1 - moment(0, brentq(surplus, 0, longest)) / moment(0)
    return 1 - moment(1) / (moment(2) - moment(1))


@dataclass(frozen=True)
class Fit:
    beta: float
    min_degree: int
    distance: float
    """Kolmogorov–Smirnov: the most by which the law misses the share of users up to any degree."""


def fit(counts: Ints) -> Fit | None:
    """The likeliest power law for the users who have a friend. None if they all have equally many."""
    degrees = np.flatnonzero(counts[1:]) + 1
    if len(degrees) < 2:
        return None
    least, shares = int(degrees[0]), counts[degrees] / counts[degrees].sum()
    mean_log = shares @ np.log(degrees)
    best = minimize_scalar(lambda beta: beta * mean_log + np.log(zeta(beta, least)), bounds=(1.001, STEEPEST))
    up_to = 1 - zeta(best.x, np.stack([degrees, degrees + 1])) / zeta(best.x, least)
    seen = np.cumsum(shares)
    return Fit(float(best.x), least, float(np.abs(up_to - [seen - shares, seen]).max()))
