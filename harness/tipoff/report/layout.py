"""Where the users of a network go in a drawing."""

import numpy as np
from numpy.typing import NDArray

from tipoff.arrays import Ints
from tipoff.report.axes import Floats

_ROUNDS = 60
_PIVOTS = 24
_MOST_STRETCH = 1.7


def positions(count: int, edges: Ints, aspect: float) -> Floats:
    """Points in the unit square, whose distances follow those in the graph (stress majorisation).

    Each component is laid out alone, and they are then shelved in a box `aspect` times as wide as high.
    """
    apart = count + 1
    hops = np.full((count, count), apart, np.int16)
    hops[edges[:, 0], edges[:, 1]] = hops[edges[:, 1], edges[:, 0]] = 1
    np.fill_diagonal(hops, 0)
    for via in range(count):
        np.minimum(hops, hops[:, via, None] + hops[via], out=hops)
    first = (hops < apart).argmax(axis=1) if count else np.zeros(0, int)
    components = sorted((np.flatnonzero(first == f) for f in np.unique(first)), key=len, reverse=True)
    points = np.zeros((count, 2))
    sides = [len(members) ** 0.65 + 0.4 for members in components]
    corners = min(
        (_shelved(sides, stretch) for stretch in (1, 1.2, 1.5, 2, 3)), key=lambda c: _size(c, aspect)
    )
    for members, (x, y, side) in zip(components, corners, strict=True):
        inside = _relaxed(hops[np.ix_(members, members)].astype(np.float32))
        points[members] = (x + 0.7, y + 0.7) + _unit(_evened(inside)) * (side - 1.4)
    # Filling the box uses the room, but round clusters should not turn into flat ovals.
    extent = np.ptp(points, axis=0) if count else np.zeros(2)
    fill = (extent + 1) / (aspect, 1)
    return np.asarray(0.5 + (_unit(points) - 0.5) * np.minimum(1, _MOST_STRETCH * fill / fill.max()))


def _shelved(sides: list[float], stretch: float) -> list[tuple[float, float, float]]:
    """Squares, largest first, in columns."""
    height = max([(sum(side**2 for side in sides) / stretch) ** 0.5, *sides])
    corners, x, y, width = [], 0.0, 0.0, 0.0
    for side in sides:
        if y + side > height + 1e-6:
            x, y, width = x + width, 0.0, 0.0
        corners.append((x, y, side))
        y, width = y + side, max(width, side)
    return corners


def _size(corners: list[tuple[float, float, float]], aspect: float) -> float:
    return max((max((x + side) / aspect, y + side) for x, y, side in corners), default=0)


def _unit(points: Floats) -> Floats:
    if not len(points):
        return points
    low, high = points.min(axis=0), points.max(axis=0)
    return np.asarray(0.5 + (points - (low + high) / 2) / np.maximum(high - low, 1e-6))


def _evened(points: Floats) -> Floats:
    """Push a crowded core outwards, part of the way to an evenly filled disc."""
    if len(points) < 60:
        return points
    offsets = points - np.median(points, axis=0)
    radii = np.hypot(*offsets.T) + 1e-9
    even = radii.max() * np.sqrt((radii.argsort().argsort() + 1) / len(points))
    return np.asarray(offsets * (0.35 + 0.65 * even / radii)[:, None])


def _relaxed(hops: NDArray[np.float32]) -> Floats:
    count = len(hops)
    if count <= 2:
        return np.arange(2.0 * count).reshape(count, 2) // 2
    # Classical scaling on a few pivots gives the start; noise parts users who have the same friends.
    # The products go through einsum, since on a busy machine BLAS waits longer for its threads than it works.
    squares = hops[:, :: -(-count // _PIVOTS)] ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    axes = np.linalg.eigh(np.einsum("ia,ib->ab", centred, centred)).eigenvectors[:, -2:]
    start = np.einsum("ia,ab->ib", centred, axes)
    start /= np.linalg.norm(start, axis=0) + 1e-3
    noise = np.random.default_rng(0).normal(0, 0.1, (count, 2))
    points = (start * hops.mean() * (count / 3) ** 0.5 + noise).astype(np.float32)
    pull = np.divide(1, hops, where=hops > 0, out=np.zeros_like(hops))
    weights = pull**2
    total = weights.sum(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        x, y = sides = np.ascontiguousarray(points.T)
        push = pull / np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + np.float32(1e-6))
        points = (np.einsum("ij,kj->ik", weights - push, sides) + points * push.sum(axis=1)[:, None]) / total
    return np.asarray(points, float)
