"""Choosing the mechanism and the hub threshold, by racing their audits."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tipoff_broker.errors import InputError
from tipoff_planner.auditor import Audit, Auditor
from tipoff_planner.game import Game
from tipoff_planner.mechanism import Mechanism
from tipoff_planner.mechanisms import find
from tipoff_planner.mechanisms.high import High, HighAsPrinted
from tipoff_planner.options import A
from tipoff_planner.schedule import Design, TooLarge

MOST_THRESHOLDS = 48
FULL_FIELD_WORK = 300_000
"""About a second's work. A race that takes more sheds half its runners at each lap."""


class Expect(NamedTuple):
    """What may go wrong. It narrows the choice that `auto` has."""

    other_order: bool = False
    """Agents may come in another order, or not at all. Rules out the mechanisms that ignore the graph."""
    lost_reports: bool = False
    """Rules out the same, and pads the last cell of the paper's mechanisms."""
    refusals: bool = False
    """Leaves only `medium`."""


def audit(
    game: Game,
    mechanism: str | type[Mechanism] = "auto",
    *,
    order: Iterable[object] | None = None,
    hub_degree: int | None = None,
    lost_reports: bool = False,
    refusals: bool = False,
) -> Audit:
    """Audit a mechanism for agents who arrive in `order`, by default the game's `agents` and then by id.

    `auto` is the mechanism with the least regret among those that pass, and likewise for a `hub_degree` left
    out. `lost_reports` and `refusals` say that these are expected; for refusals, `auto` takes `medium`.
    """
    arrivals = game.graph.arrivals if order is None else game.graph.order(order)
    return choose(game, mechanism, arrivals, hub_degree, Expect(order is None, lost_reports, refusals))


def candidates(game: Game, expect: Expect) -> list[str]:
    """What `auto` chooses from. In a tie it takes the earlier, which stands up better to surprises."""
    if not game.options.explorable:
        return ["none"]
    if expect.refusals:
        return ["medium"]
    as_planned = not (expect.other_order or expect.lost_reports)
    return ["medium", "high", "shielded", *(["no-visibility", "kremer"] if as_planned else [])]


def choose(
    game: Game,
    mechanism: str | type[Mechanism],
    order: Sequence[int],
    hub_degree: int | None,
    expect: Expect,
    most_work: float = math.inf,
) -> Audit:
    """`audit`, for an order given as the agents' numbers. Past `most_work` it raises `TooLarge`."""
    if hub_degree is not None and hub_degree < 0:
        raise InputError(f"hub_degree can't be negative, and is {hub_degree}")
    kinds = [find(name) for name in candidates(game, expect)] if mechanism == "auto" else [find(mechanism)]
    if kinds == [HighAsPrinted] and hub_degree is None:
        # It is there to be caught, which a search for a threshold that passes would hide.
        repaired = choose(game, High, order, None, expect, most_work).design
        return Auditor(replace(repaired, mechanism=HighAsPrinted), order, most_work=most_work).result()
    thresholds = _thresholds(game) if hub_degree is None else [hub_degree]
    designs = [
        Design(game, kind, threshold, expect.lost_reports)
        for kind in kinds
        for threshold in (thresholds if kind.uses_hubs else [None])
    ]
    runners = [Auditor(design, order, most_work=most_work) for design in designs]
    winner = _race(runners) if len(runners) > 1 else None
    return (winner or Auditor(designs[0], order, most_work=most_work)).result()


def _thresholds(game: Game) -> list[int]:
    """Every degree in the graph, or if there are many, a geometric ladder of them."""
    degrees = game.graph.hub_degrees()
    if not game.options.explorable:
        return degrees[:1]
    if len(degrees) <= MOST_THRESHOLDS:
        return degrees
    ratio = degrees[0] ** (1 / MOST_THRESHOLDS)
    ladder = degrees[:1]
    for degree in degrees[1:]:
        if degree * ratio <= ladder[-1]:
            ladder.append(degree)
    return ladder


def _race(runners: list[Auditor]) -> Auditor | None:
    """The audit with the least regret among those that pass.

    Regret only grows, so each runs only until it has somewhat more than the winner has in all.
    """
    options = runners[0].design.game.options
    limit, field = 2 * options.below(math.inf).up, runners  # The regret of two agents who herd.
    while runners:
        runners = [runner for runner in runners if _passes_so_far(runner, limit + options.tolerance)]
        least = min((runner.regret for runner in runners if runner.done), default=None)
        if least is not None and (least <= limit or all(runner.done for runner in runners)):
            return next(each for each in runners if each.done and each.regret <= least + options.tolerance)
        if sum(runner.schedule.work for runner in field) > FULL_FIELD_WORK:
            runners = _leaders(runners)
        limit *= 1.5
    return None


def _leaders(runners: list[Auditor]) -> list[Auditor]:
    """Those that are done, and the half of the others with the least left to discover."""
    left = {runner: runner.schedule.unexplored().regrets[A] for runner in runners if not runner.done}
    behind = sorted(left, key=left.__getitem__)[(len(left) + 1) // 2 :]
    return [runner for runner in runners if runner not in behind]


def _passes_so_far(runner: Auditor, regret_limit: float) -> bool:
    with contextlib.suppress(TooLarge):
        if not runner.done and runner.regret <= regret_limit:
            runner.advance(regret_limit)
        return not runner.tempted
    return False
