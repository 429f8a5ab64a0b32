"""A chart: series and notes on two axes."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from tipoff.report import axes
from tipoff.report.axes import Floats
from tipoff.report.canvas import COLOURS, INK, MUTED, RED, Figure, legend
from tipoff.report.frame import Frame
from tipoff.report.marks import Band, Bars, Dots, Intervals, Line, Series


@dataclass
class Chart(Figure):
    """Series with the same label share a colour and one entry in the legend; `colour` overrides it.

    Strings as x values make an axis of categories. Values that an axis cannot show (None, NaN, infinity,
    and zero or less on a log axis) leave a gap. A linear y axis includes zero unless `y_zero` is false.
    """

    x_label: str = ""
    y_label: str = ""
    _: KW_ONLY
    x_log: bool = False
    y_log: bool = False
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    y_zero: bool = True
    width: int = 520
    height: int = 300

    def __post_init__(self) -> None:
        self._series: list[Series] = []
        self._colours: dict[str, str] = {}
        self._categories: dict[str, int] = {}
        self._notes: list[Callable[[Frame], Markup]] = []
        self._noted_x: list[float] = []
        self._noted_y: list[float] = []

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: str = "",
        *,
        colour: str | None = None,
        dashed: bool = False,
        steps: bool = False,
        markers: bool = False,
    ) -> None:
        self._add(Line(dashed, steps), label, colour, x, y)
        if markers or np.size(x) == 1:
            self._add(Dots(), label, colour, x, y)

    def scatter(self, x: ArrayLike, y: ArrayLike, label: str = "", *, colour: str | None = None) -> None:
        self._add(Dots(3.5) if np.size(x) < 40 else Dots(2.5, 0.6), label, colour, x, y)

    def bars(self, x: ArrayLike, y: ArrayLike, label: str = "", *, colour: str | None = None) -> None:
        """Several series of bars stand side by side."""
        self._add(Bars(), label, colour, x, y)

    def band(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", *, colour: str | None = None
    ) -> None:
        self._add(Band(), label, colour, x, low, high)

    def intervals(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", *, colour: str | None = None
    ) -> None:
        """Error bars. With the label of a series of bars, they stand on those bars."""
        self._add(Intervals(), label, colour, x, low, high)

    def mark(self, x: float, label: str = "", *, colour: str = MUTED) -> None:
        """A vertical rule."""
        self.span(x, x, label, colour=colour)

    def span(self, start: float, end: float, label: str = "", *, colour: str = RED) -> None:
        """A shaded stretch of the x axis."""
        self._noted_x += [start, end]
        self._notes.append(lambda frame: frame.span(start, end, label, colour))

    def level(self, y: float, label: str = "", *, colour: str = MUTED) -> None:
        """A horizontal rule."""
        self._noted_y.append(y)
        self._notes.append(lambda frame: frame.level(y, label, colour))

    def point(self, x: float, y: float, label: str, *, colour: str = INK) -> None:
        """One point with its name beside it."""
        self._noted_x.append(x)
        self._noted_y.append(y)
        self._notes.append(lambda frame: frame.point(x, y, label, colour))

    def _add(
        self,
        shape: Dots | Line | Band | Intervals | Bars,
        label: str,
        colour: str | None,
        x: ArrayLike,
        *ys: ArrayLike,
    ) -> None:
        places = np.asarray(x)
        if any(isinstance(place, str) for place in places[:1]):
            places = np.array([self._categories.setdefault(str(p), len(self._categories)) for p in places])
        values = [np.asarray(y, float) for y in ys]
        if any(y.shape != places.shape for y in values):
            raise ValueError(f"the series {label!r} needs one y for each of its {len(places)} x values")
        usual = self._colours.setdefault(label, colour or COLOURS[len(self._colours) % len(COLOURS)])
        self._series.append(Series(shape, label, colour or usual, places.astype(float), values))

    def draw(self) -> tuple[list[Markup], float]:
        bars = [series for series in self._series if isinstance(series.shape, Bars)]
        gaps = np.diff(np.unique(np.concatenate([[], *(series.x for series in bars)])))
        room = 0.8 * (float(gaps.min()) if gaps.size else 1.0)
        xs = [*(s.x for s in self._series), *(s.x + side * room / 2 for s in bars for side in (-1, 1))]
        ys = [y for series in self._series for y in series.ys]
        x_axis = (
            axes.categories(list(self._categories))
            if self._categories
            else axes.fitted(np.concatenate([self._noted_x, *xs]), self.x_log, self.x_limits, snug=True)
        )
        zero = [0.0] if self.y_zero or bars else []
        y_axis = axes.fitted(
            np.concatenate([zero, self._noted_y, *ys]), self.y_log, self.y_limits, snug=False
        )

        swatches: dict[str, Markup] = {}
        for s in self._series:
            if s.label and not (s.label in swatches and isinstance(s.shape, Intervals)):
                swatches[s.label] = swatches.get(s.label, Markup()) + s.shape.swatch(s.colour)
        key, top = legend(swatches, 46, self.width - 4)
        frame = Frame(x_axis, y_axis, self.width, self.height, top)

        layered = sorted(self._series, key=lambda series: not isinstance(series.shape, Band | Bars))
        drawn = [_placed(series, frame, bars, room) for series in layered]
        notes = [draw(frame) for draw in self._notes]
        return [key, frame.axes(self.x_label, self.y_label), frame.clipped(*drawn), *notes], frame.height


def _placed(series: Series, frame: Frame, bars: list[Series], room: float) -> Markup:
    shape, x, colour = series.shape, series.x, series.colour
    ys: list[Floats] = [frame.y(y) for y in series.ys]
    if isinstance(shape, Bars | Intervals):
        for slot, bar in enumerate(bars):
            if bar is series or (isinstance(shape, Intervals) and bar.label == series.label):
                x = x + room * ((slot + 0.5) / len(bars) - 0.5)
                colour = colour if bar is series else INK
    if isinstance(shape, Bars):
        half = 0.47 * room / len(bars)
        base = np.nan_to_num(frame.y(np.zeros(len(x))), nan=frame.bottom)
        return shape.draw(colour, frame.x(x - half), frame.x(x + half), base, *ys)
    return shape.draw(colour, frame.x(x), *ys)
