"""Who sees whose actions. Agents are numbered from 0 inside the planner, and named outside it."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tipoff_broker.errors import InputError


class Visibility(NamedTuple):
    """N^β hubs, and nobody else with more than N^α friends. The paper's guarantee needs 2α + β < 1."""

    alpha: float
    beta: float
    hub_degree: int
    hubs: int

    @property
    def exponent(self) -> float:
        return 2 * self.alpha + self.beta


class Graph:
    """An undirected graph in compressed sparse rows, with no loops or repeated edges."""

    def __init__(
        self, ids: Sequence[str], indptr: ArrayLike, indices: ArrayLike, arrivals: Sequence[int] = ()
    ) -> None:
        if not len(ids):
            raise InputError("the planner needs at least one agent")
        self.ids = ids
        self.arrivals = arrivals or range(len(ids))
        """The order that an audit assumes if it is given none."""
        self.indptr, self.indices = np.ascontiguousarray(indptr), np.ascontiguousarray(indices)
        self.degrees = np.diff(self.indptr)
        # Slices of a memoryview yield Python ints, several times faster than numpy's do.
        self._starts, self._friends = self.indptr.data, self.indices.data

    @classmethod
    def of(cls, friends: Any, agents: Iterable[object] = ()) -> "Graph":
        """From pairs of ids or a networkx graph. `agents` adds those with no friends, and they arrive first.

        The numbers follow the ids alone, since a state file holds them and a mechanism may go by them.
        """
        if isinstance(agents, str | bytes) or not isinstance(agents, Iterable):
            raise InputError(f"agents is a list of ids, such as range(100), not {agents!r:.60}")
        listed = _by_id(map(str, agents)) if isinstance(agents, set | frozenset) else list(map(str, agents))
        nodes, friends = (friends.nodes, friends.edges()) if hasattr(friends, "edges") else ((), friends)
        ends: list[str] = []
        for pair in friends:
            if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
                raise InputError(f"a friendship is a pair of ids, not {pair!r}")
            ends += map(str, pair)
        ids = _by_id(chain(listed, map(str, nodes), ends))
        size, number = len(ids), {name: number for number, name in enumerate(ids)}.__getitem__
        left, right = np.fromiter(map(number, ends), np.int64, len(ends)).reshape(-1, 2).T
        both_ways = np.concatenate([left * size + right, right * size + left])[np.tile(left != right, 2)]
        both_ways.sort()  # np.unique hashes them first, which takes a hundred times as long.
        rows, columns = np.divmod(both_ways[np.diff(both_ways, prepend=-1) > 0], size)
        arrivals = list(dict.fromkeys(chain(map(number, listed), range(size))))
        return cls(ids, np.searchsorted(rows, np.arange(size + 1)), columns, arrivals)

    def __len__(self) -> int:
        return len(self.ids)

    def friends(self, agent: int) -> Sequence[int]:
        return self._friends[self._starts[agent] : self._starts[agent + 1]]

    def degree(self, agent: int) -> int:
        return self._starts[agent + 1] - self._starts[agent]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.ids)}

    def number(self, name: object) -> int:
        if (number := self._numbers.get(str(name))) is None:
            raise InputError(f"unknown agent {name!r}: she is not in the graph")
        return number

    def order(self, names: Iterable[object]) -> list[int]:
        """The numbers of agents who arrive in this order, each once."""
        if isinstance(names, str | bytes | set | frozenset) or not isinstance(names, Iterable):
            raise InputError(f"the order is a list of ids, not the {type(names).__name__} {names!r:.60}")
        order = [self.number(name) for name in names]
        if not order:
            raise InputError("the order names no agent")
        if (arrivals := np.bincount(order)).max() > 1:
            raise InputError(f"agent {self.ids[int(arrivals.argmax())]!r} comes more than once in the order")
        return order

    @cached_property
    def _above(self) -> list[int]:
        above: list[int] = (len(self) - np.cumsum(np.bincount(self.degrees))).tolist()
        return above

    @property
    def largest_degree(self) -> int:
        return len(self._above) - 1

    def hubs(self, hub_degree: int) -> int:
        """How many agents have more friends than this."""
        return self._above[min(hub_degree, self.largest_degree)]

    def hub_degrees(self) -> list[int]:
        """Every threshold that gives a different set of hubs, from no hubs to nearly all."""
        return [int(degree) for degree in np.unique(self.degrees)[::-1]]

    def visibility(self) -> Visibility:
        """The (α, β) with the least 2α + β."""

        def power(count: int) -> float:
            return math.log(count, len(self)) if count > 1 else 0.0

        splits = [(degree, self.hubs(degree)) for degree in self.hub_degrees()]
        choices = (Visibility(power(degree), power(hubs), degree, hubs) for degree, hubs in splits)
        return min(choices, key=lambda choice: choice.exponent)


def _by_id(names: Iterable[str]) -> list[str]:
    """Each once: whole numbers by value, then other text."""
    ordered = sorted(dict.fromkeys(names))  # A set would scramble what is nearly in order already.
    return [*sorted(filter(str.isdecimal, ordered), key=len), *filterfalse(str.isdecimal, ordered)]
