"""Generating functions: exact for a large graph with these degrees that is otherwise wired at random."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from tipoff.arrays import Ints
from tipoff.repeats import Floats

_FAINT = 1e-12


class Remains(NamedTuple):
    """What a failure leaves. The first two are shares of the survivors."""

    orphans: float
    giant: float
    expansion: float | None
    """γ: the failed users next to the giant component, for each user in it."""


class Degrees:
    def __init__(self, counts: Ints, hubs_first: bool = False) -> None:
        """`counts[k]` users have k friends."""
        self._hubs_first = hubs_first
        self._k = np.flatnonzero(counts).astype(float)
        self._counts = counts[counts > 0]
        self._shares: Floats = self._counts / counts.sum()
        self.mean = float(self._k @ self._shares)
        # The chance that a link leads to a user of each degree, who has k − 1 further links.
        self._ends: Floats = self._k * self._shares / (self.mean or 1)
        self._further = (self._k - 1).clip(min=0)

    def critical(self) -> float:
        """Molloy and Reed: the p at which a link leads on to just one living link, on average."""
        if self._branching(0) <= 1:
            return 0.0
        return float(brentq(lambda p: self._branching(p) - 1, 0, 1, xtol=1e-14))

    def after(self, p: float) -> Remains:
        alive = self._alive(p)
        survivors = self._shares * alive
        orphans = survivors @ min(1.0, self._ends @ (1 - alive)) ** self._k
        touching = 1 - (1 - self._link_to_giant(self._ends * alive)) ** self._k
        giant = float(survivors @ touching)
        boundary = float((self._shares - survivors) @ touching)
        return Remains(float(orphans) / (1 - p), giant / (1 - p), boundary / giant if giant else None)

    def _alive(self, p: float) -> Floats:
        """The surviving share of each degree."""
        if not self._hubs_first:
            return np.full(len(self._k), 1.0 - p)
        # In whole users, since the rounding in a sum of shares would kill a sliver of a hub at p = 0.
        up_to = np.cumsum(self._counts)
        alive: Floats = ((1 - p) * up_to[-1] - (up_to - self._counts)) / self._counts
        return alive.clip(0, 1)

    def _branching(self, p: float) -> float:
        return float((self._ends * self._alive(p)) @ self._further)

    def _link_to_giant(self, living_ends: Floats) -> float:
        def surplus(v: float) -> float:
            """v = Σ living_ends · (1 − (1 − v)^further), divided by v to be rid of the root at 0."""
            return -float(np.sum(living_ends * np.expm1(self._further * np.log1p(-v)))) / v - 1

        if surplus(1 - _FAINT) >= -_FAINT:
            return 1.0
        return float(brentq(surplus, _FAINT, 1 - _FAINT, xtol=1e-14)) if surplus(_FAINT) > 0 else 0.0
