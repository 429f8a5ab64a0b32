"""The game over real brokers, with the planner in a process of its own."""

import json
import subprocess

import psutil
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

import tipoff
from tests import needs
from tests.cluster.conftest import own_mosquitto  # noqa: F401
from tests.game.scenarios import assert_agrees_with_the_simulator, figures, game, on_a_path, stormy

PLUGINS = "tests.game.plugins"
RESTART = {"kind": "restart", "users": ["planner"], "at_tick": 6, "ticks": 2}


@pytest.fixture
def broker(own_mosquitto):  # noqa: F811
    port = own_mosquitto()
    return port, f"mqtt://ann:p%40ss%2Fword@127.0.0.1:{port}"


def planners():
    children = psutil.Process().children(recursive=True)
    with_names = (
        (child, child.as_dict(["cmdline"])["cmdline"] or []) for child in children if child.is_running()
    )
    return [child for child, words in with_names if words[3:5] == ["tipoff", "planner"]]


def faults_of(result):
    return [(fault["kind"], fault["origin"], fault["users"]) for fault in result.summary["faults"]]


@pytest.mark.parametrize(("seed", "clock"), [(1, "lockstep"), (2, "lockstep"), (4, "free")])
def test_random_faults_give_the_figures_of_the_simulator(seed, clock):
    assert_agrees_with_the_simulator(stormy(seed, clock))


def test_live_peers_disobey_kremer_on_a_path(tmp_path):
    scenario = on_a_path(tmp_path, 3, mechanism="kremer", cluster={"peers_per_process": 1})
    found = figures(assert_agrees_with_the_simulator(scenario, broker="amqtt"))
    assert found["disobeyed"]["2"] > 0
    assert not found["guarantee"]["holds"]


def test_what_crosses_the_broker(broker):
    port, url = broker
    heard, listener = [], Client(CallbackAPIVersion.VERSION2)
    listener.username_pw_set("ann", "p@ss/word")
    listener.on_message = lambda _client, _data, message: heard.append((message.topic, message.payload))
    listener.on_subscribe = lambda *_: heard.append(("subscribed", b""))
    listener.connect("127.0.0.1", port)
    listener.subscribe([("tipoff/+/+/actions", 0), ("tipoff/+/+/to/#", 0), ("tipoff/+/+/tips", 0)])
    listener.loop_start()
    try:
        needs.wait_for(lambda: heard)
        result = tipoff.run(game(rounds=50), broker=url)
        found = result.summary["planner"]
        needs.wait_for(lambda: len(heard) > found["wire"]["publishes"])
    finally:
        listener.disconnect()
        listener.loop_stop()
    assert (found["messages"]["packets"], found["disobeyed"], result.counts["publishes"]) == (4 * 12, {}, 0)
    assert sum(len(payload) for _, payload in heard) == found["wire"]["bytes"]
    for topic, payload in heard[1:]:
        packet, (sender, *rest) = json.loads(payload), topic.split("/")[2:]
        assert "rewards" not in packet or rest == ["to", "planner", "game"]
        assert "advice" not in packet or (sender, rest) == ("planner", ["to", str(packet["agent"]), "game"])
        assert rest != ["actions"] or packet.keys() == {"seq", "took"}


def test_the_planner_really_stops_dies_and_resumes():
    running = tipoff.start(game(600, cluster={"tick_ms": 50, "peers_per_process": 300}, rounds=20))
    running.inject("pause", users=["planner"], ticks=10**6)
    (first,) = planners()
    assert first.environ()["TIPOFF_BROKER_PASSWORD"] not in " ".join(first.cmdline())
    needs.wait_for(lambda: first.status() == psutil.STATUS_STOPPED)
    running.inject("kill", users=["planner"])
    needs.wait_for(lambda: not first.is_running())
    running.inject("restart", users=["planner"])
    needs.wait_for(planners)
    running.stop()
    result = running.wait()
    assert faults_of(result) == [(kind, "by hand", ["planner"]) for kind in ("pause", "kill", "restart")]
    assert (result.verdict, planners()) == ("unknown", [])


def test_a_planner_killed_in_the_middle_of_an_answer_is_started_again(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPOFF_TEST_MARKER", str(tmp_path / "died"))
    result = tipoff.run(on_a_path(tmp_path, 8, mechanism=f"{PLUGINS}:DiesAtUser3", agents="obedient"))
    assert faults_of(result) == [(kind, "unplanned", ["planner"]) for kind in ("kill", "restart")]
    obedient = figures(result)["compliance"]["obedient"]
    assert (obedient["advised"], obedient["alone"]) == (7 * 200, 200)


def test_a_peer_killed_while_choosing_holds_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setenv("TIPOFF_TEST_MARKER", str(tmp_path / "died"))
    scenario = on_a_path(tmp_path, 6, mechanism="medium", cluster={"peers_per_process": 1})
    result = tipoff.run(scenario | {"protocol": {"kind": f"{PLUGINS}:User3DiesChoosing"}})
    assert faults_of(result) == [("kill", "unplanned", ["3"])]
    assert (figures(result)["no_shows"], figures(result)["guarantee"]["holds"]) == (200, True)


def test_the_checks_catch_bugs_in_other_processes():
    scenario = game(faults=[RESTART], mechanism=f"{PLUGINS}:Forgetful")
    result = tipoff.run(scenario | {"protocol": {"kind": f"{PLUGINS}:Boasts"}})
    broken = [check["name"] for check in result.summary["checks"] if check["violations"]]
    assert (result.verdict, broken) == ("invalid", ["one-answer", "rewards-private"])


def test_a_mechanism_that_fails_in_the_planner_ends_the_run():
    with pytest.raises(tipoff.InputError, match=r"Crashes failed \(plugins.py, line \d+\).*planted"):
        tipoff.run(game(mechanism=f"{PLUGINS}:Crashes"))


def test_a_planner_and_a_worker_that_somebody_else_started(broker, tmp_path):
    _, url = broker
    others = [
        subprocess.Popen([*needs.TIPOFF, name, "--broker", url], cwd=tmp_path)
        for name in ("worker", "planner")
    ]
    try:
        for faults in ([], [RESTART, {"kind": "drop", "rate": 0.3}]):
            assert_agrees_with_the_simulator(game(faults=faults, cluster={"remote_workers": 1}), broker=url)
    finally:
        for process in others:
            process.terminate()
    assert [process.wait() for process in others] == [0, 0]
