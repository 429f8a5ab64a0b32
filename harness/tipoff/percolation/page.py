"""The page of `tipoff resilience`."""

from typing import Any

import numpy as np

from tipoff.percolation import wording
from tipoff.percolation.wording import Summary
from tipoff.report import Chart, Page
from tipoff.report.canvas import BLUE, GREEN, MUTED, ORANGE
from tipoff.report.markup import percent

_RATE = "failure rate p"


def resilience_page(summary: Summary, curves: dict[str, Any], degree_counts: list[int]) -> Page:
    page = Page("Resilience", wording.subject(summary))
    way = wording.trusted(summary)
    other = "simulated" if way == "exact" else "exact"

    def headline(label: str, values: dict[str, Any]) -> None:
        notes = [
            f"{name}: {percent(values[name])}" for name in (other, "paper") if values.get(name) is not None
        ]
        page.headline(f"{label} ({way})", percent(values[way]), ", ".join(notes))

    headline("Critical failure rate", summary["critical"])
    if "fail" in summary:
        headline(f"Connected at p = {summary['fail']:g}", summary["giant"])
        headline(f"Orphaned at p = {summary['fail']:g}", summary["orphans"])
    headline(f"Reach in a group of {summary['design']['group'] * 100:.3g}%", summary["design"]["reach"])

    page.section("What is left")
    band = f"The band is the 95% interval of the mean of {summary['repeats']:,} repeats." * (
        summary["repeats"] > 1
    )
    page.figure("giant", _giant(summary, curves), f"Survivors in the largest component. {band}")
    page.figure("orphans", _orphans(summary, curves), "Survivors with no living friend.")
    if "fail" in summary:
        caption = f"After {percent(summary['fail'])} have failed. {wording.symbols(summary)}."
        page.table("failure", wording.failure_table(summary), caption)
    page.table("critical", wording.critical_table(summary), "The failure rate that ends the giant component.")
    for note in wording.caveats(summary):
        page.text(note)

    page.section("Reaching a group")
    question, *answers = wording.design(summary)
    for paragraph in (question, " ".join(answers), " ".join(wording.expansion(summary))):
        page.text(paragraph)
    page.figure(
        "forwarding", _forwarding(summary, curves), "What passing on disliked items does for the group."
    )
    page.figure("degrees", _degrees(summary, degree_counts), "The tail of the degree distribution.")
    if "beta_prime" in curves:
        caption = "The exponent β′ of the survivors' degrees. In the paper, the giant component ends at β₀."
        page.figure("beta-prime", _steepening(summary, curves), caption)
    page.section("The curves")
    page.table("curve", curves, "Shares of the survivors.", most_rows=8)
    return page


def _shares(name: str, label: str, summary: Summary, curves: dict[str, Any], end: float = 1) -> Chart:
    chart, rates = Chart(_RATE, label, x_limits=(0, end), y_limits=(0, 1)), curves["fail"]
    chart.band(rates, curves[f"{name}_low"], curves[f"{name}_high"], "simulated", colour=BLUE)
    chart.line(rates, curves[f"{name}_simulated"], "simulated")
    chart.line(rates, curves[f"{name}_exact"], "exact", colour=ORANGE, dashed=True)
    if "fail" in summary:
        value = summary[name]["simulated"]
        chart.point(summary["fail"], value, percent(value))
    return chart


def _giant(summary: Summary, curves: dict[str, Any]) -> Chart:
    rates, end = [summary["critical"][way] for way in ("exact", "simulated")], 1.0
    if summary["pick"] == "hubs":  # All happens in the first few percent.
        end = min(1, max(2 * max(rates), 1.25 * summary.get("fail", 0))) or 1
    chart = _shares("giant", "giant component, share of survivors", summary, curves, end)
    if "giant_at_random" in curves:
        chart.line(curves["fail"], curves["giant_at_random"], "random failure", colour=MUTED)
    way = wording.trusted(summary)
    chart.mark(summary["critical"][way], f"critical ({way})")
    return chart


def _orphans(summary: Summary, curves: dict[str, Any]) -> Chart:
    chart = _shares("orphans", "orphans, share of survivors", summary, curves)
    if "orphans_paper" in curves:
        chart.line(curves["fail"], curves["orphans_paper"], "paper", colour=GREEN, dashed=True)
    return chart


def _forwarding(summary: Summary, curves: dict[str, Any]) -> Chart:
    design = summary["design"]
    chart = Chart("forward_disliked", "share of the group reached", x_limits=(0, 1), y_limits=(0, 1))
    chances = 1 - np.array(curves["fail"]) / max(1 - design["group"], 1e-9)
    chart.line(chances[::-1], curves.get("giant_at_random", curves["giant_simulated"])[::-1], "simulated")
    chart.level(design["target"], "target")
    return chart


def _degrees(summary: Summary, counts: list[int]) -> Chart:
    chart = Chart("degree k", "users with k friends or more", x_log=True, y_log=True)
    degrees, tail = np.flatnonzero(counts), np.cumsum(counts[::-1])[::-1]
    chart.scatter(degrees, tail[degrees], "graph")
    if beta := summary["beta"]:
        from scipy.special import zeta

        degrees = degrees[degrees >= summary["min_degree"]]
        law = tail[degrees[0]] * zeta(beta, degrees) / zeta(beta, degrees[0])
        chart.line(degrees[law >= 1], law[law >= 1], f"power law, β = {beta:.3g}", dashed=True)
    return chart


def _steepening(summary: Summary, curves: dict[str, Any]) -> Chart:
    chart = Chart(_RATE, "β′", x_limits=(0, 1), y_limits=(1, max(5, summary["beta"] + 2)))
    chart.line(curves["fail"], curves["beta_prime"], colour=GREEN)
    chart.level(summary["beta0"], "β₀")
    if summary["critical"]["paper"]:
        chart.mark(summary["critical"]["paper"], "critical (paper)")
    return chart
