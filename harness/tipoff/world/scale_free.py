"""The paper's graph (section 4): ⌊e^α / k^β⌋ nodes of each degree k, wired by the configuration model."""

import math

import numpy as np

from tipoff.arrays import Ints
from tipoff.world.networks import Graph
from tipoff_peer import draws


def degree_counts(alpha: float, beta: float, min_degree: int = 1) -> Ints:
    """How many nodes have each degree, from degree 0."""
    degrees = np.arange(min_degree, math.floor(math.exp(alpha / beta) + 1e-9) + 1)
    counts = np.floor(math.exp(alpha) / degrees.astype(float) ** beta + 1e-9).astype(np.int64)
    return np.concatenate([np.zeros(min_degree, np.int64), counts])


def alpha_for(users: int, beta: float, min_degree: int = 1) -> float:
    """The least α that gives at least this many nodes."""
    # At the upper end, either the lowest degree has enough nodes or there are that many degrees.
    low = 0.0
    high = 1e-6 + min(math.log(users) + beta * math.log(min_degree), beta * math.log(users + min_degree))
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (
            (low, middle) if degree_counts(middle, beta, min_degree).sum() >= users else (middle, high)
        )
    return high


def counts_for(users: int, beta: float, min_degree: int = 1) -> Ints:
    """`degree_counts` for exactly this many nodes. The few too many come off the lowest degrees."""
    counts = degree_counts(alpha_for(users, beta, min_degree), beta, min_degree)
    exact: Ints = np.diff((np.cumsum(counts) - (counts.sum() - users)).clip(min=0), prepend=0)
    return exact


def wire(counts: Ints, seed: int) -> Graph:
    """Pair the nodes' stubs at random. Nodes are numbered by falling degree."""
    degrees = np.repeat(np.arange(len(counts)), counts)[::-1].copy()
    degrees[0] += degrees.sum() % 2  # The largest hub notices an extra stub least.
    stubs = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    stubs = stubs[np.argsort(draws.draw(draws.stream_for(seed, "wire"), np.arange(len(stubs))))]
    return Graph.of(len(degrees), stubs[0::2], stubs[1::2])
