""" "Economic Recommendation Systems": how many explorers it takes, and how long they take."""

import random
from collections.abc import Iterator

from tipoff.reproduction.claim import Case, Effort, Finding
from tipoff.reproduction.incentives import random_priors
from tipoff_planner import Game, audit
from tipoff_planner.options import Options

_AGENTS = 400
_MEAN_OF_B = "μ_b ≥ 0"


def findings(effort: Effort) -> Iterator[Finding]:
    chance = random.Random(effort.seed)
    priors = [Options(random_priors(chance)) for _ in range(effort.of(1000, 200))]
    yield _cells(priors)
    yield _replicas(priors)
    yield _medium(priors[: len(priors) // 4])
    yield _high(priors[: len(priors) // 4])


def _ratio(options: Options) -> float:
    """(μ_a − μ_b/2) / (μ_a − μ_b). Adding a constant to all rewards changes it, and changes no mechanism."""
    return (options.a.mean - options.b.mean / 2) / (options.a.mean - options.b.mean)


def _tally(cases: list[Case], what: str) -> str:
    return f"It is true of {sum(case.true for case in cases):,} of {len(cases):,} {what}."


def _cells(priors: list[Options]) -> Finding:
    cases = []
    for options in priors:
        lead = (options.a.mean - options.b.mean) / options.delta
        cases.append(Case(lead + 1 <= options.cells() <= lead * _ratio(options) + 2, options.b.mean >= 0))
    return Finding(
        "cells",
        "Lemma 2.1",
        "With δ = E(μ_b − V_a)⁺, the cells number K from (μ_a − μ_b)/δ + 1 to (μ_a − μ_b/2)/δ + 2.",
        f"{_tally(cases, 'random pairs of priors')} K is the lower bound, rounded up.",
        cases,
        _MEAN_OF_B,
    )


def _replicas(priors: list[Options]) -> Finding:
    cases = [
        Case(
            options.cells(m) <= _ratio(options) * m * (options.cells() - 1) + 2,
            options.b.mean >= options.delta * 2,
        )
        for options in priors
        for m in (2, 5, 20)
    ]
    return Finding(
        "replicas",
        "Lemma 2.9",
        "With m replicas, K′ ≤ m(K − 1)(μ_a − μ_b/2)/(μ_a − μ_b) + 2.",
        f"{_tally(cases, 'random cases with 2, 5 or 20 replicas')} Exactly, K′ = ⌈m·E(V_a − μ_b)⁺/δ⌉.",
        cases,
        "μ_b ≥ 2δ",
    )


def _game(options: Options, friends: list[tuple[int, int]]) -> Game:
    return Game({"a": options.a, "b": options.b}, friends, agents=range(_AGENTS))


def _trees(degree: int) -> list[tuple[int, int]]:
    """The worst case: each explorer is followed by all her friends, and by all of theirs."""
    size = 1 + degree * degree
    friends = []
    for root in range(1, _AGENTS - size, size):
        friends += [(root, root + child) for child in range(1, degree + 1)]
        friends += [(root + 1 + leaf % degree, root + 1 + leaf) for leaf in range(degree, size - 1)]
    return friends


def _medium(priors: list[Options]) -> Finding:
    cases = []
    for options in priors:
        for degree in (1, 2, 3):
            plan = audit(_game(options, _trees(degree)), "medium")
            # The bound leaves out the first agent.
            cases.append(Case(plan.finish - 1 <= 2 * (options.cells() - 1) * degree**2, degree > 1))
    return Finding(
        "medium-finish",
        "Theorem 2.7",
        "With at most d friends each, Medium Visibility has explored after 2(K − 1)d² agents.",
        _tally(cases, "games with d from 1 to 3, in which each explorer blocks as many agents as she can"),
        cases,
        "d ≥ 2",
    )


def _high(priors: list[Options]) -> Finding:
    cases, hubs = [], 3
    # The hubs come last, so that the exploration has to run through all its cells.
    spokes = [
        (_AGENTS - 1 - hub, _AGENTS - 10 * (hub + 1) - spoke) for hub in range(hubs) for spoke in range(6)
    ]
    friends = [pair for pair in _trees(2) if max(pair) < _AGENTS - 40] + spokes
    for options in priors:
        plan = audit(_game(options, friends), "high-as-printed", hub_degree=2)
        cases.append(
            Case(plan.finish <= 3 * options.cells() * _ratio(options) * hubs * 2**2, options.b.mean >= 0)
        )
    return Finding(
        "high-finish",
        "Theorem 2.11",
        "With h hubs, High Visibility has explored after 3K·h·d²(μ_a − μ_b/2)/(μ_a − μ_b) agents.",
        _tally(cases, f"games with {hubs} hubs and d = 2"),
        cases,
        _MEAN_OF_B,
    )
