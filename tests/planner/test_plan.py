"""`tipoff plan`, its Python function and its page."""

import json
import statistics
import tomllib
from collections import Counter

import networkx as nx
import pytest

from tests.needs import ROOT, chromium, cli
from tipoff.planning.luck import absences, behaviours, losses, rewards
from tipoff.planning.plan import plan
from tipoff_broker.errors import InputError
from tipoff_planner import Mechanism, Rule

EXAMPLE = ROOT / "examples/planner.toml"
ON_A_PATH = """
[network]
path = "path.csv"
[planner]
mechanism = "kremer"
order = ["ann", "bo", "<script>cy"]
a = { kind = "uniform", low = -1, high = 5, name = "<b>safe" }
b = { kind = "uniform", low = -5, high = 5, name = "=1+1" }
"""


@pytest.fixture
def on_a_path(tmp_path):
    (tmp_path / "path.csv").write_text("source,target\nann,bo\nbo,<script>cy\n")
    (tmp_path / "scenario.toml").write_text(ON_A_PATH)
    return tmp_path / "scenario.toml"


def test_a_failed_audit_prints_its_json_and_exits_1(on_a_path, tmp_path):
    done = cli("plan", on_a_path, "--json", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert done.returncode == 1
    assert (found["mechanism"], found["incentive_compatible"], found["finish"]) == ("kremer", False, 3)
    assert [found["gap"], found["regret"]] == pytest.approx([19 / 45, 1.8])
    assert found["violations"][0]["agent"] == "<script>cy"
    assert json.loads((tmp_path / found["folder"] / "plan.json").read_text())["gap"] == found["gap"]


def test_the_papers_example_is_explained(tmp_path):
    done = cli("plan", ROOT / "examples/planner-commute.toml", cwd=tmp_path)
    words = " ".join(done.stdout.split())
    assert done.returncode == 0
    for expected in ("impossible: δ = 0", "Regret stays 0.3611 per agent", "2α + β", "high-as-printed pass"):
        assert expected in words


def test_a_scenario_without_a_planner_exits_2(tmp_path):
    (tmp_path / "scenario.toml").write_text("seed = 1")
    done = cli("plan", "scenario.toml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "no [planner] table" in done.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("order", ["random", "breadth-first"])
def test_on_average_auto_has_a_fifth_of_the_regret_of_the_papers_best(order):
    ours = papers = 0
    for seed in range(10):
        planned = plan(EXAMPLE, overrides={"seed": seed, "planner.order": order})
        audits = [planned.setting.audit(name) for name in ("no-visibility", "medium", "high")]
        assert planned.audit.incentive_compatible
        ours += planned.audit.regret
        papers += min(each.regret for each in audits if each.incentive_compatible)
    assert ours <= papers / 5


class Idle(Mechanism):
    def advise(self, agent, past):
        return Rule()


@pytest.mark.parametrize(
    ("graph", "mechanism", "why"),
    [
        (nx.complete_graph(20), "auto", "Theorem 2.13"),
        (nx.star_graph(20), "medium", "Under medium, exploration can't finish on this graph"),
        (nx.star_graph(20), "none", "Without a planner"),
        (nx.star_graph(20), "tests.planner.test_plan:Idle", "Idle does not finish exploring."),
    ],
)
def test_it_says_why_exploration_does_not_finish(graph, mechanism, why):
    assert why in plan(EXAMPLE, overrides={"planner.mechanism": mechanism}, graph=graph).summary["obstacle"]


def test_a_graph_in_memory_is_not_saved_as_a_generated_one(tmp_path):
    plan(EXAMPLE, graph=nx.path_graph(3)).save(tmp_path)
    assert tomllib.loads((tmp_path / "scenario.toml").read_text())["network"]["kind"] == "file"


def test_a_slow_rival_is_left_out_of_the_comparison(monkeypatch, tmp_path):
    monkeypatch.setattr("tipoff.planning.plan.MOST_WORK_TO_COMPARE", 700)
    planned = plan(EXAMPLE)
    assert planned.summary["not_audited"] == ["high", "medium", "no-visibility", "high-as-printed"]
    assert "Too large to audit" in planned.save(tmp_path).read_text()


def test_a_mailing_list_is_a_clique():
    lists = {"network.kind": "mailing-list", "network.users": 12, "tastes.groups": 3}
    graph = plan(EXAMPLE, overrides=lists).setting.game.graph
    assert all(len(graph.friends(n)) == 3 and n in graph.friends(graph.friends(n)[0]) for n in range(12))


def test_ones_own_mechanism_stands_beside_the_scenario():
    found = plan(EXAMPLE, overrides={"planner.mechanism": "planner_mechanism:Eager"}).summary
    assert (found["mechanism"], found["gap"]) == ("planner_mechanism:Eager", pytest.approx(2))
    assert len(found["comparison"]) == 8


def test_every_kind_of_prior(tmp_path):
    (tmp_path / "trips.csv").write_text("day,minutes\nmon,30\ntue,34\nwed,31\nthu,45\n")
    parts = [
        {"kind": "scipy", "distribution": "gamma", "parameters": {"a": 3, "scale": 10}, "weight": 3},
        {"kind": "uniform", "low": 50, "high": 70},
    ]
    overrides = {
        "planner.outcomes": "costs",
        "planner.a": {"kind": "mixture", "parts": parts, "name": "road"},
        "planner.b": {
            "kind": "histogram",
            "path": str(tmp_path / "trips.csv"),
            "column": "minutes",
            "name": "train",
        },
    }
    options = plan(EXAMPLE, overrides=overrides).summary["options"]
    assert options == [
        {"name": "train", "mean": pytest.approx(35)},
        {"name": "road", "mean": pytest.approx(37.5)},
    ]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("b", {"kind": "scipy", "distribution": "cauchy"}, "planner.b: the prior cauchy has no finite mean"),
        ("b", {"kind": "scipy", "distribution": "normal"}, "did you mean 'norm'"),
        ("b", {"kind": "scipy", "distribution": "gamma"}, "gamma needs a"),
        ("b", {"kind": "normal"}, "kind is one of uniform"),
        ("a.low", 9, "planner.a: a uniform prior needs low < high"),
        ("a.name", "b", "both options are called"),
        ("mechanism", "sheilded", "did you mean 'shielded'"),
        ("order", [0, 1], "leaves out 998"),
        ("order", ["nobody"], "planner.order: unknown agent"),
        ("agents", {"rational": 0.5}, "add up to 0.5"),
    ],
)
def test_bad_scenarios(key, value, cause):
    with pytest.raises(InputError, match=cause):
        plan(EXAMPLE, overrides={f"planner.{key}": value})


def test_generated_lists_need_tastes():
    with pytest.raises(InputError, match=r"toml: network.*\[tastes\].*add"):
        plan(EXAMPLE, overrides={"network.kind": "mailing-list"})


def test_a_stored_scenario_without_tastes_loads_again(on_a_path, tmp_path):
    first = plan(on_a_path)
    assert plan(first.save(tmp_path / "out").with_name("scenario.toml")).audit.gap == first.audit.gap


def test_luck_follows_the_scenario():
    mix = {"rational": 0.7, "obedient": 0.2, "stubborn": 0.1}
    planned = plan(
        EXAMPLE, overrides={"planner.agents": mix, "planner.no_shows": 0.25, "planner.rounds": 1000}
    )
    setting = planned.setting
    assert planned.audit.mechanism == "medium"
    assert Counter(behaviours(setting)) == {"rational": 700, "obedient": 200, "stubborn": 100}
    assert statistics.mean(int(absences(setting, user).sum()) for user in range(1000)) == pytest.approx(
        250, abs=2
    )
    assert not losses(setting, 7).any()
    a, b = rewards(setting)
    assert (b > a).mean() == pytest.approx(0.3, abs=0.05)


def test_the_page_keeps_names_as_text(on_a_path, tmp_path):
    from playwright.sync_api import sync_playwright

    report = plan(on_a_path).save(tmp_path / "out")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.goto(report.as_uri())
        assert page.inner_text("h1") == "Advice between <b>safe and =1+1"
        assert "Agent '<script>cy' (position 3)" in page.inner_text(".callout.bad")
        assert all(page.is_visible(f"#{name}") for name in ("partition", "explorers", "regret"))
