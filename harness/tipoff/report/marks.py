"""How each kind of series is drawn, given its values in pixels."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from tipoff.arrays import distinct, pair
from tipoff.report.axes import Floats
from tipoff.report.markup import tag

_FAR = 10_000
"""In pixels: past the edge of any chart."""


def _path(pattern: str, *columns: Floats) -> str:
    rows = np.column_stack(columns)
    return "".join(pattern.format(*row) for row in rows[np.isfinite(rows).all(axis=1)].round(1).tolist())


def _outline(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A long series cut to the first, last, lowest and highest point of each pixel: it looks the same."""
    if len(x) < 2000 or not np.all(np.diff(x) >= 0):
        return x, y
    starts = np.flatnonzero(np.diff(np.floor(x), prepend=-np.inf))
    ends = np.append(starts[1:], len(x))
    kept = np.unique(
        [(a, a + y[a:b].argmin(), a + y[a:b].argmax(), b - 1) for a, b in zip(starts, ends, strict=True)]
    )
    return x[kept], y[kept]


@dataclass(frozen=True)
class Dots:
    radius: float = 3
    opacity: float | None = None

    def draw(self, colour: str, x: Floats, y: Floats) -> Markup:
        # One dot for all that would cover each other, so that a million points cost what the picture holds.
        grain = 0.5 if len(x) < 2000 else self.radius
        shown = (x >= 0) & (x < _FAR) & (y >= 0) & (y < _FAR)
        cells = distinct(pair(*(np.round(side[shown] / grain).astype(np.int32) for side in (x, y))))
        places = zip(((cells >> 32) * grain).tolist(), (cells.astype(np.int32) * grain).tolist(), strict=True)
        dots = (tag("circle", cx=cx, cy=cy, r=self.radius) for cx, cy in places)
        return tag("g", *dots, fill=colour, fill_opacity=self.opacity)

    def swatch(self, colour: str) -> Markup:
        return tag("circle", r=3.5, fill=colour)


@dataclass(frozen=True)
class Line:
    dashed: bool = False
    steps: bool = False

    def draw(self, colour: str, x: Floats, y: Floats) -> Markup:
        x, y = _outline(x, y)
        # A missing value breaks the line rather than being bridged.
        pieces = np.split(np.arange(len(x)), np.flatnonzero(~np.isfinite(x + y)))
        runs = [run for piece in pieces if len(run := piece[np.isfinite(x[piece] + y[piece])])]
        move = "H{}V{}" if self.steps else "L{} {}"
        return tag(
            "path",
            d="".join(_path("M{} {}", x[r[:1]], y[r[:1]]) + _path(move, x[r], y[r]) for r in runs),
            fill="none",
            stroke=colour,
            stroke_width=1.4 if self.dashed else 1.9,
            stroke_dasharray="5 4" if self.dashed else None,
            stroke_linejoin="round",
            stroke_linecap=None if self.dashed else "round",
        )

    def swatch(self, colour: str) -> Markup:
        return self.draw(colour, np.array([-8.0, 8.0]), np.zeros(2))


class Band:
    def draw(self, colour: str, x: Floats, low: Floats, high: Floats) -> Markup:
        known = np.isfinite(x + low + high)
        outline = _path("L{} {}", *_outline(x[known], low[known]))
        outline += _path("L{} {}", *(side[::-1] for side in _outline(x[known], high[known])))
        return tag("path", d=outline and f"M{outline[1:]}z", fill=colour, fill_opacity=0.18)

    def swatch(self, colour: str) -> Markup:
        return self.draw(colour, np.array([-8.0, 8.0]), np.full(2, 5.0), np.full(2, -5.0))


class Intervals:
    def draw(self, colour: str, x: Floats, low: Floats, high: Floats) -> Markup:
        whiskers = _path("M{0} {1}V{2}m-3 0h6M{0} {1}m-3 0h6", x, low, high)
        return tag("path", d=whiskers, fill="none", stroke=colour, stroke_width=1.2)

    def swatch(self, colour: str) -> Markup:
        return self.draw(colour, np.zeros(1), np.full(1, 5.0), np.full(1, -5.0))


class Bars:
    def draw(self, colour: str, left: Floats, right: Floats, base: Floats, top: Floats) -> Markup:
        return tag("path", d=_path("M{0} {2}V{3}H{1}V{2}z", left, right, base, top), fill=colour)

    def swatch(self, colour: str) -> Markup:
        return tag("rect", x=-5, y=-5, width=10, height=10, fill=colour)


@dataclass
class Series:
    shape: Dots | Line | Band | Intervals | Bars
    label: str
    colour: str
    x: Floats
    ys: list[Floats]
