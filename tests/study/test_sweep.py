"""`tipoff sweep` on this machine."""

import json
import os
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import tipoff
from tests.needs import ROOT, TIPOFF, cli, wait_for
from tests.study.scenes import SMALL, visits, write_scene
from tipoff.repeats import growth, repeat_seed
from tipoff.sweeping.grid import parse_vary

LISTS = {
    "network.kind": "mailing-list",
    "protocol.kind": "mailing-list",
    "workload.samplers": "one-at-a-time",
}
SIZES = {"network.users": np.array([16, 64]), "tastes.items": range(40, 161, 120)}


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    return tipoff.sweep(
        SMALL, SIZES, overrides=LISTS, repeats=10, jobs=1, out=tmp_path_factory.mktemp("lists")
    )


def test_four_jobs_give_the_same_files_as_one(lists, tmp_path):
    tipoff.sweep(SMALL, SIZES, overrides=LISTS, repeats=10, jobs=4, out=tmp_path)
    for name in ("runs.csv", "means.csv", "exponents.csv", "report.html"):
        assert (tmp_path / name).read_bytes() == (lists.folder / name).read_bytes()


def test_a_row_is_the_run_of_its_seed(lists):
    assert lists.runs.seed.nunique() == 10
    row = lists.runs.to_dict("records")[-1]
    alone = tipoff.run(SMALL, on="sim", overrides=LISTS | {key: row[key] for key in (*SIZES, "seed")})
    assert [row[name] for name in ("samples", "spam")] == [alone.counts[name] for name in ("samples", "spam")]
    assert pd.read_csv(lists.folder / "runs.csv").samples.equals(lists.runs.samples)
    assert tipoff.load_sweep(lists.folder).runs.equals(lists.runs)


def test_means_and_intervals(lists):
    sample = lists.runs.query("users == 64 and items == 160").messages
    mean = lists.means.query("measure == 'messages'").iloc[-1]
    assert (mean["mean"], mean.low, mean.high) == approx(
        (sample.mean(), *stats.ttest_1samp(sample, 0).confidence_interval())
    )
    assert (mean.paper, mean.corrected) == approx((64 * 1.5, 60 * 1.5))


def test_a_lists_messages_grow_with_users_and_not_with_items(lists):
    fits = lists.exponents.query("measure == 'messages'")
    assert fits.paper_limit.tolist() == [1, 1, 0, 0]
    assert fits.paper.tolist() == approx([1, 1, 0, 0])
    assert fits.exponent.tolist() == approx(fits.corrected.tolist(), abs=0.25)
    assert "the paper&amp;#39;s order" in lists._repr_html_()


def test_the_exponents_interval_covers_the_truth_as_often_as_it_says():
    chance, sizes = np.random.default_rng(0), np.array([100.0, 200, 400, 800])
    # Each repeat has a slope of its own, as it does when the sizes share a seed.
    tables = (
        sizes[:, None] ** 1.5 * (1 + np.outer([-3, -1, 1, 3], chance.normal(0, 0.05, 8))) for _ in range(400)
    )
    covered = [fit.low < 1.5 < fit.high for fit in (growth(sizes, table) for table in tables)]
    assert np.mean(covered) == approx(0.95, abs=0.03)
    assert growth(sizes[:2], np.array([[1.0], [4.0]])) == (approx(2), None, None)
    assert growth(sizes[:2], np.array([[0.0], [4.0]])) is None


@given(st.integers(0, 2**63 - 2))
def test_neighbouring_seeds_share_no_repeat(seed):
    assert len({repeat_seed(seed + other, repeat) for other in (0, 1) for repeat in range(10)}) == 20


def test_values_on_the_command_line():
    words = ["a=1,2.5", "b=polling, pkg.mod:Class", 'c="x,y","z"', 'd=["ann"],["ann","bo"]', "e=true"]
    assert list(parse_vary(words).values()) == [
        [1, 2.5],
        ["polling", "pkg.mod:Class"],
        ["x,y", "z"],
        [["ann"], ["ann", "bo"]],
        [True],
    ]
    for bad in (["a"], ["a="], ["a=1,,2"], ["a=1", "a=2"]):
        with pytest.raises(tipoff.InputError, match="--vary"):
            parse_vary(bad)


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({"network.user": [1]}, {}, "did you mean 'users'"),
        ({"network.users": [10, -1]}, {}, "with network.users=-1"),
        ({"network.users": [10, 10]}, {}, "listed twice"),
        ({"network.users": 10}, {}, "give a list"),
        ({"network.users": [10]}, {"overrides": {"network.users": 5}}, "both set and varied"),
        ({"seed": [1, 2], "network.beta": [2]}, {"together": [["seed", "network.beta"]]}, "equally many"),
        ({"seed": [1]}, {"together": [["seed", "other"]]}, "keys that are varied"),
        ({"seed": range(10**12)}, {}, "the limits are"),
        ({}, {"repeats": 0}, "at least 1"),
        ({}, {"on": "cloud"}, "cannot run on 'cloud'"),
        ({}, {"broker": "mosquitto"}, "needs none"),
        ({"cluster.clock": ["lockstep", "free"]}, {}, "changes no count in the simulator"),
        ({}, {"jobs": 2, "dask": object()}, "not both"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(vary, options, message, tmp_path):
    with pytest.raises(tipoff.InputError, match=message):
        tipoff.sweep(SMALL, vary, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_sweep_whose_runs_are_all_bad_input_is_bad_input_and_leaves_its_folder_free(tmp_path):
    with pytest.raises(tipoff.InputError, match="too few"):
        tipoff.sweep(SMALL, {"tastes.items": [3]}, repeats=1, out=tmp_path)
    assert tipoff.sweep(
        SMALL, {"tastes.items": [3, 30]}, repeats=1, jobs=1, out=tmp_path
    ).tables.verdicts == {
        "failed": 1,
        "valid": 1,
    }


def test_failed_and_crashed_runs_lose_no_others_and_are_tried_again(tmp_path):
    scene, gate = write_scene(tmp_path / "scene"), tmp_path / "gate"
    moods = "protocol.mood=fine,crash,raise,=1+1"
    command = ["sweep", scene, "--vary", moods, "--set", f"protocol.gate={gate}", "--repeats", 1, "--jobs", 1]
    done = cli(*command, "--json", cwd=tmp_path)
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdicts"]) == (3, {"valid": 2, "failed": 2})
    assert "killed by SIGKILL" in done.stderr
    folder = tmp_path / found["folder"]
    assert pd.read_csv(folder / "runs.csv")["protocol.mood"].tolist() == ["fine", "crash", "raise", "'=1+1"]
    assert "&lt;script&gt;alert(1)" in (folder / "report.html").read_text()

    gate.touch()
    gate.with_suffix(".log").unlink()
    assert "3 valid, 1 failed" in cli(*command, cwd=tmp_path).stdout
    assert {mood for mood, *_ in visits(gate)} == {"crash", "raise"}


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_sweep_resumes_and_leaves_no_process(stop, status, tmp_path):
    scene, gate, out = write_scene(tmp_path / "scene"), tmp_path / "gate", tmp_path / "out"
    moods = ["fine", "calm", "stuck"]
    words = ["--vary", f"protocol.mood={','.join(moods)}", "--set", f"protocol.gate={gate}", "--out", out]

    def again():
        vary, overrides = {"protocol.mood": moods}, {"protocol.gate": str(gate)}
        return tipoff.sweep(scene, vary, overrides=overrides, repeats=2, jobs=1, out=out)

    command = [*TIPOFF, "sweep", scene, *words, "--repeats=2", "--jobs=1"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as sweeping:
        try:
            wait_for(lambda: any(mood == "stuck" for mood, *_ in visits(gate)))
            worker = psutil.Process(min(visits(gate))[1])
            with pytest.raises(tipoff.InputError, match="another sweep is running"):
                again()
        finally:
            os.killpg(sweeping.pid, stop)
    assert sweeping.returncode == status
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    kept = tipoff.load_sweep(out)
    assert (kept.verdict, kept.tables.verdicts) == ("unknown", {"valid": 2, "not run": 4})

    gate.touch()
    whole = again()
    assert whole.tables.verdicts == {"valid": 6}
    assert whole.timings.seconds[[0, 2]].tolist() == kept.timings.seconds.tolist()


def test_a_folder_takes_more_repeats_of_its_own_sweep_and_nothing_else(tmp_path):
    scene, out = write_scene(tmp_path / "scene"), tmp_path / "out"

    def sweep(moods=("fine",), repeats=2, **options):
        return tipoff.sweep(
            scene, {"protocol.mood": moods}, repeats=repeats, jobs=1, **{"out": out} | options
        )

    first = sweep(repeats=1)
    assert sweep().timings.seconds[0] == first.timings.seconds[0]
    table = (out / "runs.csv").read_bytes()
    refusals = {
        "changed: varied values": {"moods": ["calm"]},
        "changed: scenario": {"overrides": {"seed": 2}},
        "changed: place to run": {"on": "local"},
        "with 2 repeats": {"repeats": 1},
    }
    for message, change in refusals.items():
        with pytest.raises(tipoff.InputError, match=message):
            sweep(**change)
    assert sweep(out=scene.parent).folder.parent == scene.parent
    edits = {"input data": scene.parent / "data/likes.csv", "plug-in": next(scene.parent.glob("*_base.py"))}
    for message, file in edits.items():
        file.write_text(file.read_text() + "\n")
        with pytest.raises(tipoff.InputError, match=message):
            sweep()
    assert (out / "runs.csv").read_bytes() == table


def test_a_graph_and_likes_in_memory(tmp_path):
    likes = pd.DataFrame([(user, item) for user in range(6) for item in "xy"], columns=["user", "item"])
    options = {"likes": likes, "repeats": 1, "out": tmp_path}
    ring = tipoff.sweep({"workload": {"kind": "stream"}}, graph=nx.cycle_graph(6), **options)
    assert ring.runs[["edges", "delivered", "recall"]].to_numpy().tolist() == [[6, 10, 1]]
    with pytest.raises(tipoff.InputError, match="input data"):
        tipoff.sweep({"workload": {"kind": "stream"}}, graph=nx.path_graph(6), **options)


def test_a_script_needs_no_main_guard_and_may_define_its_protocol(tmp_path):
    (tmp_path / "script.py").write_text(
        "import tipoff\n"
        "from tipoff_peer.protocols.word_of_mouth import WordOfMouth\n"
        "class Mine(WordOfMouth): pass\n"
        "for kind in ('word-of-mouth', '__main__:Mine'):\n"
        "    print(tipoff.sweep(None, {'protocol.kind': [kind]}, repeats=1).tables.runs[0]['messages'])\n"
    )
    built_in, mine = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path).split()
    assert int(built_in) == int(mine) > 0


def test_a_live_sweep_counts_what_the_simulator_counts():
    settings = {"network.users": 12, "tastes.items": 4, "cluster.peers_per_process": 12}
    settings |= {"faults": [{"kind": "kill", "fraction": 0.01}]}
    live, simulated = (
        tipoff.sweep(None, overrides=settings, repeats=2, jobs=1, on=on) for on in ("local", "sim")
    )
    wire = ["publishes", "bytes", "resent"]
    assert live.runs.drop(columns=wire).equals(simulated.runs.drop(columns=wire))
    assert live.runs.publishes.min() > 0
    assert live.runs.notes[0] == "the kill hit nobody"


def test_a_live_sweep_uses_the_broker_that_it_is_given():
    settings = {"network.users": 6, "tastes.items": 4, "cluster.peers_per_process": 6}
    with pytest.raises(tipoff.InputError, match="the broker's URL must"):
        tipoff.sweep(None, overrides=settings, repeats=1, on="local", broker="nonsense://127.0.0.1")


def test_many_small_runs_share_the_compiled_engine_and_count_as_the_classes_do(monkeypatch):
    from tipoff import engines

    ran, simulated = [], engines.simulated
    monkeypatch.setattr(engines, "simulated", lambda *given: ran.append(simulated(*given)) or ran[-1])
    scenario = {"network": {"users": 2000}, "tastes": {"items": 400}}
    many = tipoff.sweep(scenario, repeats=20, jobs=0)
    one = tipoff.sweep(scenario, repeats=1, jobs=0)
    assert [outcome.details["engine"] for outcome, _, _ in ran] == ["compiled"] * 20 + ["classes"]
    assert {checks[-1].name for _, _, checks in ran[:-1]} == {"agrees-with-classes"}
    assert many.tables.runs[0] == one.tables.runs[0]


def test_a_file_edited_during_the_sweep_stops_it(tmp_path):
    scene = write_scene(tmp_path / "scene")

    def edit(done, runs, folder):
        if done:
            (scene.parent / "data/likes.csv").write_text("user,item\nu1,i1")

    with pytest.raises(tipoff.InputError, match=r"likes\.csv changed during the sweep"):
        tipoff.sweep(scene, repeats=3, jobs=1, out=tmp_path / "out", progress=edit)
    assert tipoff.load_sweep(tmp_path / "out").tables.verdicts == {"valid": 1, "not run": 2}


def test_a_planner_is_audited_in_each_run():
    scenario, small = ROOT / "examples/planner.toml", {"network.users": 60}
    runs = tipoff.sweep(
        scenario, {"planner.mechanism": ["none", "shielded"]}, overrides=small, repeats=1, jobs=1
    ).runs
    alone = tipoff.plan(scenario, overrides=small | {"planner.mechanism": "shielded"}).audit
    assert runs.expected_regret[0] > runs.expected_regret[1] == approx(alone.regret)
