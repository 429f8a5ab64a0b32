"""A plan's page: the verdict, the comparison, the partition and the explorers."""

from typing import TYPE_CHECKING

import numpy as np

from tipoff.planning import findings
from tipoff.report import Chart, Drawing, Page, number
from tipoff.report.canvas import BLUE, COLOURS, GREEN, ORANGE, PAPER, RED
from tipoff.report.page import Tone
from tipoff.report.tables import Columns
from tipoff_planner import A, Audit, B
from tipoff_planner.options import Options
from tipoff_planner.priors import Floats

if TYPE_CHECKING:
    from tipoff.planning.plan import Plan

MOST_CELLS_DRAWN = 60


def plan_page(plan: "Plan") -> Page:
    audit, summary, options = plan.audit, plan.summary, plan.setting.game.options
    a, b = options.names
    passed = audit.incentive_compatible
    tone: Tone = "good" if passed else "bad"
    page = Page(
        f"Advice between {a} and {b}",
        f"{audit.mechanism}, for {summary['users']:,} agents with {summary['edges']:,} friendships",
        verdict="incentive compatible" if passed else "not incentive compatible",
        tone=tone,
    )
    alone = summary["users"] * audit.regrets[0]
    page.headline("Regret", audit.regret, f"without a planner: {number(alone)}")
    page.headline("Finish", audit.finish, "the last position with any regret")
    page.headline("Gap", audit.gap, "the largest gain from disobeying × its probability", tone=tone)
    page.headline("Explorers", len(audit.explorers), f"agents who may be first to try {b}")
    if not passed:
        page.text(" ".join(findings.disobedience(audit, 1)), tone="bad")
    if summary["obstacle"]:
        page.text(summary["obstacle"], tone="warn")

    page.section("Mechanisms compared")
    rivals = [other for other in plan.comparison.values() if other]
    page.figure(
        "regret", _regret(rivals), "Expected regret by position, if all obey. Dashed: fails the audit."
    )
    page.figure("tried", _tried(rivals), f"The chance that somebody has tried {b}.")
    rows = summary["comparison"]
    page.table("mechanisms", {key.replace("_", " "): [row[key] for row in rows] for key in rows[0]})
    for note in findings.left_out(summary["not_audited"]):
        page.text(note)

    page.section("Who explores, and when")
    page.text(findings.visibility(audit))
    page.figure("partition", _partition(options), _partition_caption(options))
    page.figure("explorers", _explorers(audit), "The explorers on the graph.")
    if audit.explorers:
        positions: Columns = {"position": _positions(audit), "agent": list(audit.explorers)}
        page.table(
            "explorers",
            {**positions, f"chance of being first to try {b}": list(audit.explorers.values())},
            most_rows=15,
        )

    if not passed:
        page.section("Who would disobey")
        worst = audit.violations
        columns: Columns = {
            "position": [each.position for each in worst],
            "agent": [each.agent for each in worst],
            "told": [f"{each.advice} {each.flag}".strip() for each in worst],
            f"saw take {b}": [", ".join(each.saw_b) or "no friend" for each in worst],
            "probability": [each.probability for each in worst],
            "expected gain": [each.gain for each in worst],
        }
        page.table("violations", columns, "The worst situations.", most_rows=15)
    return page


def _positions(audit: Audit) -> list[int]:
    position = np.zeros(len(audit.design.game.graph), int)
    position[np.asarray(audit.order)] = np.arange(1, len(audit.order) + 1)
    positions: list[int] = position[_numbers(audit, list(audit.explorers))].tolist()
    return positions


def _numbers(audit: Audit, names: list[str]) -> list[int]:
    return [audit.design.game.graph.number(name) for name in names]


def _by_position(rivals: list[Audit], y_label: str, series: list[tuple[Floats, Floats]]) -> Chart:
    chart = Chart("position", y_label, x_log=len(rivals[0].order) > 30)
    # Mechanisms often coincide, and would hide each other. Those that do share a line.
    alike: dict[tuple[object, ...], list[int]] = {}
    for index, audit in enumerate(rivals):
        alike.setdefault((audit.incentive_compatible, f"{audit.regret:.9g}", *audit.explorers), []).append(
            index
        )
    for colour, same in zip(COLOURS, alike.values(), strict=False):
        label = " = ".join(rivals[index].mechanism for index in same)
        dashed = not rivals[same[0]].incentive_compatible
        chart.line(*series[same[0]], label, colour=colour, steps=True, dashed=dashed)
    return chart


def _regret(rivals: list[Audit]) -> Chart:
    series = []
    for audit in rivals:
        changes = np.append(np.flatnonzero(np.diff(audit.regrets, prepend=-1)), len(audit.order) - 1)
        series.append((changes + 1, audit.regrets[changes]))
    return _by_position(rivals, "expected regret", series)


def _tried(rivals: list[Audit]) -> Chart:
    series = [
        (np.array([1, *_positions(audit), len(audit.order)]), np.cumsum([0, *audit.explorers.values(), 0]))
        for audit in rivals
    ]
    return _by_position(rivals, "probability", series)


def _partition(options: Options) -> Chart:
    sign, priors = options.sign, (options.a, options.b)
    low, high = min(prior.quantile(0.002) for prior in priors), max(prior.quantile(0.998) for prior in priors)
    low, high = low - (high - low) / 20, high + (high - low) / 20
    chart = Chart("reward" if sign > 0 else "cost", "density", height=400)
    grid = np.linspace(low, high, 800)
    if options.explorable:
        every = -(-options.cells() // MOST_CELLS_DRAWN)
        walls = np.array([options.cut(k) for k in range(0, options.cells(), every)])
        walls = walls[walls < high]
        for label, start, end, colour in (
            ("D₀", low, walls[0], GREEN),
            ("other cells", walls[0], high, BLUE),
        ):
            x = np.concatenate([[start], grid[(start < grid) & (grid < end)], [end]])
            chart.band(sign * x, 0 * x, options.a.density(x), label, colour=colour)
        for wall, height in zip(sign * walls, options.a.density(walls), strict=True):
            chart.line([wall, wall], [0, height], colour=PAPER)
    for option, colour in ((A, BLUE), (B, ORANGE)):
        chart.line(sign * grid, priors[option].density(grid), options.names[option], colour=colour)
    chart.mark(sign * options.b.mean, f"mean of {options.names[B]}", colour=ORANGE)
    return chart


def _partition_caption(options: Options) -> str:
    a, b = options.names
    if not options.explorable:
        return f"The priors. There is no partition, since {a} is never worse than the mean of {b}."
    merged = " Neighbouring cells are drawn as one." if options.cells() > MOST_CELLS_DRAWN else ""
    return (
        f"The partition of Lemma 2.1, with δ = {number(options.delta)} and K = {options.cells():,}. "
        f"Told only that {a} lies in D₀ or in one given other cell, an agent will try {b}.{merged}"
    )


def _explorers(audit: Audit) -> Drawing:
    graph, hub_degree = audit.design.game.graph, audit.design.hub_degree
    ends = np.column_stack([np.repeat(np.arange(len(graph)), graph.degrees), graph.indices])
    groups = {
        "hubs": (ORANGE, [] if hub_degree is None else np.flatnonzero(graph.degrees > hub_degree).tolist()),
        "first agent": (GREEN, [audit.order[0]]),
        "explorers": (BLUE, _numbers(audit, list(audit.explorers))),
        "would disobey": (RED, _numbers(audit, [violation.agent for violation in audit.violations])),
    }
    shown = {label: group for label, group in groups.items() if group[1]}
    return Drawing(
        graph.ids,
        ends[ends[:, 0] < ends[:, 1]],
        {label: rows for label, (_, rows) in shown.items()},
        colours=[colour for colour, _ in shown.values()],
        rest="others",
    )
