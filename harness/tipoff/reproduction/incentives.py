""" "Economic Recommendation Systems": who would obey each mechanism, by exact audits."""

import random
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from tipoff.percolation.subject import Subject
from tipoff.report import Chart
from tipoff.reproduction.claim import Case, Effort, Finding
from tipoff_planner import Audit, Game, Prior, audit, uniform
from tipoff_planner.mechanisms import BUILT_IN

USUAL = {"a": uniform(-1, 5), "b": uniform(-5, 5)}
_USUAL = "V_a ~ U[−1, 5] and V_b ~ U[−5, 5]"


def findings(effort: Effort) -> Iterator[Finding]:
    yield from _example()
    yield _kremer()
    yield from _mechanisms(effort)
    yield _asymptotics(effort)
    yield _complete_graph()


def random_priors(chance: random.Random) -> dict[str, Prior]:
    """Uniform priors, some of them negative, with μ_a > μ_b and from two to about a dozen cells."""
    low, width = chance.uniform(-6, 3), chance.uniform(1, 4)
    mean, spread = low + width * chance.uniform(0.22, 0.49), width * chance.uniform(0.3, 1)
    return {"a": uniform(low, low + width), "b": uniform(mean - spread, mean + spread)}


def _example() -> Iterator[Finding]:
    agents = 1000

    def commute(longest: float) -> Game:
        return Game({"road": uniform(0, longest), "train": uniform(1, 3)}, agents=range(agents), costs=True)

    printed, quicker = commute(6), commute(5)
    herd, stuck, freed = audit(printed, "none"), audit(printed), audit(quicker, "no-visibility")
    yield Finding(
        "herding",
        "Example 1.1",
        "With no planner everybody takes the train, which is the slower way on one day in three.",
        f"The road is quicker and goes untried with probability {herd.missed:.6f}. That costs each traveller"
        f" {herd.regret / agents:.4f} hours on average.",
        [Case(abs(herd.missed - 1 / 3) < 1e-9 and herd.incentive_compatible)],
    )
    yield Finding(
        "example-planner",
        "Example 1.1",
        "A planner can lead those travellers to the quicker way.",
        f"The train never takes longer than the road's mean, so δ = {printed.options.delta:g}, and the best"
        f" plan misses the road with probability {stuck.missed:.4f}. With a road of U[0, 5], δ ="
        f" {quicker.options.delta:.4f} and {quicker.options.cells()} explorers suffice.",
        [Case(plan.incentive_compatible and not plan.missed, plan is freed) for plan in (stuck, freed)],
        "the train can take longer than the road's mean, which in the example it cannot",
    )


def _kremer() -> Finding:
    path = [(1, 2), (2, 3)]
    blind, seeing = audit(Game(USUAL, agents=range(30)), "kremer"), audit(Game(USUAL, path), "kremer")
    return Finding(
        "kremer",
        "Section 1",
        "Kremer et al.'s scheme is no longer incentive compatible once each agent sees her predecessor.",
        f"With {_USUAL}, {blind.tempted} of 30 agents who see nobody would disobey. On a path of three: "
        + _worst([seeing]),
        [Case(blind.incentive_compatible and not seeing.incentive_compatible)],
    )


def _worst(audits: list[Audit]) -> str:
    worst = max(audits, key=lambda each: each.gap)
    return str(worst.violations[0]) if worst.violations else "Nobody would disobey."


def _passed(audits: list[Audit]) -> str:
    return f"{sum(each.incentive_compatible for each in audits):,} of {len(audits):,}"


def _mechanisms(effort: Effort) -> Iterator[Finding]:
    chance, games = random.Random(effort.seed), []
    for _ in range(effort.of(1000, 120)):
        agents, density = range(1, chance.randint(5, 12)), chance.uniform(0.05, 0.4)
        friends = [pair for pair in combinations(agents, 2) if chance.random() < density]
        games.append(Game(random_priors(chance), friends, agents=agents))
    blind = [audit(Game(random_priors(chance), agents=range(40)), "no-visibility") for _ in games[::4]]
    seen, medium = ([audit(game, name) for game in games] for name in ("no-visibility", "medium"))
    yield Finding(
        "no-visibility",
        "Theorem 2.2, Corollary 2.4",
        "No Visibility is incentive compatible, and after K + 1 agents everybody takes the better option.",
        f"{_passed(blind)} random pairs of priors pass the audit. Where friends do see each other, which the"
        f" theorem rules out, {_passed(seen)} games pass.",
        [Case(a.incentive_compatible and a.finish <= a.design.game.options.cells() + 1) for a in blind],
    )
    yield Finding(
        "medium-visibility",
        "Theorem 2.6",
        "Medium Visibility is incentive compatible.",
        f"{_passed(medium)} random games of 4 to 11 agents pass the audit.",
        [Case(each.incentive_compatible) for each in medium],
    )
    star = Game({"a": uniform(0, 1), "b": uniform(0, 0.9)}, [(1, 4), (2, 4), (3, 4)], agents=range(1, 5))
    hubbed = [
        (star, 1),
        *((game, game.graph.largest_degree - 1) for game in games if game.graph.largest_degree > 1),
    ]
    printed, repaired = (
        [audit(game, name, hub_degree=degree) for game, degree in hubbed]
        for name in ("high-as-printed", "high")
    )
    yield Finding(
        "high-visibility",
        "Theorem 2.10",
        "High Visibility is incentive compatible.",
        f"As printed, {_passed(printed)} games with hubs pass the audit. On a star of four with the centre"
        f" last, V_a ~ U[0, 1] and V_b ~ U[0, 0.9]: {_worst(printed[:1])} With our repair, which tells such a"
        f" hub to explore, {_passed(repaired)} pass.",
        [Case(each.incentive_compatible) for each in printed],
    )


def _asymptotics(effort: Effort) -> Finding:
    sizes, rows = (1000, 4000, effort.of(100_000, 16_000)), []
    for agents in sizes:
        subject, hubs = Subject.generated(3, agents, 2), round(agents**0.15)
        graph = subject.graph(effort.seed)
        friends = np.transpose(graph.ends()).tolist()
        spokes = [(hub, agent) for hub in range(hubs) for agent in range(hub, agents, 10)]
        plain, hubbed = (Game(USUAL, links, agents=range(agents)) for links in (friends, friends + spokes))
        order = subject.failing(graph, effort.seed, False).tolist()
        plans = {"medium": audit(plain, "medium", order=order)} | {
            name: audit(hubbed, name, order=order, hub_degree=agents // 20) for name in ("high", "shielded")
        }
        rows.append(
            {"agents": agents, "hubs": hubs, "2α + β": hubbed.graph.visibility().exponent}
            | {name: a.regret / agents if a.incentive_compatible else np.nan for name, a in plans.items()}
        )
    chart, slopes = Chart("agents", "regret per agent", x_log=True, y_log=True), {}
    for name in plans:
        regrets = [row[name] for row in rows]
        chart.line(sizes, regrets, name, markers=True)
        slopes[name] = np.log(regrets[-1] / regrets[0]) / np.log(sizes[-1] / sizes[0])
    return Finding(
        "asymptotic-optimality",
        "Corollaries 2.8 and 2.12",
        "Where 2α + β < 1, the loss per agent vanishes as their number N grows.",
        f"On scale-free graphs, regret per agent goes as N^{slopes['medium']:.2f} under Medium Visibility."
        f" With a few hubs who each see a tenth of all (2α + β ≤ {max(row['2α + β'] for row in rows):.2f}),"
        f" it goes as N^{slopes['high']:.2f} under the repaired High Visibility, and as"
        f" N^{slopes['shielded']:.2f} under our shielded.",
        [Case(slopes[name] < -0.25) for name in ("medium", "high")],
        table=rows,
        figures={f"Regret per agent, in random order, with {_USUAL}.": chart},
    )


def _complete_graph() -> Finding:
    game = Game(USUAL, list(combinations(range(40), 2)))
    plans = {name: audit(game, name) for name in BUILT_IN}
    least = min(plan.missed for plan in plans.values() if plan.incentive_compatible)
    return Finding(
        "complete-graph",
        "Theorem 2.13",
        "When all see all, no incentive compatible mechanism is asymptotically optimal.",
        f"Among 40 agents with {_USUAL}, {_passed(list(plans.values()))} mechanisms pass the audit, and"
        f" each of those misses a better b with probability {least:.4f} or more. Only the proof covers all"
        " mechanisms.",
        [Case(not plan.incentive_compatible or plan.missed > 0) for plan in plans.values()],
        table=[
            {
                "mechanism": name,
                "incentive compatible": plan.incentive_compatible,
                "misses a better b": plan.missed,
            }
            for name, plan in plans.items()
        ],
    )
