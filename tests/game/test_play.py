"""What the game measures, in the simulator."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tipoff
from tests import needs
from tests.core.worlds import STREAM, protocol_counts, tables
from tests.game import plugins
from tests.game.scenarios import GAMBLE, figures, game, on_a_path, stormy
from tests.planner.games import draw_outcomes, games
from tipoff_broker.game import Part, Turn, Word
from tipoff_peer.game.player import Player
from tipoff_planner import Planner, audit
from tipoff_planner.adviser import Adviser, brief


def simulate(scenario):
    return figures(tipoff.run(scenario, on="sim"))


def fault(kind, *users, **keys):
    return {"kind": kind, "users": list(users or ["planner"]), **keys}


@pytest.mark.parametrize("mechanism", ["auto", "medium", "high", "shielded", "none"])
def test_rational_peers_obey_an_audited_plan_and_regret_is_as_computed(mechanism):
    scenario = game(40, mechanism=mechanism, rounds=1500)
    found, plan = simulate(scenario), tipoff.plan(scenario).audit
    regret = found["regret"]
    assert found["compliance"] == {
        "rational": {"agents": 40, "advised": 60_000, "disobeyed": 0, "alone": 0, "rate": 1}
    }
    assert found["guarantee"]["holds"]
    assert regret["exact"] == plan.regret == pytest.approx(regret["exact_as_played"])
    assert regret["measured"] == pytest.approx(plan.regret, abs=3.5 * regret["standard_error"])
    assert regret["standard_error"] < 0.06 * plan.regret
    assert found["missed"]["measured"] == pytest.approx(plan.missed, abs=0.04)


def test_costs_and_names_in_either_order():
    road, train = ({"kind": "uniform", "low": low, "high": high} for low, high in ((0, 5), (1, 3)))
    found = simulate(
        game(a=road | {"name": "road"}, b=train | {"name": "train"}, outcomes="costs", rounds=3000)
    )
    regret = found["regret"]
    assert found["options"] == ["train", "road"]
    assert regret["measured"] == pytest.approx(regret["exact"], abs=3.5 * regret["standard_error"])
    assert regret["exact"] < regret["without_planner"]


def test_peers_disobey_kremer_on_a_path_as_often_as_the_audit_says(tmp_path):
    scenario = on_a_path(tmp_path, 3, mechanism="kremer", rounds=4000)
    found, violations = simulate(scenario), tipoff.plan(scenario).audit.violations
    assert list(found["disobeyed"]) == ["2"]
    assert found["disobeyed"]["2"] / 4000 == pytest.approx(sum(v.probability for v in violations), abs=0.03)
    assert found["guarantee"]["reasons"] == [{"why": str(violations[0]), "rounds": 4000}]
    obedient = simulate(on_a_path(tmp_path, 3, mechanism="kremer", agents="obedient"))
    assert obedient["compliance"]["obedient"]["rate"] == 1


def test_a_friend_who_is_down_goes_unseen(tmp_path):
    scenario = on_a_path(tmp_path, 3, mechanism="kremer", faults=[fault("kill", 1, at_tick=2)])
    assert simulate(scenario)["disobeyed"] == {}


@pytest.mark.parametrize(("asked", "mechanism"), [("medium", "medium"), ("auto", "shielded")])
def test_no_shows_and_lost_reports_leave_the_guarantee_whole(asked, mechanism):
    found = simulate(game(40, mechanism=asked, no_shows=0.2, lost_reports=0.2, rounds=150))
    regret, messages = found["regret"], found["messages"]
    assert (found["mechanism"], found["guarantee"]["holds"], found["disobeyed"]) == (mechanism, True, {})
    assert found["no_shows"] == 6000 - messages["questions"] == pytest.approx(1200, rel=0.1)
    assert found["lost_reports"] == messages["advice"] - messages["reports"] == pytest.approx(960, rel=0.1)
    assert regret["measured"] == pytest.approx(regret["exact_as_played"], abs=3.5 * regret["standard_error"])


@pytest.mark.parametrize(("mechanism", "holds"), [("medium", True), ("shielded", False)])
def test_whether_refusals_void_the_guarantee(mechanism, holds):
    found = simulate(game(30, mechanism=mechanism, agents={"rational": 0.5, "stubborn": 0.5}))
    assert found["compliance"]["stubborn"]["disobeyed"] > 0 == found["compliance"]["rational"]["disobeyed"]
    assert found["guarantee"]["holds"] == holds
    assert all("refused" in reason["why"] for reason in found["guarantee"]["reasons"])


def test_while_the_planner_is_down_peers_decide_alone(tmp_path):
    found = simulate(on_a_path(tmp_path, 12, faults=[fault("kill")]))
    regret = found["regret"]
    assert [found["compliance"]["rational"][key] for key in ("advised", "alone", "rate")] == [0, 2400, None]
    assert regret["measured"] == pytest.approx(regret["without_planner"], abs=3.5 * regret["standard_error"])
    assert "agent '0' decided alone" in found["guarantee"]["reasons"][0]["why"]


def test_with_no_advice_a_peer_copies_a_friend_who_knows(tmp_path):
    """The last one's friend was told the better option, so she loses nothing by the planner's death."""
    alone = simulate(on_a_path(tmp_path, 20, mechanism="shielded", faults=[fault("kill", at_tick=19)]))
    advised = simulate(on_a_path(tmp_path, 20, mechanism="shielded"))
    assert alone["compliance"]["rational"]["alone"] == 200
    assert alone["regret"]["measured"] == advised["regret"]["measured"]


@pytest.mark.parametrize("seed", range(25))
def test_the_game_changes_no_count_of_word_of_mouth(seed):
    scenario = stormy(seed)
    both = tipoff.run(scenario, on="sim")
    assert figures(both)["turns"] == both.summary["users"]
    if "tastes" in scenario:
        faults = [fault for fault in scenario["faults"] if fault.get("users") != ["planner"]]
        alone = tipoff.run(scenario | {"planner": None, "faults": faults}, on="sim")
        assert (protocol_counts(both), tables(both)) == (protocol_counts(alone), tables(alone))
        assert both.summary["survivors"] == alone.summary["survivors"]


@settings(max_examples=25)
@given(games(), st.sampled_from(["medium", "high", "shielded", "kremer"]), st.randoms(use_true_random=False))
def test_rounds_played_together_get_the_advice_that_the_library_gives_each(case, mechanism, chance):
    played, order, hub_degree = case
    plan, options, rounds = audit(played, mechanism, hub_degree=hub_degree), played.options, range(5)
    adviser = Adviser(Part(role="", brief=brief(plan.live_design, len(rounds), 7)))
    outcomes = [draw_outcomes(options, lambda: chance.uniform(0.01, 0.99)) for _ in rounds]
    with Planner(plan, seed=7) as library:
        for agent in order[:12]:
            asks = "".join(chance.choice("????-") for _ in rounds)
            ((_, word),) = adviser.play(Turn(user=0), [(agent, Word(seq=1, asks=asks))])
            took, rewards = ["-"] * 5, [None] * 5
            for n in (n for n in rounds if asks[n] == "?"):
                option, flag = word.messages[word.advice[n]]
                assert library.ask(agent, n) == (options.names[option], flag)
                if (option := chance.choice([option] * 6 + [1 - option, None])) is not None:
                    name = options.names[option]
                    took[n], rewards[n] = "ab"[option], options.sign * outcomes[n][name]
                    library.report(agent, name, outcomes[n][name], n)
            adviser.play(Turn(user=0), [(agent, Word(seq=2, took="".join(took), rewards=rewards))])
        void = {n for numbers in adviser.news().values() for n in numbers}
        assert void == {n for n in rounds if library.status(n).void}


@pytest.mark.parametrize(
    ("target", "method", "bug", "check"),
    [
        (Adviser, "recall", plugins.forget, "one-answer"),
        (Adviser, "play", plugins.copy_to_user_0, "advice-private"),
        (Player, "play", plugins.pass_the_advice_on, "advice-private"),
        (Player, "play", plugins.publish_the_report, "rewards-private"),
    ],
)
def test_each_check_catches_its_bug(monkeypatch, target, method, bug, check):
    scenario = game(order="by-id", faults=[fault("restart", at_tick=8, ticks=1)] * (check == "one-answer"))
    assert tipoff.run(scenario, on="sim").verdict == "valid"
    monkeypatch.setattr(target, method, bug)
    result = tipoff.run(scenario, on="sim")
    assert result.verdict == "invalid"
    assert [found["name"] for found in result.summary["checks"] if found["violations"]] == [check]


def test_faults_that_cannot_name_the_planner(tmp_path):
    with pytest.raises(tipoff.InputError, match="a partition can't name the planner"):
        simulate(game(faults=[fault("partition")]))
    with pytest.raises(tipoff.InputError, match="no user 'planner'"):
        tipoff.run(STREAM | {"faults": [fault("kill")]}, on="sim")
    (tmp_path / "edges.csv").write_text("source,target\nplanner,ann\n")
    with pytest.raises(tipoff.InputError, match="both the planner and a user"):
        simulate(game(faults=[fault("kill")]) | {"network": {"path": str(tmp_path / "edges.csv")}})


def test_a_game_too_large_for_the_memory_is_refused():
    with pytest.raises(tipoff.InputError, match="50,000 rounds among 100,000 agents"):
        simulate(game(100_000, rounds=50_000))


def test_the_command_and_the_page_show_the_game(tmp_path):
    names = ["--set", 'planner.b.name="<b>[red]\\u001b[2J"', "--set", "planner.mechanism=medium"]
    done = needs.cli("run", needs.ROOT / "examples/game.toml", "--on=sim", *names, "--out", tmp_path)
    found = json.loads((tmp_path / "result.json").read_text())["planner"]
    assert done.returncode == 0
    assert f"Regret: {found['regret']['measured']:.4g} a round (95% interval" in done.stdout
    assert "<b>[red]" in done.stdout
    assert "\x1b" not in done.stdout
    page = (tmp_path / "report.html").read_text()
    assert "held in every round" in page
    assert "&lt;b&gt;[red]" in page
    assert (tmp_path / "tables/compliance.csv").exists()


def test_one_round_beside_word_of_mouth_has_a_page_but_no_interval(tmp_path):
    result = tipoff.run(STREAM | {"planner": GAMBLE}, on="sim", out=tmp_path)
    assert figures(result)["regret"]["interval"] is None
    assert {"regret.svg", "messages.svg"} <= {path.name for path in (tmp_path / "figures").iterdir()}
