"""The game's part of a run's page."""

from typing import Any

from tipoff.report import Chart, Page, number
from tipoff.report import game_wording as wording
from tipoff.report.markup import percent, shortened
from tipoff.report.tables import columns_of


def add_game(page: Page, game: dict[str, Any]) -> None:
    regret, kinds, holds = game["regret"], game["compliance"], game["guarantee"]["holds"]
    advised, disobeyed = (sum(kind[key] for kind in kinds.values()) for key in ("advised", "disobeyed"))
    page.headline("Regret", regret["measured"], f"exact {number(regret['exact'])}; {wording.interval(game)}")
    compliance = percent(1 - disobeyed / advised if advised else None)
    page.headline("Compliance", compliance, f"{disobeyed:,} refusals in {advised:,} pieces of advice")
    verdict = "held" if holds else "void"
    page.headline("Guarantee", verdict, wording.guarantee(game), tone="good" if holds else "warn")
    page.headline(
        "Planner messages", game["messages"]["total"], f"in {game['messages']['packets']:,} packets"
    )

    page.section("The planner's game")
    audit = "passed" if game["incentive_compatible"] else "failed"
    page.text(
        f"The mechanism is {game['mechanism']}, which {audit} its audit. Regret: {wording.exact(game)}."
    )
    for warning in filter(None, [game["obstacle"], *wording.reasons(game)]):
        page.text(shortened(warning, 1000), tone="warn")
    if game["turns"]:
        page.figure(
            "regret", _regret(game), "Regret so far, averaged over the rounds, with its final interval."
        )
        page.figure("compliance", _moves(kinds), "What each kind of agent did, over all rounds.")
    rows = [{"kind": kind, **figures} for kind, figures in kinds.items()]
    missing = f"No-shows: {game['no_shows']:,}. Lost reports: {game['lost_reports']:,}."
    page.table("compliance", columns_of(rows), f"“Alone” counts choices made with no advice. {missing}")
    page.table(
        "planner-messages",
        {name: [count] for name, count in game["messages"].items()},
        "One for each round and recipient. None is among the counts of word of mouth.",
    )


def _regret(game: dict[str, Any]) -> Chart:
    curve, ends = game["curve"], game["regret"]["interval"]
    chart = Chart("position", "regret so far", x_log=game["turns"] > 30)
    chart.line(curve["position"], curve["measured"], "measured")
    chart.line(curve["position"], curve["exact"], "exact, if all come and obey", dashed=True)
    if ends:
        chart.intervals(curve["position"][-1:], ends[:1], ends[1:], "measured")
    return chart


def _moves(kinds: dict[str, Any]) -> Chart:
    chart = Chart("", "choices")
    chart.bars(list(kinds), [kind["advised"] - kind["disobeyed"] for kind in kinds.values()], "obeyed")
    for key, label in (("disobeyed", "disobeyed"), ("alone", "decided alone")):
        chart.bars(list(kinds), [kind[key] for kind in kinds.values()], label)
    return chart
