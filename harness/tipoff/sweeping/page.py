"""The page of a sweep, and the small tables that the terminal shows too."""

from collections import Counter
from numbers import Real
from typing import Any

import numpy as np
import tomli_w

from tipoff.report import Chart, Page, number
from tipoff.report.canvas import COLOURS, MUTED
from tipoff.report.page import Tone
from tipoff.sweeping.grid import Setting, cell, label
from tipoff.sweeping.tables import COSTS, SIZES, Record, Tables, columns

_TONES: dict[str, Tone] = {"valid": "good", "invalid": "bad", "unknown": "warn"}
_OUTCOMES = ("recall", "satisfied", "regret", "expected_regret", "incentive_compatible")
_MOST_HEADLINES = 12
_MOST_LINES = 8


def sweep_page(tables: Tables) -> Page:
    grid, verdict = tables.grid, tables.verdict
    title = f"Sweep of {', '.join(grid.keys)}" if grid.keys else "Repeats of one scenario"
    page = Page(title, outline(tables), verdict=verdict, tone=_TONES[verdict])
    _headlines(page, tables)
    for note in troubles(tables):
        page.text(note, tone="warn")
    numeric = [axis for axis, steps in enumerate(grid.axes) if _is_numeric(steps)]
    for axis in numeric or range(len(grid.axes))[-1:]:
        _charts(page, tables, axis)
    if tables.exponents:
        page.section("Growth")
        caption = (
            "The fitted e in cost ∝ size^e, with its 95% interval. “Paper” and “corrected” are the same fit"
            " to the formulas at these sizes. There are μ users and η items, in ℓ groups."
        )
        page.table("growth", growth_table(tables), caption)
    page.section("Means")
    page.table("overview", overview(tables), "Means of the valid runs, ± their 95% intervals.", most_rows=60)
    page.code("The scenario of the first run", tomli_w.dumps(tables.heading["scenario"]))
    return page


def outline(tables: Tables) -> str:
    where = "in the simulator" if tables.heading["on"] == "sim" else "on live clusters"
    verdicts = ", ".join(f"{runs:,} {verdict}" for verdict, runs in tables.verdicts.items())
    return f"{len(tables.heading['points']):,} × {tables.grid.repeats:,} runs {where}: {verdicts}."


def troubles(tables: Tables) -> list[str]:
    """The commonest notes of the runs."""
    points, examples = tables.grid.points(), dict[tuple[str, str], str]()
    kinds = Counter[tuple[str, str]]()
    for run, row in tables.rows.items():
        if row["notes"]:
            kinds[kind := (row["verdict"], row["notes"])] += 1
            examples.setdefault(kind, label(points[run.point] | {"repeat": run.repeat}))
    notes = [
        f"{runs:,} {kind[0]}, such as {examples[kind]}: {kind[1]:.300}" for kind, runs in kinds.most_common(5)
    ]
    return notes + ["The column `notes` of runs.csv has the rest."] * (len(kinds) > 5)


def overview(tables: Tables) -> dict[str, list[Any]]:
    """One row for each point."""
    points = tables.grid.points()
    table = columns({key: cell(value) for key, value in point.items()} for point in points)
    for name in _shown(tables):
        table[name] = [_with_margin(tables.mean(point, name)) for point in range(len(points))]
    return table


def growth_table(tables: Tables) -> dict[str, list[Any]]:
    fits = columns(tables.exponents)
    titles = {"measure": "cost", "size": "grows in", "exponent": "exponent", "low": "95% from", "high": "to"}
    titles |= {"paper": "paper", "corrected": "corrected", "paper_order": "the paper's order"}
    table = {key: fits[key] for key in tables.grid.keys} | {
        title: [round(value, 3) if isinstance(value, float) else value for value in fits[name]]
        for name, title in titles.items()
    }
    return {title: values for title, values in table.items() if any(v is not None for v in values)}


def _shown(tables: Tables) -> list[str]:
    """The costs, and the outcomes that this workload has."""
    measured = [row.get("measured", {}) for row in tables.rows.values()]
    everybody = all(each.get("satisfied") == each.get("users") for each in measured)
    names = [name for name in (*COSTS, *_OUTCOMES) if not (everybody and name == "satisfied")]
    return [name for name in names if any(each.get(name) for each in measured)]


def _with_margin(mean: Record) -> str | None:
    if not mean or mean["high"] is None:
        return number(mean["mean"]) if mean else None
    margin = mean["high"] - mean["mean"]
    return f"{number(mean['mean'])} ± {number(round(margin) if margin >= 10 else float(f'{margin:.2g}'))}"


def _headlines(page: Page, tables: Tables) -> None:
    if 0 < len(tables.exponents) <= _MOST_HEADLINES:
        for fit in tables.exponents:
            others = _values({key: fit[key] for key in tables.grid.keys if fit[key] is not None})
            margin = None if fit["high"] is None else f"± {fit['high'] - fit['exponent']:.2f}"
            order = fit["paper_order"] and f"paper: {fit['paper_order']}"
            power = f"{SIZES[fit['size']]}^{fit['exponent']:z.2f}"
            page.headline(
                f"{fit['measure'].capitalize()} grow{'s' * (fit['measure'] == 'spam')} as",
                power,
                "; ".join(filter(None, [margin, others, order])),
            )
        return
    points = tables.grid.points()
    for name in _shown(tables):
        means = [(m["mean"], i) for i in range(len(points)) if (m := tables.mean(i, name))]
        if len(means) > 1:
            most = name in ("recall", "satisfied", "incentive_compatible")
            mean, point = max(means) if most else min(means)
            other = f"{'down' if most else 'up'} to {number((min if most else max)(means)[0])} elsewhere"
            page.headline(
                f"{'Most' if most else 'Least'} {name.replace('_', ' ')}",
                mean,
                f"{_values(points[point])}; {other}",
            )
        elif means:
            page.headline(name.capitalize(), _with_margin(tables.mean(means[0][1], name)))


def _is_numeric(steps: list[Setting]) -> bool:
    firsts = [next(iter(step.values())) for step in steps]
    return len(set(map(str, firsts))) == len(steps) > 1 and all(type(x) in (int, float) for x in firsts)


def _values(setting: Setting) -> str:
    """Short: a word explains itself, and a number needs the end of its key."""
    words = (
        f"{key.rpartition('.')[2]} {number(value)}" if isinstance(value, Real) else str(cell(value))
        for key, value in setting.items()
    )
    return ", ".join(dict.fromkeys(words))


def _charts(page: Page, tables: Tables, axis: int) -> None:
    steps, lines = tables.grid.axes[axis], tables.grid.lines(axis)
    key, numeric = next(iter(steps[0])), _is_numeric(steps)
    xs: list[Any] = [step[key] if numeric else _values(step) for step in steps]
    order = sorted(range(len(xs)), key=xs.__getitem__) if numeric else range(len(xs))
    xs = [xs[step] for step in order]
    x_log = numeric and xs[0] > 0 and (xs[-1] >= 30 * xs[0] or (key in SIZES and key != "network.alpha"))
    page.section(f"Against {key}")
    if len(lines) > _MOST_LINES:
        page.text(f"The charts show {_MOST_LINES} of {len(lines):,} series; means.csv has them all.")
    for name in _shown(tables):
        series = {
            _values(others): [tables.mean(points[step], name) for step in order]
            for others, points in lines[:_MOST_LINES]
        }
        heights = [mean["mean"] for means in series.values() for mean in means if mean]
        y_log = x_log and name in COSTS and min(heights, default=0) > 0
        chart = Chart(key, name, x_log=x_log, y_log=y_log)
        formulas = [_draw(chart, xs, *entry, COLOURS[i], numeric) for i, entry in enumerate(series.items())]
        dashes = " Dashed: the paper's formula." * (any(formulas) and numeric and len(series) > 1)
        page.figure(f"{name}-by-{key}", chart, f"{name.capitalize()}: means and 95% intervals.{dashes}")


def _draw(chart: Chart, xs: list[Any], name: str, means: list[Record], colour: str, numeric: bool) -> bool:
    """Returns whether the paper has a formula for it."""
    mean, low, high, paper, corrected = (
        np.array([each.get(part) for each in means], float)
        for part in ("mean", "low", "high", "paper", "corrected")
    )
    title = name or "measured"
    if numeric:
        chart.line(xs, mean, title, colour=colour, markers=True)
    else:
        chart.bars(xs, mean, title, colour=colour)
    chart.intervals(xs, low, high, title, colour=colour)
    formulas = (
        [("", paper, colour)] if name else [("paper", paper, COLOURS[1]), ("corrected", corrected, MUTED)]
    )
    for source, values, shade in formulas:
        if (values > 0).any() and numeric:
            chart.line(xs, values, source, colour=shade, dashed=True)
        elif (values > 0).any() and not name:
            chart.bars(xs, values, source, colour=shade)
    return bool((paper > 0).any())
