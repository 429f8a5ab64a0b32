import math
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from tests.planner.games import CLOSE, GAMBLE
from tipoff_broker.errors import InputError
from tipoff_planner import AlreadyReported, Game, Planner, Prior, audit, histogram, mixture, uniform
from tipoff_planner import planner as planner_module
from tipoff_planner.journal import Journal

PLAN = audit(Game(CLOSE, agents=range(30)), "medium")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float32, Decimal, Fraction])
def test_an_outcome_may_be_any_kind_of_number(kind):
    planner = Planner(PLAN)
    planner.report(0, planner.ask(0).option, kind(0.5))
    assert planner.status().outcomes == {"a": 0.5}
    assert mixture([(kind(1), uniform(kind(0), kind(1)))]).mean == 0.5


@pytest.mark.parametrize("agents", [100, "ann"])
def test_a_number_or_a_name_is_not_a_list_of_agents(agents):
    with pytest.raises(InputError, match="range"):
        Game(CLOSE, agents=agents)


def test_agents_arrive_as_listed_and_then_by_id():
    def arrivals(agents):
        plan = audit(Game(CLOSE, [("bo", 10), (9, "ann")], agents=agents))
        return " ".join(plan.design.game.graph.ids[agent] for agent in plan.order)

    assert arrivals(["di", "bo"]) == "di bo 9 10 ann"
    assert arrivals({*"fedc"}) == "c d e f 9 10 ann bo"


def test_a_game_resumes_in_whatever_order_it_is_given(tmp_path):
    friends = [("ann", "bo"), ("bo", "cy"), ("cy", "di"), ("ed", "flo")]
    backwards = [pair[::-1] for pair in reversed(friends)]
    with Planner(audit(Game(CLOSE, friends)), tmp_path / "state") as planner:
        planner.report("ann", planner.ask("ann").option, 0.1)
        told = planner.ask("di")
    for game in (
        Game(CLOSE, backwards),
        Game(CLOSE, set(friends), agents={"ann", "bo", "cy"}),
        Game(CLOSE, nx.Graph(backwards)),
        Game(CLOSE, friends, agents=["ann", "cy", "bo"]),
    ):
        with Planner(audit(game), tmp_path / "state") as planner:
            assert (planner.ask("di"), planner.status().asked) == (told, 2)
            with pytest.raises(AlreadyReported):
                planner.report("ann", "a", 0.1)
    with pytest.raises(InputError, match="friendships"):
        Planner(audit(Game(CLOSE, [*friends, ("ann", "cy")])), tmp_path / "state")


def test_costs_and_names_in_either_order():
    priors = {"road": uniform(0, 5), "train": uniform(1, 3)}
    for options in (priors, dict(reversed(priors.items()))):
        planner = Planner(audit(Game(options, agents=list("wxyz"), costs=True), "medium"))
        assert planner.ask("w").option == "train"
        planner.report("w", "train", 2.9)
        assert planner.ask("x").option == "road"
        assert planner.status().outcomes == {"train": 2.9}


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ((1, "b", math.nan), "not a finite number"),
        ((1, "b", -math.inf), "not a finite number"),
        ((1, "b", 10**400), "not a finite number"),
        ((1, "b", Decimal("sNaN")), "not a finite number"),
        ((1, "b", "0.5"), "not a finite number"),
        ((1, "c", 0.5), "unknown option 'c'"),
        (("nobody", "b", 0.5), "unknown agent 'nobody'"),
        ((2, "b", 0.5), "without having asked"),
        ((0, "a", 0.9), "already reported"),
    ],
)
def test_a_bad_report_changes_nothing(tmp_path, report, cause):
    with Planner(PLAN, tmp_path / "state") as planner:
        planner.ask(0)
        planner.report(0, "a", 0.5)
        planner.ask(1)
        before = planner.status()
        with pytest.raises(InputError, match=cause) as caught:
            planner.report(*report)
        assert isinstance(caught.value, AlreadyReported) == (cause == "already reported")
        assert planner.status() == before
    with Planner(PLAN, tmp_path / "state") as planner:
        assert planner.status() == before


SERVICE = """
import sys
from tipoff_planner import Game, Planner, audit, uniform
game = Game({"a": uniform(0, 1), "b": uniform(0, 0.8)}, [(9, n) for n in range(9)], agents=range(10))
planner = Planner(audit(game, "high", hub_degree=1), sys.argv[1], fsync=False)
for round in range(int(sys.argv[2])):
    for agent in range(10):
        option, flag = planner.ask(agent, round)
        print(round, agent, option, flag, flush=True)
        if planner.status(round).reported == agent:
            planner.report(agent, option, {"a": 0.1, "b": 0.7}[option], round)
"""


def test_after_sigkill_it_resumes_with_the_same_answers(tmp_path):
    # With V_a = 0.1 the answers turn on the private label, so a planner that forgot would differ.
    command = [sys.executable, "-c", SERVICE, tmp_path / "state"]
    with subprocess.Popen([*command, "1000000"], stdout=subprocess.PIPE, text=True) as service:
        before = [service.stdout.readline() for _ in range(305)]
        service.send_signal(signal.SIGKILL)
        before += service.stdout.readlines()
    rounds = str(len(before) // 10 + 2)
    after = subprocess.run([*command, rounds], capture_output=True, text=True, check=True).stdout
    assert after.startswith("".join(before))
    assert {line.split()[2] for line in after.splitlines() if line.split()[1] == "1"} == {"a", "b"}


def test_rounds_that_leave_memory_come_back_the_same(monkeypatch):
    def answers():
        planner, found = Planner(PLAN), []
        for agent in range(8):
            for round, a in enumerate([0.1, 0.5, 0.9, 0.99]):
                found.append(planner.ask(agent, round).option)
                planner.report(agent, found[-1], {"a": a, "b": 0.6}[found[-1]], round)
        return found

    expected = answers()
    monkeypatch.setattr(planner_module, "ROUNDS_IN_MEMORY", 1)
    monkeypatch.setattr(planner_module, "ANSWERS_IN_MEMORY", 1)
    assert answers() == expected
    assert expected[-4:] == ["b", "b", "a", "a"]


def test_a_thousand_small_rounds_side_by_side_are_not_replayed(monkeypatch):
    planner, rounds = Planner(PLAN), range(1000)
    first = [planner.ask(0, round) for round in rounds]
    monkeypatch.setattr(Journal, "entries", lambda *_: pytest.fail("a round was replayed"))
    assert [planner.ask(0, round) for round in rounds] == first


def test_an_answer_that_could_not_be_recorded_was_never_given(monkeypatch):
    planner = Planner(PLAN)
    with monkeypatch.context() as full_disk:
        full_disk.setattr(Journal, "append", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            planner.ask(0)
    assert planner.status().asked == 0


def test_threads_get_one_answer_each():
    planner = Planner(PLAN)

    def visit(agent):
        advice = planner.ask(agent)
        planner.report(agent, advice.option, 0.5)
        return advice

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(visit, range(30)))
    assert answers == [planner.ask(agent) for agent in range(30)]
    assert planner.status().reported == 30


def test_state_is_private_and_belongs_to_one_planner(tmp_path):
    state = tmp_path / "state"
    with Planner(PLAN, state) as planner:
        planner.ask(0)
        assert all(file.stat().st_mode & 0o077 == 0 for file in tmp_path.iterdir())
        with pytest.raises(InputError, match="another planner"):
            Planner(PLAN, state)
    with pytest.raises(InputError, match="other priors"):
        Planner(audit(Game(GAMBLE, agents=range(30)), "medium"), state)
    database = sqlite3.connect(state, isolation_level=None)
    database.execute("UPDATE plan SET version = 2")
    database.close()
    with pytest.raises(InputError, match="format version 2"):
        Planner(PLAN, state)


def test_a_state_file_that_was_there_is_made_private(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "state").touch()
    for agent in range(2):  # Empty, and then as if from a backup.
        (tmp_path / "state").chmod(0o644)
        with Planner(PLAN, "~/state") as planner:
            planner.ask(agent)
            modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
        assert modes == {"state": 0o600, "state-wal": 0o600}


def test_a_state_in_a_missing_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="can't keep the planner's state"):
        Planner(PLAN, tmp_path / "missing/state")


def test_a_file_that_is_no_state_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes " * 100)
    (tmp_path / "notes").chmod(0o644)
    with pytest.raises(InputError, match="not a database"):
        Planner(PLAN, tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "my notes " * 100
    assert (tmp_path / "notes").stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: stats.cauchy(), "no finite mean"),
        (lambda: stats.pareto(1), "no finite mean"),
        (lambda: stats.poisson(3), "continuous"),
        (lambda: stats.norm(0, -1), "out of range"),
        (lambda: uniform(1, 1), "low < high"),
        (lambda: uniform(0, math.inf), "lie within"),
        (lambda: Prior([0, 1], [0]), "not all zero"),
        (lambda: mixture([(-1, uniform(0, 1))]), "positive weight"),
        (lambda: histogram([1, math.nan]), "finite"),
        (lambda: histogram([2, 2, 2]), "two different"),
    ],
)
def test_bad_priors(make, cause):
    with pytest.raises(InputError, match=cause):
        Game({"a": make(), "b": uniform(0, 1)}, agents=[1])


@pytest.mark.parametrize(
    "a", [stats.pareto(1.2), stats.t(1.5, 2), stats.beta(0.5, 0.5, 0, 3), stats.lognorm(2)]
)
def test_scipy_priors_agree_with_quadrature(a):
    b = stats.norm(1.2, 1)
    options = Game({"a": a, "b": b}, agents=[1]).options
    assert options.a.mean == pytest.approx(a.mean(), abs=1e-7)
    assert options.delta == pytest.approx(integrate.quad(a.cdf, a.support()[0], 1.2)[0], abs=1e-6)
    assert options.b_wins == pytest.approx(integrate.quad(lambda u: b.sf(a.ppf(u)), 0, 1)[0], abs=1e-6)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(-50, 50) | st.just(10**6), min_size=2).filter(lambda xs: len(set(xs)) > 1))
def test_a_histogram_keeps_the_mean_and_range_of_its_outcomes(outcomes):
    prior = histogram(outcomes)
    assert prior.mean == pytest.approx(np.mean(outcomes), abs=1e-6)
    assert prior.low <= min(outcomes) < max(outcomes) <= prior.high


@pytest.mark.parametrize("options", [dict(enumerate(CLOSE.values())), list(CLOSE.values())])
def test_options_need_strings_for_names(options):
    with pytest.raises(InputError, match="a string"):
        Game(options, agents=[1])


def test_one_outlier_does_not_smear_a_histogram():
    assert histogram([*np.linspace(0, 1, 999), 1e6]).quantile(0.5) == pytest.approx(0.5, abs=0.01)
