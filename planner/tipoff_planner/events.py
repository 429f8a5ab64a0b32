"""Sets of possible worlds. A world is V_a, the planner's private label, and whether V_b > V_a.

Mechanisms say what to advise as events rather than for one world at a time. The planner looks up the world
that it is in, and the audit weighs all the worlds at once.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from operator import and_, or_
from typing import NamedTuple

from tipoff_broker.errors import InputError
from tipoff_planner.options import Options

_ALL = -1

Slab = tuple[float, int, int]
"""Where a range of V_a ends, and bit masks of the labels included in it when b loses and when b wins."""


class Weight(NamedTuple):
    probability: float
    regrets: tuple[float, float]
    """The expected regret, over the event, of taking a and of taking b."""

    def gain(self, advised: int) -> float:
        """E[other option − advised option; event]"""
        return self.regrets[advised] - self.regrets[1 - advised]


class Event:
    """Combine events with `&`, `|`, `-` and `~`."""

    __slots__ = ("_slabs",)

    def __init__(self, slabs: list[Slab]) -> None:
        self._slabs = slabs

    def __and__(self, other: "Event") -> "Event":
        return self if other is ALWAYS else self._combine(other, and_)

    def __or__(self, other: "Event") -> "Event":
        return other if self is NEVER else self._combine(other, or_)

    def __sub__(self, other: "Event") -> "Event":
        return ~other & self

    def __invert__(self) -> "Event":
        return Event([(end, ~loses, ~wins) for end, loses, wins in self._slabs])

    def __bool__(self) -> bool:
        raise TypeError("an event is a set of worlds, neither true nor false; use &, |, - and ~")

    def _combine(self, other: "Event", operator: Callable[[int, int], int]) -> "Event":
        slabs: list[Slab] = []
        theirs = iter(other._slabs)
        their_end, their_loses, their_wins = next(theirs)
        last_loses = last_wins = None
        for end, my_loses, my_wins in self._slabs:
            while True:
                loses, wins = operator(my_loses, their_loses), operator(my_wins, their_wins)
                stop = end if end < their_end else their_end
                if loses == last_loses and wins == last_wins:
                    slabs[-1] = (stop, loses, wins)
                else:
                    slabs.append((stop, loses, wins))
                    last_loses, last_wins = loses, wins
                if stop == their_end != math.inf:
                    their_end, their_loses, their_wins = next(theirs)
                if stop == end:
                    break
        return Event(slabs)

    @property
    def empty(self) -> bool:
        return self._slabs == NEVER._slabs

    @property
    def blind(self) -> bool:
        """Whether one can tell if it holds without knowing V_b."""
        return all(loses == wins for _, loses, wins in self._slabs)

    def holds(self, reward_a: float, label: int, b_wins: bool) -> bool:
        _, loses, wins = self._slabs[bisect_right(self._slabs, reward_a, key=lambda slab: slab[0])]
        return bool((wins if b_wins else loses) >> label & 1)

    def weigh(self, options: Options, labels: int) -> Weight:
        probability = up = down = 0.0
        start = -math.inf
        for end, loses, wins in self._slabs:
            if loses or wins:
                low, high = options.below(start), options.below(end)
                losing, winning = _share(loses, labels), _share(wins, labels)
                probability += losing * (high[0] - low[0]) + winning * (high[1] - low[1])
                down += losing * (high[2] - low[2])
                up += winning * (high[3] - low[3])
            start = end
        return Weight(probability, (up, down))


def _share(mask: int, labels: int) -> float:
    if mask == 0 or mask == _ALL:
        return -mask
    return (mask & (1 << labels) - 1).bit_count() / labels


ALWAYS = Event([(math.inf, _ALL, _ALL)])
NEVER = ~ALWAYS
B_WINS = Event([(math.inf, 0, _ALL)])
"""Not for mechanisms, which may know it only once b has been tried: they use `Past.b_won`."""


def a_between(low: float, high: float) -> Event:
    """low ≤ V_a < high. Either end may be infinite."""
    if math.isnan(low) or math.isnan(high):
        raise InputError("a cut of V_a is not a number")
    if low >= high:
        return NEVER
    slabs = [(low, 0, 0), (high, _ALL, _ALL), (math.inf, 0, 0)]
    return Event(slabs[int(low == -math.inf) : 3 - int(high == math.inf)])


def a_below(cut: float) -> Event:
    return a_between(-math.inf, cut)


def label_between(low: int, high: int) -> Event:
    """low ≤ J < high, for the private label J."""
    mask = max((1 << high) - (1 << low), 0)
    return Event([(math.inf, mask, mask)])
