"""Every value of an independent exact computation, and a few derived on paper."""

import json
import math

import networkx as nx
import pytest
from scipy import stats

from tests.needs import shared
from tipoff_planner import Game, audit, mixture, uniform
from tipoff_planner.mechanisms.kremer import next_threshold


def close(expected):
    return pytest.approx(expected, abs=1e-9, rel=0)


@pytest.fixture(scope="module")
def reference():
    return json.loads(shared("reference/planner.json").read_text())


def game_of(prior, edges=(), agents=1):
    options = {name: mixture((p, uniform(low, high)) for low, high, p in prior[name]) for name in "ab"}
    return Game(options, edges, agents=range(1, agents + 1))


def test_partitions_and_kremer_thresholds(reference):
    for prior in reference["priors"].values():
        options = game_of(prior).options
        found = [options.a.mean, options.b.mean, options.delta, options.b_wins]
        assert found == close([prior[key] for key in ("mu_a", "mu_b", "delta", "p_b_better")])
        assert options.cells() == (prior["K"] or 0)
        if prior["K"]:
            assert [min(options.cut(k), options.a.high) for k in range(prior["K"] + 1)] == close(
                prior["cuts"]
            )
            assert {m: options.cells(int(m)) for m in prior["K_prime"]} == prior["K_prime"]
            thresholds = [-math.inf]
            while thresholds[-1] < options.top:
                thresholds.append(next_threshold(options, thresholds[-1]))
            assert [min(t, options.a.high) for t in thresholds[1:]] == close(prior["kremer_thresholds"])
            printed_bound = (options.a.mean - options.b.mean / 2) / options.delta + 2
            assert printed_bound == close(prior["paper_lemma_2_1_upper_bound"])


def test_audits(reference):
    for case in reference["cases"]:
        game = game_of(reference["priors"][case["prior"]], case["edges"], case["N"])
        hub_degree = max(game.graph.degree(n - 1) for n in range(1, case["N"] + 1) if n not in case["hubs"])
        assert game.graph.hubs(hub_degree) == len(case["hubs"])
        for name, expected in case["results"].items():
            found = audit(game, name, hub_degree=hub_degree)
            for key in ("gap", "regret", "finish", "missed"):
                assert getattr(found, key) == close(expected[key]), (case["name"], name, key)
            assert len(found.violations[:5]) == len(expected["violations"])
            seen = {
                (v.position, v.advice, v.flag, *v.saw_b): [v.probability, v.gain] for v in found.violations
            }
            for v in expected["violations"]:
                told = (v["message"], "") if isinstance(v["message"], str) else v["message"]
                key = (v["agent"], told[0], told[1].replace("TRUE", ""), *map(str, v["saw_b"]))
                assert seen[key] == close([v["probability"], v["conditional_gain"]])


def test_unbounded_priors(reference):
    priors = [(stats.norm(1, 1), uniform(-1, 1)), (stats.expon(), uniform(0, 1))]
    for (a, b), expected in zip(priors, reference["unbounded_priors"].values(), strict=True):
        options = Game({"a": a, "b": b}, agents=[1]).options
        assert options.delta == close(expected["delta"])
        cuts = [options.cut(k) for k in range(1, options.cells())]
        assert cuts == pytest.approx(expected["interior_cuts"], abs=1e-6, rel=0)


def test_lemma_2_1_cuts_are_square_roots():
    # δ = 1/12, and the excess up to x is x²/12.
    options = Game({"a": uniform(-1, 5), "b": uniform(-5, 5)}, agents=[1]).options
    assert options.cells() == 25
    assert [options.cut(k) for k in range(25)] == close([math.sqrt(k) for k in range(25)])


def test_example_1_1_cannot_be_explored():
    game = Game({"road": uniform(0, 6), "train": uniform(1, 3)}, agents=range(36), costs=True)
    plan = audit(game)
    assert (plan.mechanism, plan.explorers, game.options.names) == ("none", {}, ("train", "road"))
    assert [plan.regret, plan.missed] == close([13, 1 / 3])


def test_theorem_2_10_fails_on_a_star():
    game = Game({"a": uniform(0, 1), "b": uniform(0, 0.9)}, [(1, 4), (2, 4), (3, 4)])
    (violation,) = audit(game, "high-as-printed", order=[1, 2, 3, 4]).violations
    assert (violation.agent, violation.advice, violation.saw_b) == ("4", "a", [])
    assert "gain 0.001923 by taking 'b'" in str(violation)
    assert audit(game, "high", order=[1, 2, 3, 4], hub_degree=1).incentive_compatible


def test_theorem_2_13_nothing_finishes_on_the_complete_graph():
    game = Game({"a": uniform(-1, 5), "b": uniform(-5, 5)}, nx.complete_graph(30))
    # One explorer reaches V_a < 1. Above that, P(V_b > V_a) = (4/6)·(2/10).
    assert audit(game).missed == close(2 / 15)
    assert game.graph.visibility().exponent >= 1
