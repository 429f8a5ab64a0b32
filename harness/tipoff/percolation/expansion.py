"""Section 6: how far a tip spills beyond its group (γ), and the spectral gap that is said to bound that."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from tipoff.arrays import Ints
from tipoff.world import Graph

_MOST_WORK, _FEWEST_STEPS, _MOST_STEPS = 8 * 10**8, 60, 5000
_CHECK_EVERY = 20
_TOLERANCE = 0.01


class Gap(NamedTuple):
    value: float
    """1 − λ₂ of the random walk."""
    settled: bool
    """If not, the true gap is smaller."""
    users: int
    """In the largest component, which is where the walk is."""


def spill(graph: Graph, members: Ints) -> float:
    """γ: the outsiders who hear from the members' largest component, for each member in it."""
    links = _links(graph)
    reached = np.sort(members)
    reached = reached[_largest_component(links[reached][:, reached])]
    told = np.zeros(len(graph.degrees), bool)
    told[links[reached].indices] = True
    told[reached] = False
    return int(told.sum()) / len(reached)


def spectral_gap(graph: Graph) -> Gap | None:
    """None if there is no edge to walk on."""
    if not graph.edges:
        return None
    links = _links(graph)
    inside = _largest_component(links)
    walk = links[inside][:, inside]
    # D^-½ A D^-½ has the walk's eigenvalues, and is symmetric. The largest, 1, belongs to √degree.
    degrees = np.diff(walk.indptr)
    root = np.sqrt(degrees)
    walk.data = 1 / (np.repeat(root, degrees) * root[walk.indices])
    second, settled = _largest_eigenvalue(walk, root / np.linalg.norm(root))
    return Gap(1 - second, settled, len(inside))


def _largest_eigenvalue(matrix: Any, apart_from: Any) -> tuple[float, bool]:
    """Lanczos, keeping two vectors. Unlike ARPACK it has an answer, a lower bound, whenever it is stopped.

    That matters: on a long chain the top eigenvalues are too close to tell apart in any bearable time.
    """
    steps = min(max(_MOST_WORK // matrix.nnz, _FEWEST_STEPS), _MOST_STEPS)
    vector = np.random.default_rng(0).standard_normal(len(apart_from))
    vector -= _dot(apart_from, vector) * apart_from
    vector /= np.sqrt(_dot(vector, vector))
    previous, scratch = np.zeros((2, len(vector)))
    diagonal: list[float] = []
    beside = [0.0]
    while True:
        ahead = matrix @ vector
        diagonal.append(_dot(ahead, vector))
        ahead -= np.multiply(vector, diagonal[-1], out=scratch)
        ahead -= np.multiply(previous, beside[-1], out=scratch)
        ahead -= np.multiply(apart_from, _dot(apart_from, ahead), out=scratch)
        beside.append(_dot(ahead, ahead) ** 0.5)
        step, exhausted = len(diagonal), beside[-1] < 1e-10
        if exhausted or step % _CHECK_EVERY == 0:
            (value,), ritz = eigh_tridiagonal(
                diagonal, beside[1:-1], select="i", select_range=(step - 1,) * 2
            )
            settled = exhausted or beside[-1] * abs(ritz[-1, 0]) < _TOLERANCE * (1 - value)
            if settled or step >= steps:
                return float(value), bool(settled)
        ahead /= beside[-1]
        previous, vector = vector, ahead


def _dot(one: Any, other: Any) -> float:
    """Not by BLAS, whose threads spin between the calls and whose sum depends on how many there are."""
    return float(np.einsum("i,i", one, other))


def _links(graph: Graph) -> Any:
    rows = graph.neighbours
    starts = rows.starts.astype(np.int32) if len(rows.values) < 2**31 else rows.starts
    return csr_array((np.ones(len(rows.values), bool), rows.values, starts), shape=(len(rows),) * 2)


def _largest_component(links: Any) -> Ints:
    # Every edge is there in both directions, and saying "directed" spares scipy a transpose.
    _, labels = connected_components(links, connection="strong")
    return np.flatnonzero(labels == np.bincount(labels).argmax())
