"""Rounds played with drawn outcomes, against what the audit says of them."""

import itertools
import json
import statistics
from collections import defaultdict

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.planner.games import CLOSE, GAMBLE, best_response, draw_outcomes, games, play
from tipoff_planner import Game, Planner, audit, beliefs

TWO_HUBS = [(hub, other) for hub in (4, 9) for other in range(14)] + [(1, 2), (5, 6)]


def agrees(sample, expected):
    return abs(statistics.mean(sample) - expected) < 4 * statistics.stdev(sample) / len(sample) ** 0.5


@pytest.mark.parametrize(
    ("mechanism", "priors"),
    [
        ("medium", CLOSE),
        ("high", CLOSE),
        ("shielded", GAMBLE),
        ("shielded", {"a": stats.norm(1), "b": stats.t(3)}),
    ],
)
def test_rational_agents_obey_and_regret_and_beliefs_are_as_computed(mechanism, priors):
    plan = audit(Game(priors, TWO_HUBS, agents=range(14)), mechanism, hub_degree=3)
    regrets, advantages, rounds = [], defaultdict(list), 800
    for outcomes, status, moves in play(plan, rounds):
        assert (status.refused, status.void) == (0, None)
        regrets.append(sum(max(outcomes.values()) - outcomes[taken] for *_, taken in moves))
        for agent, advice, saw_b, _ in moves:
            for saw in (tuple(saw_b), None):
                advantages[agent, *advice, saw].append(outcomes["b"] - outcomes["a"])
    assert agrees(regrets, plan.regret)
    for agent, rows in beliefs(plan).items():
        for row in rows:
            if row["advice"] and row["probability"] > 0.1:
                seen = advantages[
                    agent, row["advice"], row["flag"], None if row["saw_b"] is None else tuple(row["saw_b"])
                ]
                assert agrees(seen, row["advantage"])
                assert len(seen) / rounds == pytest.approx(row["probability"], abs=0.07)


def test_rational_agents_disobey_kremer_on_a_path():
    plan = audit(Game(GAMBLE, nx.path_graph(3)), "kremer")
    statuses = [status for _, status, _ in play(plan, 600)]
    assert agrees([status.refused for status in statuses], plan.violations[0].probability)
    assert not any(status.guaranteed for status in statuses)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(games())
def test_rational_agents_obey_an_audited_plan_even_among_stubborn_ones(case):
    game, order, _ = case
    stubborn = {str(agent) for agent in order[1::3]}
    for _, _, moves in play(audit(game, order=order), 3, stubborn):
        assert all(taken == advice.option for agent, advice, _, taken in moves if agent not in stubborn)


def test_an_agent_left_alone_learns_from_her_friends():
    tables = json.loads(json.dumps(beliefs(audit(Game(GAMBLE, [(1, 2), (2, 3)]), "medium"), absent={3})))
    assert {row["advice"] for row in tables["3"]} == {None}
    plan = audit(Game(CLOSE, [(8, 9)], agents=range(10)))
    assert [best_response(beliefs(plan)["9"], None, "", saw_b) for saw_b in ([], ["8"])] == ["a", "b"]


def told(planner, agents, outcomes, lost=(), refuse=()):
    advice = []
    for agent in agents:
        advice.append(planner.ask(agent).option)
        taken = "a" if agent in refuse else advice[-1]
        if agent not in lost:
            planner.report(agent, taken, outcomes[taken])
    return "".join(advice)


def planner_for(mechanism, friends=(), **expected):
    """The cells of CLOSE end at 0.4, 0.8, 0.966 and 1."""
    return Planner(audit(Game(CLOSE, friends, agents=range(9)), mechanism, **expected))


def test_a_no_show_is_skipped():
    assert told(planner_for("medium"), [0, 2, 3, 5, 6], {"a": 0.9, "b": 0.1}) == "aabaa"


def test_a_lost_report_keeps_her_friends_blocked_and_offers_her_slot_again():
    planner = planner_for("medium", [(1, 2)], lost_reports=True)
    assert told(planner, range(8), {"a": 0.5, "b": 0.7}, lost={1}) == "ababaabb"
    assert planner.status().guaranteed


def test_until_somebody_reports_on_a_everybody_is_told_a():
    assert told(planner_for("medium"), range(4), {"a": 0.1, "b": 0.7}, lost={0, 1}) == "aaab"


def test_a_late_report_fills_its_slot():
    planner = planner_for("medium")
    assert told(planner, range(3), {"a": 0.5}, lost={1, 2}) == "abb"
    planner.report(1, "b", 0.7)
    planner.report(2, "b", 0.7)
    assert told(planner, range(3, 6), {"a": 0.5, "b": 0.7}) == "aab"


@pytest.mark.parametrize(("padded", "advice"), [(False, ("b", "conceded")), (True, ("a", ""))])
def test_a_friend_of_the_last_slots_lost_explorer_is_told_what_she_prefers(padded, advice):
    planner = planner_for("medium", [(3, 4)], lost_reports=padded)
    assert told(planner, range(4), {"a": 0.99, "b": 0.7}, lost={3}) == "aaab"
    assert (planner.ask(4), planner.status().guaranteed) == (advice, True)


@pytest.mark.parametrize(("a", "advice"), [(0.1, "abbbbb"), (0.5, "abaaaa")])
def test_after_refusals_medium_keeps_its_schedule_and_then_advises_the_best_known(a, advice):
    planner = planner_for("medium")
    assert told(planner, range(6), {"a": a, "b": 0.7}, refuse={1, 2, 3}) == advice
    assert planner.status().guaranteed


def test_a_refusal_stops_shielded_and_says_so():
    planner = planner_for("shielded")
    assert told(planner, range(4), {"a": 0.5, "b": 0.7}, refuse={1}) == "abaa"
    assert planner.ask(5).flag == "best-known"
    assert "'1' refused" in planner.status().void


def test_an_order_that_would_break_the_plan_is_conceded_to_and_another_explores():
    plan = audit(Game(GAMBLE, [(1, 8)], agents=range(9)), "kremer")
    assert plan.incentive_compatible
    planner = Planner(plan)
    told(planner, [0, 1, 8], {"a": 2, "b": 4.5})
    assert planner.ask(8) == ("a", "conceded")
    assert told(planner, range(2, 8), {"a": 2, "b": 4.5}).endswith("bb")
    assert planner.status().guaranteed


def late(planner, order, outcomes, delay, round=0):
    """Each agent's advice, when her report comes only after `delay` more have asked."""
    advice = {}
    for position, agent in enumerate(order):
        advice[agent] = planner.ask(agent, round)
        if position >= delay:
            option = advice[earlier := order[position - delay]].option
            planner.report(earlier, option, outcomes[option], round)
    return advice


@settings(max_examples=60, derandomize=True, deadline=None)
@given(games(), st.integers(1, 5))
def test_late_reports_and_another_order_leave_the_guarantee_whole(case, delay):
    game, order, hub_degree = case
    planner = Planner(audit(game, hub_degree=hub_degree))
    late(planner, order, draw_outcomes(game.options, lambda: 0.4), delay)
    assert planner.status().guaranteed


def test_with_late_reports_nobody_gains_by_disobeying_over_a_grid_of_outcomes():
    """The gains are added up from what is told and seen, with no help from the audit."""
    graph, gains, flags = nx.cycle_graph(14), defaultdict(float), set()
    planner, side = Planner(audit(Game(GAMBLE, graph), "shielded")), 40
    for i, j in itertools.product(range(side), repeat=2):
        outcomes = {"a": -1 + 6 * (i + 0.5) / side, "b": -5 + 10 * (j + 0.5) / side}
        advice = late(planner, range(14), outcomes, 1, f"{i} {j}")
        took_b = set()
        for agent, (option, flag) in advice.items():
            lead = (outcomes["b"] - outcomes["a"]) / side**2
            seen = frozenset(took_b & set(graph[agent]))
            gains[agent, option, flag, seen] += lead if option == "a" else -lead
            took_b |= {agent} if option == "b" else set()
            flags.add(flag)
    assert "conceded" in flags
    assert max(gains.values()) < 0.06  # The grid's coarseness, for those who are exactly indifferent.


@pytest.mark.parametrize(("outcome", "cause"), [(0.6, "second outcome"), (7, "rules out")])
def test_outcomes_that_the_model_rules_out_void_the_guarantee(outcome, cause):
    planner = planner_for("medium")
    told(planner, [0], {"a": outcome})
    told(planner, [1], {"a": 0.9}, refuse={1})
    assert cause in planner.status().void
