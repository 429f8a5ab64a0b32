"""A whole percolation curve, against 50 points of it by scipy's connected components."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from benchmarks import table
from tipoff.percolation.curve import percolate
from tipoff.percolation.subject import Subject

T = TypeVar("T")
POINTS = 50


def _best(work: Callable[[], T], tries: int) -> tuple[float, T]:
    seconds = []
    for _ in range(tries):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def _row(beta: float, users: int) -> list[str]:
    subject = Subject.generated(beta, users, 1)
    graph = subject.graph(1)
    failing = subject.failing(graph, 1, False)
    one, other = graph.ends()
    # Each edge once is all that scipy needs for an undirected graph.
    links = csr_array((np.ones(len(one)), (one, other)), shape=(users, users))
    counts = [users - users * point // POINTS for point in range(POINTS)]

    def by_scipy() -> list[int]:
        kept = (np.sort(failing[users - count :]) for count in counts)
        return [np.bincount(connected_components(links[k][:, k], directed=False)[1]).max() for k in kept]

    ours, curve = _best(lambda: percolate(graph, failing, compiled=True), 5)
    theirs, giants = _best(by_scipy, 2)
    assert curve.giant[counts].tolist() == giants
    sizes = [f"{users:,}", f"{beta}", f"{graph.edges:,}"]
    return [*sizes, f"{ours * 1000:,.1f} ms", f"{theirs * 1000:,.0f} ms", f"{theirs / ours:.0f}x"]


def measure() -> str:
    header = ["Users", "β", "Edges", "tipoff, every point", f"scipy, {POINTS} points", "Ratio"]
    return table(header, [_row(2.5, 10**5), _row(2.5, 10**6), _row(2.1, 10**6)])
