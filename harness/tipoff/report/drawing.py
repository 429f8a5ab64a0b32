"""A network as a figure."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from tipoff.arrays import Ints
from tipoff.report import layout
from tipoff.report.axes import Floats
from tipoff.report.canvas import BLUE, COLOURS, FAINT, MUTED, PAPER, Figure, Notes, legend, text
from tipoff.report.excerpt import MOST_USERS, Excerpt
from tipoff.report.markup import shortened, tag

if TYPE_CHECKING:
    from tipoff.world import Ids

MOST_EDGES = 4000
MOST_NAMED = 40


class Drawing(Figure):
    """Users and their friendships. A dot grows with its user's degree.

    `edges` are pairs of rows of `ids`. `highlight` maps a label to the rows that take its colour; a later
    label wins, and the colour `PAPER` makes a hollow dot. `rest` labels everyone else, and `trace` is pairs
    of rows to join in colour. Of a large network the drawing shows, and says that it shows, a part: some
    rows of each highlight, the hubs, and friends of those. To choose the part, pass an `Excerpt` as `edges`.
    """

    def __init__(
        self,
        ids: "Sequence[str] | Ids",
        edges: ArrayLike | Excerpt,
        highlight: Mapping[str, ArrayLike] | None = None,
        *,
        rest: str = "",
        colours: Sequence[str] = COLOURS,
        trace: ArrayLike = (),
        width: int = 520,
        height: int = 400,
    ) -> None:
        self.width, self._height = width, height
        marked = {label: np.asarray(rows, np.int64) for label, rows in (highlight or {}).items()}
        if not isinstance(edges, Excerpt):
            keep = [rows[: MOST_USERS // 2 // len(marked)] for rows in marked.values()]
            edges = Excerpt.of_edges(len(ids), _pairs(edges), np.concatenate([np.zeros(0, int), *keep]))
        self._part, self._ids, trace = edges, ids, _pairs(trace)
        self._trace = np.searchsorted(edges.rows, trace[np.isin(trace, edges.rows).all(axis=1)])
        self._keys = {label: colours[i % len(colours)] for i, label in enumerate(marked)}
        self._fills = np.full(len(edges.rows), FAINT, object)
        for label, rows in marked.items():
            self._fills[np.isin(edges.rows, rows)] = self._keys[label]
        if rest:
            self._keys[rest] = FAINT

    def draw(self) -> tuple[list[Markup], float]:
        part, count = self._part, len(self._part.rows)
        key, top = legend({label: _dot(fill, r=4.5) for label, fill in self._keys.items()}, 4, self.width - 4)
        margin = 16 if count > MOST_NAMED else 36
        box = np.array([self.width, self._height]) - 2 * margin
        points = (margin, top + margin) + layout.positions(count, part.edges, box[0] / box[1]) * box
        smallest = np.clip(0.075 * (box.prod() / max(count, 1)) ** 0.5, 2.2, 6)
        # Where everybody has many friends, nobody is a hub, and the dots stay small.
        hub = part.degrees.max(initial=40 + 8 * int(np.median(part.degrees) if count else 0))
        radii = smallest + (7 if count < 300 else 5) * np.sqrt(part.degrees / hub)

        edges = part.edges[np.random.default_rng(0).permutation(len(part.edges))[:MOST_EDGES]]
        opacity = float(np.clip(14 / max(len(edges), 1) ** 0.5, 0.25, 0.8))
        names = [str(self._ids[row]) for row in part.rows.tolist()]
        dots = (
            _dot(fill, tag("title", f"{shortened(name, 80)} (degree {degree:,})"), cx=x, cy=y, r=radius)
            for name, degree, (x, y), radius, fill in zip(
                names, part.degrees.tolist(), points.tolist(), radii.tolist(), self._fills, strict=True
            )
        )
        elements = [
            key,
            _lines(points[edges], stroke=FAINT, stroke_width=0.7, stroke_opacity=opacity),
            _lines(points[self._trace], stroke=BLUE, stroke_width=1.1, stroke_opacity=0.55, class_="earlier"),
            tag("path", d="", stroke=BLUE, stroke_width=2.2, class_="latest"),
            tag("g", *dots, class_="users"),
        ]
        if count <= MOST_NAMED:
            notes = Notes(0, top, self.width, top + self._height)
            for i in np.argsort(-part.degrees, kind="stable"):
                elements.append(
                    notes.beside(points[i, 0], points[i, 1], radii[i] + 2, shortened(names[i], 20))
                )
        if count == len(self._ids) and len(edges) == part.all_edges:
            return elements, top + self._height
        shown = f"{count:,} of {len(self._ids):,} users and {len(edges):,} of {part.all_edges:,} edges"
        bottom = top + self._height + 12
        return [*elements, text(self.width - 4, bottom - 5, shown, "end", MUTED, font_size=11)], bottom


def outline(fill: str) -> str:
    return MUTED if fill == PAPER else PAPER


def _dot(fill: str, *children: Markup, **place: float) -> Markup:
    return tag("circle", *children, **place, fill=fill, stroke=outline(fill))


def _lines(ends: Floats, **style: object) -> Markup:
    path = "".join("M{} {}L{} {}".format(*line) for line in ends.reshape(-1, 4).round(1).tolist())
    return tag("path", d=path, fill="none", **style)


def _pairs(pairs: ArrayLike) -> Ints:
    return np.asarray(pairs, np.int64).reshape(-1, 2)
