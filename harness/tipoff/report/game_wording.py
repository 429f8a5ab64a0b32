"""A game's result in sentences, for the terminal and the page."""

from collections.abc import Iterator
from typing import Any

from tipoff.report.markup import many

_MOST_REASONS = 3


def lines(game: dict[str, Any]) -> Iterator[str]:
    audit = "passed" if game["incentive_compatible"] else "failed"
    yield f"Planner: {game['mechanism']}, which {audit} its audit; {many(game['rounds'], 'round')}"
    yield f"  Regret: {game['regret']['measured']:.4g} a round ({interval(game)}); {exact(game)}"
    for kind, figures in game["compliance"].items():
        yield f"  {kind.capitalize()}: {many(figures['agents'], 'agent')}, {compliance(figures)}"
    if game["no_shows"] or game["lost_reports"]:
        yield f"  Missing: {many(game['no_shows'], 'no-show')}, {many(game['lost_reports'], 'lost report')}"
    yield f"  Messages: {messages(game)}"
    if game["obstacle"]:
        yield f"  {game['obstacle']}"
    yield f"  Guarantee: {guarantee(game)}"
    yield from (f"    {reason}" for reason in reasons(game))


def interval(game: dict[str, Any]) -> str:
    ends = game["regret"]["interval"]
    return f"95% interval {ends[0]:.4g} to {ends[1]:.4g}" if ends else "raise planner.rounds for an interval"


def exact(game: dict[str, Any]) -> str:
    regret = game["regret"]
    planned, played = f"{regret['exact']:.4g}", regret["exact_as_played"]
    if played is not None and f"{played:.4g}" != planned:
        planned += f" as planned, {played:.4g} for those who came and reported"
    return f"exact, if all obey, {planned}; with no planner {regret['without_planner']:.4g}"


def compliance(figures: dict[str, Any]) -> str:
    obeyed = f"obeyed {figures['advised'] - figures['disobeyed']:,} of {many(figures['advised'], 'time')}"
    return obeyed + f", and decided alone {many(figures['alone'], 'time')}" * bool(figures["alone"])


def messages(game: dict[str, Any]) -> str:
    counts = game["messages"]
    parts = ", ".join(f"{counts[name]:,} {name}" for name in ("questions", "advice", "reports", "actions"))
    return f"{parts}, in {many(counts['packets'], 'packet')}"


def guarantee(game: dict[str, Any]) -> str:
    void = game["guarantee"]["void_rounds"]
    return f"void in {void:,} of {many(game['rounds'], 'round')}" if void else "held in every round"


def reasons(game: dict[str, Any]) -> list[str]:
    found = game["guarantee"]["reasons"][:_MOST_REASONS]
    return [f"In {many(reason['rounds'], 'round')}: {reason['why']}" for reason in found]
