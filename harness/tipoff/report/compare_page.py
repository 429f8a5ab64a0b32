"""Several runs on one page."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from tipoff.arrays import Ints
from tipoff.report import run_charts
from tipoff.report.canvas import COLOURS
from tipoff.report.chart import Chart
from tipoff.report.markup import number, percent, shortened
from tipoff.report.page import Page
from tipoff.report.run_page import TONES
from tipoff.report.tables import columns_of, flattened
from tipoff.result import Result

_COSTS = ("samples", "messages", "spam")
_MAIN = (*_COSTS, "delivered", "recall")
_LONGEST_LABEL = 40
_MOST_KEYS = 5
"""With more differences, the subtitle names only their tables."""


def compare_page(runs: Mapping[str, Result]) -> Page:
    """`runs` maps a name to each result. Where the settings tell the runs apart briefly, they label them."""
    settings = _differences(runs)
    labels = _labels(list(runs), settings)
    labelled = dict(zip(labels, runs.values(), strict=True))
    verdicts = Counter(result.verdict for result in runs.values())
    worst = next(verdict for verdict in ("invalid", "unknown", "valid") if verdicts[verdict])
    badge = f"all {worst}" if len(verdicts) == 1 else f"{verdicts[worst]} {worst}"
    keys = list(settings[0])
    if len(keys) > _MOST_KEYS:
        keys = list(dict.fromkeys(key.partition(".")[0] for key in keys))
    subtitle = f"They differ in {', '.join(keys)}." if keys else "They have the same settings."
    page = Page(f"{len(runs):,} runs compared", subtitle, verdict=badge, tone=TONES[worst])
    figures = {label: _figures(result) for label, result in labelled.items()}
    # A run that is not valid cannot win, since its counts may be short.
    _headlines(page, {label: own for label, own in figures.items() if own["verdict"] == "valid"})

    page.section("Results")
    page.table("runs", columns_of([{"run": label, **own} for label, own in figures.items()]))
    charted = dict(list(labelled.items())[: len(COLOURS)])
    page.section("Over time")
    if len(charted) < len(runs):
        page.text(f"The charts show the first {len(charted)} of the {len(runs):,} runs.")
    _over_time(page, {label: result for label, result in charted.items() if run_charts.has_tips(result)})
    _regret(page, {label: r.summary["planner"] for label, r in charted.items() if "planner" in r.summary})

    page.section("Settings and other counts")
    rows = [
        {"run": label, "name": name, **own} for label, name, own in zip(labels, runs, settings, strict=True)
    ]
    page.table("settings", columns_of(rows), "The settings in which the runs differ.")
    others = [
        {"run": label, **{name: n for name, n in result.counts.items() if name not in (*_MAIN, "satisfied")}}
        for label, result in labelled.items()
        if run_charts.has_tips(result)
    ]
    if others:
        page.table("counts", columns_of(others))
    return page


def _figures(result: Result) -> dict[str, Any]:
    """The main results, without those that mean nothing for this kind of run."""
    figures = {name: result.summary[name] for name in ("verdict", "users", "ticks")}
    if run_charts.has_tips(result):
        figures |= {name: result.counts[name] for name in _MAIN}
        figures["satisfied"] = result.counts["satisfied"] if run_charts.is_search(result) else None
    if game := result.summary.get("planner"):
        figures["regret"], figures["exact regret"] = game["regret"]["measured"], game["regret"]["exact"]
        figures["guarantee"] = "held" if game["guarantee"]["holds"] else "void"
    return figures


def _differences(runs: Mapping[str, Result]) -> list[dict[str, Any]]:
    settings = [
        # The number of faults is there for the labels, which leave out the keys that some runs lack.
        flattened({**run["scenario"], "on": run["on"]}) | {"faults": len(run["faults"])}
        for run in (result.summary for result in runs.values())
    ]
    keys = dict.fromkeys(key for own in settings for key in own)
    differing = [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]
    return [{key: own.get(key) for key in differing} for own in settings]


def _labels(names: list[str], settings: list[dict[str, Any]]) -> list[str]:
    # A key that some runs lack only follows from another, such as the options of a protocol.
    common = [key for key in settings[0] if all(own[key] is not None for own in settings)]
    labels = [", ".join(_setting(key, own[key]) for key in common) for own in settings]
    telling = len(set(labels)) == len(names) and max(map(len, labels)) <= _LONGEST_LABEL
    return labels if telling and common else names


def _setting(key: str, value: object) -> str:
    name = key.rpartition(".")[2]
    return str(value) if name in ("kind", "on") else f"{name} {value}"


def _headlines(page: Page, runs: Mapping[str, Mapping[str, Any]]) -> None:
    titles = {
        "samples": "Fewest samples",
        "messages": "Fewest messages",
        "spam": "Least spam",
        "recall": "Best recall",
        "regret": "Least regret",
    }
    for name, title in titles.items():
        values = {label: own[name] for label, own in runs.items() if own.get(name) is not None}
        if values:
            best, *rest = sorted(values, key=values.__getitem__, reverse=name == "recall")
            show = percent if name == "recall" else number
            tied = sum(values[label] == values[best] for label in rest)
            note = shortened(" and ".join([best, *rest[:tied]]), 90) if tied < 2 else f"{tied + 1} runs tie"
            if tied < len(rest):
                note += f"; next is {show(values[rest[tied]])}"
            page.headline(title, show(values[best]), note)


def _regret(page: Page, games: Mapping[str, Any]) -> None:
    if games:
        chart = Chart("position", "regret so far")
        for label, game in games.items():
            chart.line(game["curve"]["position"], game["curve"]["measured"], label)
        page.figure("regret", chart, "Averaged over the rounds.")


def _over_time(page: Page, runs: Mapping[str, Result]) -> None:
    if not runs:
        return
    aims = dict.fromkeys(
        "satisfied" if run_charts.is_search(result) else "delivered" for result in runs.values()
    )
    for name in (*aims, *_COSTS):
        chart = Chart("tick", f"{name} so far")
        drawn: list[Ints] = []
        for label, result in runs.items():
            ticks, totals = run_charts.so_far(result, name)
            # A curve that lies on an earlier one is dashed, so that both show.
            covers = any(np.array_equal(totals[: len(other)], other[: len(totals)]) for other in drawn)
            chart.line(ticks, totals, label, dashed=covers)
            drawn.append(totals)
        page.figure(name, chart)
