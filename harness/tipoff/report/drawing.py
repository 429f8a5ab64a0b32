"""A network as a figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from tipoff.report import layout
from tipoff.report.canvas import COLOURS, FAINT, MUTED, PAPER, Figure, Notes, legend, text
from tipoff.report.markup import shortened, tag

MOST_USERS = 500
MOST_EDGES = 4000


class Drawing(Figure):
    """Users and their friendships, with the area of a dot growing with its degree.

    `edges` are pairs of rows of `ids`. `highlight` maps a label to the rows that take its colour; a later
    label wins. `rest` labels everyone else. Of a large network the drawing shows, and says that it shows,
    a part: some rows of each highlight (or those in `keep`), the hubs, and friends of those.
    """

    def __init__(
        self,
        ids: Sequence[str],
        edges: ArrayLike,
        highlight: Mapping[str, ArrayLike] | None = None,
        *,
        rest: str = "",
        colours: Sequence[str] = COLOURS,
        keep: ArrayLike | None = None,
        width: int = 520,
        height: int = 400,
    ) -> None:
        self.width, self._height, self._rest, self._users = width, height, rest, len(ids)
        self._highlight = {label: np.asarray(rows, np.int64) for label, rows in (highlight or {}).items()}
        self._colours = {label: colours[i % len(colours)] for i, label in enumerate(self._highlight)}
        pairs = np.asarray(edges, np.int64).reshape(-1, 2)
        self._all_edges = len(pairs)
        degrees = np.bincount(pairs.ravel(), minlength=len(ids))
        if keep is None:
            each = MOST_USERS // 2 // max(1, len(self._highlight))
            keep = np.concatenate([[], *(rows[:each] for rows in self._highlight.values())])
        self.rows = layout.neighbourhood(pairs, degrees, np.asarray(keep, np.int64), MOST_USERS)
        """The rows that are drawn, in the order of their dots."""
        self._ids = [str(ids[row]) for row in self.rows.tolist()]
        self._degrees = degrees[self.rows]
        drawn = np.zeros(len(ids), bool)
        drawn[self.rows] = True
        self._edges = np.searchsorted(self.rows, pairs[drawn[pairs[:, 0]] & drawn[pairs[:, 1]]])
        self._points = layout.positions(len(self.rows), self._edges, width / height)

    def draw(self) -> tuple[list[Markup], float]:
        fills = np.full(len(self.rows), FAINT, object)
        for label, rows in self._highlight.items():
            fills[np.isin(self.rows, rows)] = self._colours[label]
        keys = self._colours | ({self._rest: FAINT} if self._rest else {})
        key, top = legend({k: tag("circle", r=4.5, fill=fill) for k, fill in keys.items()}, 4, self.width - 4)

        count = len(self.rows)
        smallest = float(np.clip(0.075 * (self.width * self._height / max(count, 1)) ** 0.5, 2.2, 6))
        radii = smallest + 7 * np.sqrt(
            self._degrees / self._degrees.max(initial=40 + 6 * len(self._edges) // max(count, 1))
        )
        margin = 20 if count > 30 else 36
        points = (margin, top + margin) + self._points * (self.width - 2 * margin, self._height - 2 * margin)
        edges = self._edges[np.random.default_rng(0).permutation(len(self._edges))[:MOST_EDGES]]
        lines = tag(
            "path",
            d="".join(
                "M{} {}L{} {}".format(*ends) for ends in points[edges].reshape(-1, 4).round(1).tolist()
            ),
            fill="none",
            stroke=FAINT,
            stroke_width=0.8 if len(edges) < 600 else 0.5,
            stroke_opacity=float(np.clip(18 / max(len(edges), 1) ** 0.5, 0.3, 0.8)),
        )
        dots = [
            tag(
                "circle",
                tag("title", f"{shortened(name, 80)} (degree {degree:,})"),
                cx=x,
                cy=y,
                r=r,
                fill=fill,
            )
            for name, degree, (x, y), r, fill in zip(
                self._ids, self._degrees.tolist(), points.tolist(), radii.tolist(), fills, strict=True
            )
        ]
        notes = Notes(0, top, self.width, top + self._height)
        named = np.argsort(-self._degrees, kind="stable")[: count if count <= 40 else 0]
        names = [
            notes.beside(points[i, 0], points[i, 1], radii[i] + 2, shortened(self._ids[i], 20)) for i in named
        ]
        elements = [
            key,
            lines,
            tag("g", class_="tips"),
            tag("g", *dots, stroke=PAPER, class_="users"),
            *names,
        ]
        if count == self._users and len(edges) == len(self._edges):
            return elements, top + self._height
        part = f"{count:,} of {self._users:,} users and {len(edges):,} of {self._all_edges:,} edges"
        bottom = top + self._height + 12
        return [*elements, text(self.width - 4, bottom - 5, part, "end", MUTED, font_size=11)], bottom
