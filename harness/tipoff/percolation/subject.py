"""The network under study: a scale-free one, wired anew for each repeat, or the user's own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tipoff.arrays import Ints
from tipoff.footprint import require
from tipoff.percolation import power_law
from tipoff.world import Graph, Ids, scale_free
from tipoff_broker.errors import InputError

_BYTES_PER_USER, _BYTES_PER_LINK_END = 110, 60


@dataclass(frozen=True)
class Subject:
    users: Ids
    counts: Ints
    """How many users have each degree."""
    beta: float | None
    min_degree: int
    misfit: float | None = None
    """How far the user's own graph is from the power law that was fitted to it."""
    own: Graph | None = None

    @classmethod
    def generated(cls, beta: float, users: int, min_degree: int) -> Self:
        if min_degree >= users:
            raise InputError(f"among {users:,} users nobody can have {min_degree:,} friends")
        _refuse_if_too_large(users, users * min_degree)
        counts = scale_free.counts_for(users, beta, min_degree)
        _refuse_if_too_large(users, int(counts @ np.arange(len(counts))))
        return cls(Ids(users), counts, beta, min_degree)

    @classmethod
    def read(cls, source: Any, columns: dict[str, str | int] | None) -> Self:
        from tipoff.inputs import read_graph

        content = read_graph(source, columns)
        users = Ids.of(content.users)
        graph = Graph.of(len(users), *users.numbers(content.users)[content.ends].T)
        counts = np.bincount(graph.degrees)
        fit = power_law.fit(counts)
        if fit is None:
            return cls(users, counts, None, max(1, len(counts) - 1), own=graph)
        return cls(users, counts, fit.beta, fit.min_degree, fit.distance, graph)

    def graph(self, seed: int) -> Graph:
        return self.own or scale_free.wire(self.counts, seed)

    def failing(self, graph: Graph, seed: int, hubs_first: bool) -> Ints:
        """All users, in the order in which they fail."""
        order = self.users.shuffled(seed, "fail")
        return order[np.argsort(-graph.degrees[order], kind="stable")] if hubs_first else order

    @property
    def work(self) -> int:
        """Users and link ends."""
        return int(self.counts @ np.arange(1, len(self.counts) + 1))


def _refuse_if_too_large(users: int, ends: int) -> None:
    require(_BYTES_PER_USER * users + _BYTES_PER_LINK_END * ends, f"{users:,} users and their edges")
