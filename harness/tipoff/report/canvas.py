"""What every figure shares: colours, text, the legend and the SVG around it.

Colours are plain attributes, which every SVG tool reads. A dark page swaps them with `dark_css`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from markupsafe import Markup

from tipoff.report.markup import shortened, tag

PAPER, INK, MUTED, GRID, FAINT = "#ffffff", "#1c2128", "#59636e", "#e6e9ed", "#aab2bc"
# After Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, "#7a5cc0", "#8a6d3b", MUTED)
_DARK = {
    PAPER: "#171b21",
    INK: "#e6e9ed",
    MUTED: "#9da7b3",
    GRID: "#2a303a",
    FAINT: "#5b6572",
    BLUE: "#3d9be9",
    GREEN: "#22b98c",
    RED: "#f47a35",
}
_FONT_SIZE = 12


def dark_css() -> str:
    rules = "".join(
        f'svg [{paint}="{light}"]{{{paint}:{dark}}}'
        for light, dark in _DARK.items()
        for paint in ("fill", "stroke")
    )
    return f"@media screen and (prefers-color-scheme:dark){{{rules}}}"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK, **more: object) -> Markup:
    return tag("text", words, x=x, y=y, text_anchor=anchor, fill=fill, **more)


def text_width(words: str) -> float:
    """An estimate, since the reader's machine chooses the font. It allows for a wide one, DejaVu Sans."""
    return _FONT_SIZE * sum(
        0.33 if c in " ,.:;'-fijlrt()" else 0.8 if c.isupper() or c in "mw=+%×" else 0.62 for c in words
    )


class Notes:
    """Small labels inside a box. Each takes the first place where it covers no other, or is left out."""

    def __init__(self, left: float, top: float, right: float, bottom: float) -> None:
        self._box = left, top, right, bottom
        self._taken: list[tuple[float, float, float]] = []

    def place(self, label: str, places: Iterable[tuple[float, float, int]], fill: str = INK) -> Markup:
        """Each place is x, y and the side to which the text runs: 1 for right, -1 for left."""
        words = shortened(label, 40)
        left, top, right, bottom = self._box
        for x, y, side in places if words else ():
            start, end = sorted((x, x + side * text_width(words) * 11 / _FONT_SIZE))
            free = all(abs(y - row) >= 12 or end + 3 < a or b + 3 < start for a, b, row in self._taken)
            if free and left <= start and end <= right and top + 9 <= y <= bottom:
                self._taken.append((start, end, y))
                anchor = "start" if side > 0 else "end"
                # The halo is a copy of the text, since not every SVG tool knows paint-order.
                halo = text(x, y, words, anchor, PAPER, stroke=PAPER, stroke_width=3, aria_hidden="true")
                group = {"font_size": 11, "stroke_linejoin": "round", "pointer_events": "none"}
                return tag("g", halo, text(x, y, words, anchor, fill), **group)
        return Markup()

    def beside(self, x: float, y: float, gap: float, label: str) -> Markup:
        return self.place(label, [(x + side * gap, y + dy, side) for dy in (4, -7, 15) for side in (1, -1)])


def legend(swatches: Mapping[str, Markup], left: float, right: float) -> tuple[Markup, float]:
    """Rows of labelled swatches, each drawn around the origin, and the height that they take."""
    entries, x, y = [], left, 12.0
    for label, swatch in swatches.items():
        words = shortened(label, 60)
        width = 24 + text_width(words)
        if x > left and x + width > right:
            x, y = left, y + 17
        entries.append(tag("g", swatch, text(14, 4, words), transform=f"translate({x + 9:.1f} {y})"))
        x += width + 14
    return tag("g", *entries), y + 8 if entries else 0


class Figure(ABC):
    """Anything that a page can show and save as SVG."""

    width: int

    @abstractmethod
    def draw(self) -> tuple[list[Markup], float]:
        """The elements, and the height that they fill."""

    def svg(self, title: str = "") -> Markup:
        """The figure as an element for a page, which is also a whole SVG file."""
        elements, height = self.draw()
        return tag(
            "svg",
            tag("rect", width="100%", height="100%", fill=PAPER),
            *elements,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width} {height:.0f}",
            width=self.width,
            height=round(height),
            font_family="Helvetica, Arial, sans-serif",
            font_size=_FONT_SIZE,
            role="img",
            aria_label=title or None,
        )

    def _repr_html_(self) -> str:
        return str(self.svg())
