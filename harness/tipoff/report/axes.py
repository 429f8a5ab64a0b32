"""Scales: from values to pixels, with round ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tipoff.report.markup import shortened

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    def share(self, values: Floats) -> Floats:
        """How far along the axis each value lies; NaN for those that it cannot show."""
        shown = np.where(_showable(values, self.log), values, np.nan)
        low, high = self.low, self.high
        if self.log:
            shown, low, high = np.log10(shown), math.log10(low), math.log10(high)
        return (shown - low) / (high - low)


def categories(names: Sequence[str]) -> Axis:
    every = math.ceil(len(names) / 30)
    ticks = {float(i): shortened(name, 24) for i, name in enumerate(names) if i % every == 0}
    return Axis(-0.5, len(names) - 0.5, ticks)


def fitted(values: Floats, log: bool, limits: tuple[float, float] | None, *, snug: bool) -> Axis:
    """An axis that holds `values`. A snug one ends just past them rather than at a round number."""
    values = np.array(limits, float) if limits else values[_showable(values, log)]
    low, high = (float(values.min()), float(values.max())) if values.size else (1.0, 1.0)
    if log:
        margin = 1 if limits else max((high / low) ** 0.04, 1.1)
        return _logarithmic(low / margin, high * margin)
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        low, high = (low - abs(low) / 2, high + abs(high) / 2) if low else (0, 1)
    step = _step(high - low)
    if not limits and np.all(values == np.round(values)) and high - low > 1:
        step = max(step, 1)
    if not limits and snug:
        margin = (high - low) * 0.025
        low, high = low - margin, high + margin
    elif not limits:
        low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    return Axis(low, high, _even_ticks(low, high, step))


def _showable(values: Floats, log: bool) -> NDArray[np.bool_]:
    return np.isfinite(values) & (values > 0 if log else True)


def _step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / 6))
    return next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 7)


def _even_ticks(low: float, high: float, step: float) -> dict[float, str]:
    places = [i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return {place: _label(place, max(abs(low), abs(high))) for place in places}


def _logarithmic(low: float, high: float) -> Axis:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    powers = range(first, last + 1, math.ceil((last - first + 1) / 10))
    for factors in ((1,), (1, 2, 5)):
        places = [f * 10.0**p for p in powers for f in factors if low <= f * 10.0**p <= high]
        if len(places) >= 3:
            return Axis(low, high, {place: _label(place, place) for place in places}, log=True)
    return Axis(low, high, _even_ticks(low, high, _step(high - low)), log=True)


def _label(value: float, scale: float) -> str:
    unit, suffix = next(((u, s) for u, s in ((1e9, "G"), (1e6, "M")) if u <= scale < 1e12), (1, ""))
    return f"{value / unit:,.10g}{suffix if value else ''}".replace("-", "−")
