"""The findings in words and small tables, which the terminal and the page both show."""

from typing import Any

from tipoff.report import number
from tipoff.report.markup import percent

Summary = dict[str, Any]
POOR_FIT = 0.1
_METHODS = {
    "paper": "The paper",
    "paper_cut": "The paper, sums cut at the largest degree",
    "cohen": "Cohen et al.",
    "exact": "Exact, by generating functions",
    "simulated": "Simulated",
}


def trusted(summary: Summary) -> str:
    return "exact" if summary["generated"] else "simulated"


def subject(summary: Summary) -> str:
    size = f"{summary['users']:,} users and {summary['edges']:,} edges"
    if summary["generated"]:
        size += f", scale-free with β = {number(summary['beta'])} from degree {summary['min_degree']}"
    elif summary["beta"]:
        size += f", fitted β = {summary['beta']:.2f} from degree {summary['min_degree']}"
    return f"{size}. {'Hubs fail first' if summary['pick'] == 'hubs' else 'Users fail at random'}."


def critical_table(summary: Summary) -> dict[str, list[Any]]:
    known = {_METHODS[key]: rate for key, rate in summary["critical"].items() if rate is not None}
    return {"Method": list(known), "Critical failure rate": list(known.values())}


def failure_table(summary: Summary) -> dict[str, list[Any]]:
    rows = [summary["giant"], summary["orphans"]]
    ways = {"Paper": "paper", "Exact": "exact", "Simulated": "simulated", "95% from": "low", "to": "high"}
    return {"Share of survivors": ["In the giant component", "Orphaned"]} | {
        title: [row.get(way) for row in rows] for title, way in ways.items()
    }


def caveats(summary: Summary) -> list[str]:
    notes = []
    if summary["pick"] == "hubs":
        notes.append("The paper has no formula for hubs that fail first.")
    elif summary["min_degree"] > 1 or not summary["beta"]:
        notes.append("The paper's formulas need a power law that starts at degree 1, so they are left out.")
    elif summary["critical"]["paper"] is None:
        notes.append("With infinite sums β′ stays below β₀ here, so the paper gives no critical rate.")
    if not summary["generated"]:
        notes.append(
            "The exact values are those of a random graph with the same degrees. For this graph, trust the"
            " simulated ones."
        )
    if (summary["misfit"] or 0) > POOR_FIT:
        notes.append(
            f"A power law fits these degrees poorly (it is off by up to {percent(summary['misfit'])} of the"
            " users), so what follows from β means little."
        )
    return notes


def symbols(summary: Summary) -> str:
    names = {"chi": "χ", "xi": "ξ", "beta_prime": "β′", "beta0": "β₀"}
    return ", ".join(
        f"{name} = {summary[key]:.6f}" for key, name in names.items() if summary.get(key) is not None
    )


def design(summary: Summary) -> list[str]:
    """The question, then each answer."""
    found = summary["design"]
    way = trusted(summary)
    target, chance = percent(found["target"]), found["forward_disliked"][way]
    lines = [
        f"In a group of {percent(found['group'])} of the users, an item that takes off reaches"
        f" {percent(found['reach'][way])} of the members. The target is {target}."
    ]
    if chance is None:
        most = percent(found["most_reach"][way])
        lines.append(f"No forward_disliked meets it: even forwarding everything reaches {most}.")
    else:
        lines.append(f"forward_disliked = {chance:g} or more meets it." if chance else "It is met as it is.")
    law = f"scale-free graph of this size from degree {summary['min_degree']}"
    if found["beta"] is None:
        lines.append(f"No {law} meets it, whatever its β above 1.")
    else:
        degree = number(found["mean_degree_at_beta"])
        lines.append(f"A {law} meets it with β = {found['beta']:g} or less (mean degree {degree}).")
    if found["min_degree"]:
        lines.append(f"At this β, min_degree = {found['min_degree']} or more meets it.")
    return lines


def expansion(summary: Summary) -> list[str]:
    gamma, gap = summary["expansion"], summary["spectral_gap"]
    exact = "" if gamma["exact"] is None else f" (exact: {number(gamma['exact'])})"
    lines = [f"For each member reached, γ = {number(gamma['simulated'])} outsiders are told{exact}."]
    if gap:
        low, high = map(number, gap["paper"])
        lines.append(
            f"The spectral gap of the largest component is {'' if gap['settled'] else 'less than '}"
            f"{gap['value']:.3g}. The paper expects the order of 1/ln² n = {low} to 1/ln n = {high}."
        )
    return lines
