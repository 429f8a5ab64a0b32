"""The charts of a run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tipoff.arrays import Ints
from tipoff.report.axes import Floats
from tipoff.report.canvas import BLUE, GREEN, MUTED, ORANGE, PINK, RED, SKY
from tipoff.report.chart import Chart
from tipoff.result import Result

_COLOURS = {
    "messages": BLUE,
    "spam": PINK,
    "samples": ORANGE,
    "explored": ORANGE,
    "suggested": BLUE,
    "undeliverable": RED,
    "control": SKY,
}
_DIRECTIONS = (("sent", "messages", BLUE), ("received", "received", ORANGE))
_MOST_POINTS = 150
_MOST_MARKS = 30


def has_tips(result: Result) -> bool:
    """Whether users passed items on. Without tastes, a run is only the planner's game."""
    return "tastes" in result.summary["scenario"]


def is_search(result: Result) -> bool:
    return bool(result.summary["scenario"]["workload"]["kind"] == "search")


def so_far(result: Result, name: str) -> tuple[Ints, Ints]:
    return np.arange(len(result.by_tick[name])), result.by_tick[name].cumsum()


def progress(result: Result) -> Chart:
    search = is_search(result)
    chart = _timeline(result, "satisfied users" if search else "liked items delivered")
    chart.line(*so_far(result, "satisfied" if search else "delivered"), colour=GREEN, steps=True)
    if search:
        chart.level(len(result.user_ids), "all users")
    elif wanted := int(result.by_user["wanted"].sum()):
        chart.level(
            wanted, "all that users would like" + (", the dead too" if result.by_user["dead"].any() else "")
        )
    return chart


def totals(result: Result) -> Chart:
    chart = _timeline(result, "count so far")
    for name in ("samples", "messages", "spam"):
        chart.line(*so_far(result, name), name, colour=_COLOURS[name])
    return chart


def rates(result: Result, what: str, names: Sequence[str]) -> Chart:
    """The first count, and those of the others that are not zero. A long run is averaged over windows."""
    ticks = result.summary["ticks"]
    window = max(1, -(-ticks // _MOST_POINTS))
    starts = np.arange(0, ticks, window)
    lengths = np.diff(starts, append=ticks)
    chart = _timeline(result, f"{what} per tick" + (f" (mean of {window:,})" if window > 1 else ""))
    for name in names:
        if name == names[0] or result.by_tick[name].any():
            means = np.add.reduceat(result.by_tick[name], starts) / lengths
            chart.line(starts + (lengths - 1) / 2, means, name, colour=_COLOURS[name])
    return chart


def peers_up(result: Result) -> Chart:
    ticks, start, until = result.summary["ticks"], result.outages["start"], result.outages["until"]
    went, returned = (np.bincount(at[(at >= 0) & (at < ticks)], minlength=ticks) for at in (start, until))
    chart = _timeline(result, "peers up")
    chart.line(np.arange(ticks), len(result.user_ids) - (went - returned).cumsum(), colour=MUTED, steps=True)
    return chart


def load(result: Result) -> Chart:
    chart = Chart("degree", "messages per peer", x_log=True, y_log=True)
    degrees = result.by_user["degree"]
    for label, name, colour in _DIRECTIONS:
        chart.scatter(degrees, result.by_user[name], label, colour=colour)
        chart.line(*_mean_by_octave(degrees, result.by_user[name]), label, colour=colour)
    return chart


def degrees(result: Result) -> Chart:
    users = np.bincount(result.by_user["degree"])
    present = np.flatnonzero(users)
    chart = Chart("degree", "users with at least this degree", x_log=True, y_log=True)
    chart.scatter(present, users[::-1].cumsum()[::-1][present])
    return chart


def shares(result: Result) -> Chart:
    chart = Chart("busiest peers (% of all)", "% of messages", x_limits=(0, 100), y_limits=(0, 100))
    for label, name, colour in _DIRECTIONS:
        done = np.append(0, np.sort(result.by_user[name])[::-1].cumsum())
        chart.line(np.linspace(0, 100, len(done)), 100 * done / max(done[-1], 1), label, colour=colour)
    chart.line([0, 100], [0, 100], "even", colour=MUTED, dashed=True)
    return chart


def _mean_by_octave(degrees: Ints, values: Ints) -> tuple[Floats, Floats]:
    octaves = np.frexp(degrees)[1]
    sizes = np.bincount(octaves)
    x, y = (np.bincount(octaves, column)[sizes > 0] / sizes[sizes > 0] for column in (degrees, values))
    return x, y


def _timeline(result: Result, y_label: str) -> Chart:
    chart = Chart("tick", y_label)
    struck = [fault for fault in result.summary["faults"] if fault["tick"] is not None]
    for fault in struck[:_MOST_MARKS]:
        hit = len(fault["users"])
        label = f"{fault['kind']} ×{hit:,}" if 0 < hit < len(result.user_ids) else fault["kind"]
        chart.span(fault["tick"], max(fault["tick"], _end(fault, struck, result.summary["ticks"] - 1)), label)
    return chart


def _end(fault: dict[str, Any], struck: list[dict[str, Any]], last: int) -> int:
    """The tick at which a fault stopped acting."""
    start: int = fault["tick"]
    ends = [last, *([start + fault["ticks"]] if fault["ticks"] else [])]
    if fault["kind"] == "partition":
        ends += [other["tick"] for other in struck if other["kind"] == "heal" and other["tick"] >= start]
    lasting = fault["ticks"] or fault["kind"] in ("partition", "drop", "delay", "churn")
    return min(ends) if lasting else start
