"""The two options as the paper wants them, and the partition of Lemma 2.1.

Whatever the user gave, inside the planner outcomes are rewards, and `a` is the option with the higher mean.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tipoff_broker.errors import InputError
from tipoff_planner.priors import Floats, as_prior

A, B = 0, 1


class Below(NamedTuple):
    """Integrals over the worlds in which V_a is below some cut."""

    b_loses: float
    """P(V_b < V_a)"""
    b_wins: float
    """P(V_b > V_a)"""
    down: float
    """E(V_a − V_b)⁺"""
    up: float
    """E(V_b − V_a)⁺"""


class Options:
    def __init__(self, priors: Mapping[str, Any], *, costs: bool = False) -> None:
        # The journal gives a name back as text, so a planner with other names could not resume.
        if not isinstance(priors, Mapping) or not all(isinstance(name, str) for name in priors):
            raise InputError("the options are a dict from each one's name, a string, to its prior")
        if len(priors) != 2:
            raise InputError(f"the planner chooses between two options, not {len(priors)}")
        self.sign = -1 if costs else 1
        """An outcome times this is a reward."""
        rewards = {name: -as_prior(prior) if costs else as_prior(prior) for name, prior in priors.items()}
        self.names = tuple(sorted(rewards, key=lambda name: -rewards[name].mean))
        self.a, self.b = (rewards[name] for name in self.names)
        self.top = self.b.high if self.b.high < self.a.high else math.inf
        """When V_a is at least this, b can't be better."""
        self._tabulate()
        everywhere = self.below(math.inf)
        self.b_wins = everywhere.b_wins
        self.scale = everywhere.up + everywhere.down
        """E|V_a − V_b|"""
        rounding = 16 * math.ulp(abs(self.a.mean) + abs(self.b.mean))
        self.noise = 1e-13 * self.scale + rounding
        """An expected reward below this is rounding error."""
        self.tolerance = 1e-9 * self.scale + rounding
        """A gain below this is a tie."""

    def _tabulate(self) -> None:
        """The integrals at every point where either density changes. Between those they are polynomials."""
        knots = np.unique(np.concatenate([self.a.edges, self.b.edges, [self.b.mean]]))
        width = np.diff(knots, append=knots[-1])
        f_a, f_b = self.a.density(knots), self.b.density(knots)
        mass_a, mass_b = f_a * width, f_b * width
        b_under, b_over = _before(mass_b), np.cumsum(mass_b[::-1])[::-1]
        lead = _before(width * (b_under + mass_b / 2))
        lag = np.cumsum((width * (b_over - mass_b / 2))[::-1])[::-1]
        local = (f_a, f_b, b_under, b_over, lead, lag)
        self._knots: list[float] = knots.tolist()
        self._rows = np.column_stack([*local, *map(_before, _across(width, *local))])
        self._known: dict[float, Below] = {}
        surplus = mass_a * (knots + width / 2 - self.b.mean)
        self.delta = float(np.maximum(-surplus, 0).sum())
        """δ = E(μ_b − V_a)⁺: what an explorer gains where a is poor, and so can afford to lose elsewhere."""
        self._excess: list[float] = _before(np.maximum(surplus, 0)).tolist()

    def below(self, cut: float) -> Below:
        if (found := self._known.get(cut)) is None:
            row, offset = self._locate(cut)
            values = self._rows[row].tolist()
            rest = _across(offset, *values[:6])
            found = Below(*(whole + part for whole, part in zip(values[6:], rest, strict=True)))
            if len(self._known) > 100_000:
                self._known.clear()
            self._known[cut] = found
        return found

    def _locate(self, cut: float) -> tuple[int, float]:
        cut = min(max(cut, self._knots[0]), self._knots[-1])
        row = bisect_right(self._knots, cut) - 1
        return row, cut - self._knots[row]

    def excess(self, cut: float = math.inf) -> float:
        """E[V_a − μ_b; μ_b ≤ V_a < cut]: what it costs, blind, to try b wherever V_a is in that range."""
        row, offset = self._locate(max(cut, self.b.mean))
        height = self._knots[row] - self.b.mean + offset / 2
        return self._excess[row] + float(self._rows[row, 0]) * offset * height

    def afford(self, budget: float, limit: float = math.inf) -> float:
        """The largest cut, up to `limit`, whose excess is within `budget`."""
        if budget >= self.excess(limit) - self.noise:
            return limit
        row = bisect_right(self._excess, max(budget, 0)) - 1
        spare = 2 * max(budget - self._excess[row], 0) / float(self._rows[row, 0])
        return self.b.mean + math.hypot(self._knots[row] - self.b.mean, math.sqrt(spare))

    @property
    def explorable(self) -> bool:
        return self.delta > self.noise

    def cells(self, replicas: int = 1) -> int:
        """K, or K′ when D₀ is shared among replicas. Zero if nobody can be led to explore."""
        return math.ceil(replicas * self.excess() / self.delta - 1e-9) if self.explorable else 0

    def cut(self, k: int, replicas: int = 1) -> float:
        """x_k, where cell D_k ends. The last cell has no upper end."""
        if k == 0:
            return self.b.mean
        return self.afford(k * self.delta / replicas) if k < self.cells(replicas) else math.inf


def _before(pieces: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(pieces[:-1])])


def _across(
    width: Any, f_a: Any, f_b: Any, b_under: Any, b_over: Any, lead: Any, lag: Any
) -> tuple[Any, ...]:
    """The fields of `Below` over [x, x + width), given the densities there, P(V_b < x), P(V_b > x),
    E(x − V_b)⁺ and E(V_b − x)⁺."""
    mass, crossed = f_a * width, f_b * width
    return (
        mass * (b_under + crossed / 2),
        mass * (b_over - crossed / 2),
        mass * (lead + width * (b_under / 2 + crossed / 6)),
        mass * (lag - width * (b_over / 2 - crossed / 6)),
    )
