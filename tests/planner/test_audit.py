import math

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.planner.games import CLOSE, GAMBLE, games
from tipoff_broker.errors import InputError
from tipoff_planner import (
    A,
    B,
    Game,
    Mechanism,
    Message,
    Rule,
    a_below,
    a_between,
    audit,
    choice,
    label_between,
    schedule,
    uniform,
)
from tipoff_planner.auditor import Auditor
from tipoff_planner.events import B_WINS

quick = settings(max_examples=150, derandomize=True, deadline=None)


@quick
@given(games())
def test_medium_high_and_shielded_have_no_gap(case):
    game, order, hub_degree = case
    for mechanism in ("medium", "high", "shielded"):
        found = audit(game, mechanism, order=order, hub_degree=hub_degree)
        assert (found.gap, found.violations) == (0, []), mechanism


@quick
@given(games(), st.sets(st.integers(0, 44)))
def test_padded_medium_has_no_gap_whichever_reports_are_lost(case, lost):
    game, order, _ = case
    plan = audit(game, "medium", order=order, lost_reports=True)
    assert Auditor(plan.design, plan.order, lost).result().violations == []


@settings(quick, max_examples=40)
@given(games())
def test_auto_has_the_least_regret_of_all_that_pass(case):
    game, order, _ = case
    rivals = [
        audit(game, mechanism, order=order, hub_degree=degree)
        for mechanism in ("none", "no-visibility", "kremer", "medium", "high", "shielded")
        for degree in game.graph.hub_degrees()
    ]
    chosen = audit(game, order=order)
    assert chosen.incentive_compatible
    assert chosen.regret == pytest.approx(
        min(each.regret for each in rivals if each.incentive_compatible), abs=1e-7
    )


def test_a_race_that_sheds_runners_still_finds_a_good_plan(monkeypatch):
    game = Game(GAMBLE, nx.barabasi_albert_graph(300, 3, seed=1))
    best = audit(game, "shielded")
    monkeypatch.setattr(choice, "FULL_FIELD_WORK", 0)
    found = audit(game, "shielded")
    assert found.incentive_compatible
    assert best.regret <= found.regret < audit(game, "high").regret / 2


def test_kremer_is_caught_on_a_path():
    (violation,) = audit(Game(GAMBLE, [("ann", "bo"), ("bo", "cy")]), "kremer").violations
    assert str(violation) == (
        "Agent 'cy' (position 3), told 'b' after seeing no friend take 'b', expects to gain 1.732 by taking "
        "'a'. That happens with probability 0.2438."
    )


def test_auto_ignores_the_graph_only_when_the_order_is_known():
    # Agent 30 sees two of kremer's explorers, but in this order she comes when it no longer matters.
    game = Game(GAMBLE, [(2, 30), (3, 30)], agents=range(1, 31))
    assert audit(game, order=range(1, 31), hub_degree=2).mechanism == "kremer"
    assert audit(game, hub_degree=2).mechanism == "shielded"
    assert audit(game, refusals=True).mechanism == "medium"


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_units_do_not_change_the_verdict(scale, shift):
    priors = {
        "a": uniform(shift - scale, shift + 5 * scale),
        "b": uniform(shift - 5 * scale, shift + 5 * scale),
    }
    game = Game(priors, nx.path_graph(100))
    assert not audit(game, "kremer").incentive_compatible
    for mechanism, regret in (("medium", 44.4), ("shielded", 5.831765703)):
        found = audit(game, mechanism, hub_degree=2)
        assert found.incentive_compatible
        assert found.regret == pytest.approx(regret * scale, rel=1e-5, abs=0)


def test_a_sliver_of_delta_costs_no_more_time_than_there_are_agents():
    game = Game({"a": uniform(0, 1), "b": uniform(-1, 1.00002)}, agents=range(50))
    assert game.options.cells() > 10**9
    found = audit(game, "medium")
    assert found.incentive_compatible
    assert found.missed > 0.24


class Gossip(Mechanism):
    """Tells the second agent the truth about a, and everybody else nothing."""

    def advise(self, agent, past):
        if len(past.arrived) == 2:
            return Rule((a_below(self.options.b.mean), Message(B)))
        return Rule(otherwise=Message(A), forever=True)


def test_the_audit_judges_a_mechanism_of_ones_own_even_after_its_last_rule():
    found = audit(Game(GAMBLE, [(2, 9)], agents=range(1, 10)), Gossip)
    (violation,) = found.violations
    # She sees b exactly when V_a < 0, where V_a averages −1/2.
    assert (violation.agent, violation.saw_b) == ("9", ["2"])
    assert [violation.probability, violation.gain] == pytest.approx([1 / 6, 1 / 2])


class Clairvoyant(Mechanism):
    def advise(self, agent, past):
        return Rule((B_WINS, Message(B)))


class Sloppy(Mechanism):
    def advise(self, agent, past):
        return "b"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"mechanism": "best"}, "unknown mechanism"),
        ({"mechanism": "no_such_module:Class"}, "cannot load"),
        ({"mechanism": "json:JSONDecoder"}, "not a subclass"),
        ({"mechanism": Clairvoyant}, "where nobody has tried b"),
        ({"mechanism": Sloppy}, "must return a Rule"),
        ({"order": [0, 1, 0]}, "'0' comes more than once"),
        ({"order": [0, 7]}, "unknown agent 7"),
        ({"order": {0, 1}}, "not the set"),
        ({"order": "012"}, "not the str"),
        ({"hub_degree": -1}, "negative"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(InputError, match=cause):
        audit(Game(CLOSE, nx.path_graph(3)), **arguments)


def test_too_many_hubs_are_refused_and_auto_goes_on_without(monkeypatch):
    monkeypatch.setattr(schedule, "MOST_LABEL_BITS", 1000)
    game = Game(GAMBLE, nx.barabasi_albert_graph(300, 2, seed=1))
    with pytest.raises(InputError, match="raise hub_degree"):
        audit(game, "high", hub_degree=6)
    assert audit(game, hub_degree=6).incentive_compatible


_ends = st.sampled_from([-math.inf, 0.0, 1.0, 2.0, math.inf])
_atoms = st.one_of(
    st.tuples(_ends, _ends).map(lambda e: (a_between(*e), lambda a, j: e[0] <= a < e[1])),
    st.tuples(st.integers(0, 4), st.integers(0, 4)).map(
        lambda e: (label_between(*e), lambda a, j: e[0] <= j < e[1])
    ),
)


@quick
@given(_atoms, _atoms, _atoms, _atoms)
def test_events_combine_as_sets_do(p, q, r, s):
    event = ((p[0] | q[0]) - r[0]) | (~s[0] & q[0])
    for world in [(a, j) for a in (-1, 0, 0.5, 1, 2, 3) for j in range(5)]:
        one, two, three, four = (atom[1](*world) for atom in (p, q, r, s))
        assert event.holds(*world, True) == (((one or two) and not three) or (not four and two))
