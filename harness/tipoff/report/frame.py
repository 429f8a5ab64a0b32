"""The plotting area of a chart: its axes, and notes placed so that they don't cover each other."""

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from tipoff.report.axes import Axis, Floats
from tipoff.report.canvas import GRID, MUTED, Notes, text, text_width
from tipoff.report.markup import tag


class Frame:
    def __init__(self, x_axis: Axis, y_axis: Axis, width: int, height: int, top: float) -> None:
        self._x, self._y = x_axis, y_axis
        self.left = max(46.0, 30 + max(map(text_width, y_axis.ticks.values()), default=0))
        self.right = width - 16.0
        self.top = top + 10
        self.bottom = max(height - 42.0, self.top + height / 2)
        widest = max(map(text_width, x_axis.ticks.values()), default=0)
        self._slanted = (widest + 6) * len(x_axis.ticks) > self.right - self.left
        self.height = self.bottom + 42 + (0.55 * widest if self._slanted else 0)
        self._notes = Notes(self.left, self.top - 8, self.right, self.bottom)

    def x(self, values: ArrayLike) -> Floats:
        return self.left + self._x.share(np.asarray(values, float)) * (self.right - self.left)

    def y(self, values: ArrayLike) -> Floats:
        return self.bottom - self._y.share(np.asarray(values, float)) * (self.bottom - self.top)

    def axes(self, x_label: str, y_label: str) -> Markup:
        parts = []
        for value, words in self._y.ticks.items():
            y = float(self.y(value))
            parts.append(tag("path", d=f"M{self.left:.1f} {y:.1f}H{self.right}", stroke=GRID))
            parts.append(text(self.left - 6, y + 4, words, "end", MUTED))
        for value, words in self._x.ticks.items():
            x, y = float(self.x(value)), self.bottom + 17
            slant = f"rotate(-35 {x:.1f} {y:.1f})" if self._slanted else None
            parts.append(tag("path", d=f"M{x:.1f} {self.bottom}v4", stroke=MUTED))
            parts.append(text(x, y, words, "end" if slant else "middle", MUTED, transform=slant))
        return tag(
            "g",
            *parts,
            tag("path", d=f"M{self.left:.1f} {self.bottom}H{self.right}", stroke=MUTED),
            text((self.left + self.right) / 2, self.height - 6, x_label, "middle"),
            text(-(self.top + self.bottom) / 2, 13, y_label, "middle", transform="rotate(-90)"),
        )

    def clipped(self, *elements: Markup) -> Markup:
        """A nested viewport clips without an id, which two charts on one page could share."""
        x, y = round(self.left) - 4, round(self.top) - 4
        width, height = round(self.right) + 4 - x, round(self.bottom) + 4 - y
        return tag(
            "svg", *elements, x=x, y=y, width=width, height=height, viewBox=f"{x} {y} {width} {height}"
        )

    def span(self, start: float, end: float, label: str, colour: str) -> Markup:
        left, right = self.x([start, end]).tolist()
        if not (left <= self.right and right >= self.left):
            return Markup()
        left, right = max(left, self.left), min(right, self.right)
        rule = f"M{left:.1f} {self.top}V{self.bottom}"
        shade = tag("path", d=f"{rule}H{right:.1f}V{self.top}z", fill=colour, fill_opacity=0.1)
        places = [(left + side * 4, self.top + 11 + 13 * row, side) for row in range(6) for side in (1, -1)]
        return tag("g", shade, _rule(rule, colour), self._notes.place(label, places, colour))

    def level(self, value: float, label: str, colour: str) -> Markup:
        y = float(self.y(value))
        if not self.top - 1 <= y <= self.bottom + 1:
            return Markup()
        places = [(x, y + dy, side) for x, side in ((self.left + 4, 1), (self.right, -1)) for dy in (-5, 13)]
        rule = _rule(f"M{self.left:.1f} {y:.1f}H{self.right}", colour)
        return tag("g", rule, self._notes.place(label, places, colour))

    def point(self, x: float, y: float, label: str, colour: str) -> Markup:
        x, y = float(self.x(x)), float(self.y(y))
        if not (self.left - 1 <= x <= self.right + 1 and self.top - 1 <= y <= self.bottom + 1):
            return Markup()
        dot = tag("circle", tag("title", label), cx=x, cy=y, r=3.5, fill=colour)
        return tag("g", dot, self._notes.beside(x, y, 6, label))


def _rule(path: str, colour: str) -> Markup:
    return tag("path", d=path, stroke=colour, stroke_dasharray="3 3")
