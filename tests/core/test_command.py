"""`tipoff run` and the run folder, and what bad input gets."""

import json
import os
import resource
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest

import tipoff
from tests.core.worlds import STREAM, protocol_counts, tables, told
from tests.needs import ROOT, TIPOFF, cli


def test_json_is_one_object_with_the_promised_keys(tmp_path):
    done = cli("run", "--on", "sim", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], set(result["seconds"])) == (0, "valid", {"setup", "run"})
    assert result["counts"]["samples"] == result["counts"]["explored"] + result["counts"]["suggested"]
    assert result["counts"]["recall"] > 0.8
    assert json.loads((tmp_path / result["folder"] / "result.json").read_text()) == result


def test_the_table_sets_the_predictions_beside_the_counts(tmp_path):
    (tmp_path / "s.toml").write_text('[network]\nkind = "mailing-list"\n[protocol]\nkind = "mailing-list"\n')
    lines = cli(
        "run", "s.toml", "--on", "sim", "--set", "workload.samplers=one-at-a-time", cwd=tmp_path
    ).stdout.splitlines()
    assert next(line.split()[2:] for line in lines if line.split()[0] == "spam") == ["596", "392"]


def test_a_plug_in_beside_the_scenario_runs_and_an_invalid_run_exits_1(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/s.toml").write_text(
        '[protocol]\nkind = "mine:Loud"\n[network]\nusers = 5\n[tastes]\nitems = 30\n'
    )
    source = "import tipoff_peer\nclass Loud(tipoff_peer.Protocol):\n    def on_find(self, item, _):\n"
    (tmp_path / "study/mine.py").write_text(source + "        print('hello'); self.tell(0)\n")
    done = cli("run", "study/s.toml", "--json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "invalid")


def test_a_stored_run_opens_whole_reruns_alike_and_is_never_overwritten(tmp_path):
    scenario = STREAM | {"faults": [{"kind": "kill", "users": [3], "at_tick": 2}]}
    first = tipoff.run(scenario, on="sim", out=tmp_path / "out")
    again = tipoff.run(first.folder / "scenario.toml", on="sim", out=tmp_path / "out")
    stored = tipoff.load_result(tmp_path / "out")
    assert again.folder != first.folder == tmp_path / "out"
    assert stored.summary == first.summary
    assert tables(stored) == tables(first) == tables(again)
    assert stored.events.equals(first.events)
    assert {"report.html", "ticks.csv", "users.csv"} <= {path.name for path in first.folder.iterdir()}


def test_files_handed_over_in_python_are_named_in_the_stored_scenario(tmp_path):
    told(tmp_path, "a b, b c", "a x, b x, c x", "a x")
    files = {"graph": tmp_path / "edges.csv", "likes": str(tmp_path / "likes.csv")}
    first = tipoff.run(on="sim", out=tmp_path / "out", **files)
    assert first.counts["delivered"] == 2
    assert tables(tipoff.run(first.folder / "scenario.toml", on="sim")) == tables(first)


def test_run_reads_files_with_the_options_of_inspect(tmp_path):
    (tmp_path / "g.csv").write_text("seit,wer,wen\n2020,a,b\n2021,b,c\n")
    (tmp_path / "l.csv").write_text("was,note,wer\nx,5,a\nx,4,b\nx,1,c\n")
    files = "--graph g.csv --likes l.csv --columns source=wer,target=wen,user=wer,item=was,rating=note"
    done = cli("run", *files.split(), "--like-from=4", "--on=sim", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (result["users"], result["counts"]["delivered"], result["counts"]["spam"]) == (3, 1, 1)


def test_the_simulator_says_that_it_has_no_free_clock(tmp_path):
    done = cli("run", "--on", "sim", "--set", "cluster.clock=free", cwd=tmp_path)
    assert "simulated in lockstep, since" in done.stdout


def test_a_newer_or_damaged_run_folder_is_refused(tmp_path):
    result = tipoff.run(STREAM, on="sim", out=tmp_path / "run")
    (result.folder / "data/events.npz").write_bytes(b"PK")
    with pytest.raises(tipoff.InputError, match="damaged"):
        tipoff.load_result(result.folder)
    (result.folder / "result.json").write_text(json.dumps(result.summary | {"format": 99}))
    with pytest.raises(tipoff.InputError, match="newer tipoff"):
        tipoff.load_result(result.folder)


def test_changing_a_kind_drops_only_the_old_kinds_keys():
    overrides = {"network.kind": "mailing-list", "protocol.kind": "mailing-list"}
    changed = tipoff.run(STREAM | {"protocol": {"forward_disliked": 0.5}}, on="sim", overrides=overrides)
    written = STREAM | {
        "network": {"kind": "mailing-list", "users": 24},
        "protocol": {"kind": "mailing-list"},
    }
    assert protocol_counts(changed) == protocol_counts(tipoff.run(written, on="sim"))


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"netwrk": {}}, "unknown key 'netwrk'; did you mean 'network'"),
        ({"network": {"userz": 5}}, "network: unknown key 'userz'; did you mean 'users'"),
        ({"network": {"users": 0}}, "network.users: .* greater than or equal to 1"),
        ({"network": {"users": True}}, "network.users: .* integer"),
        ({"network": {"beta": float("nan")}}, "network.beta"),
        ({"network": {"beta": True}}, "network.beta: input should be a valid number, not True"),
        ({"planner": {"a": {"kind": "uniform", "low": False, "high": 1}}}, "planner.a.low: .* valid number"),
        ({"network": {"kind": "scalefree"}}, "network.kind: .* did you mean 'scale-free'"),
        ({"network": {"users": 5, "alpha": 2}}, "users or alpha"),
        ({"network": {"kind": "file"}}, "network.path: this key is required"),
        ({"network": {"path": "nowhere.csv"}}, "network.path: no such file: .*nowhere.csv"),
        ({"network": 3}, "network: input should be a table, not 3"),
        ({"users": 50}, "did you mean 'network.users'"),
        ({"workload": {"finders": 2}}, "workload.finders: this key goes with kind 'stream', not 'search'"),
        ({"faults": {"kind": "heal"}}, r"faults: .* write \[\[faults\]\]"),
        ({"planner": {"a": {"kind": "uniform", "low": 0}}}, "planner.a.high: this key is required"),
        ({"planner": {"order": 5}}, "planner.order: input should be a valid list"),
        (STREAM | {"tastes": {"kind": "topics", "like_inside": 0, "like_outside": 0}}, "nobody likes any"),
        ({"tastes": {"items": 10}}, "tastes.items: 10 is too few"),
        ({"protocol": {"kind": "word_of_mouth"}}, "did you mean 'word-of-mouth'"),
        ({"protocol": {"kind": "no.such:Thing"}}, "cannot load the protocol 'no.such:Thing'"),
        ({"protocol": {"kind": "pathlib:Path"}}, "not a subclass"),
        ({"protocol": {"forward_disliked": 2}}, "protocol.forward_disliked: .* less than or equal to 1"),
        ({"protocol": {"forward_dislike": 1}}, "did you mean 'forward_disliked'"),
        (
            {"protocol": {"kind": "tests.cluster.plugins:Crashes"}},
            r"Crashes failed \(plugins.py, line \d+\): KeyError",
        ),
        ({"workload": {"kind": "stream", "min_likers": 999}}, "workload.min_likers: no item"),
        ({"faults": [{"kind": "kil", "users": [1]}]}, "faults.0: .* did you mean 'kill'"),
        ({"faults": [{"kind": "kill"}]}, "faults.0: say whom"),
        ({"faults": [{"kind": "kill", "users": ["ann"]}]}, "faults.0.users: there is no user 'ann'"),
        ({"faults": [{"kind": "kill", "users": [1], "rate": 0.5}]}, "'rate' does not apply to kill"),
    ],
)
def test_a_wrong_scenario_names_the_key(scenario, message):
    with pytest.raises(tipoff.InputError, match=message):
        tipoff.run(scenario, on="sim")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.toml"], "missing.toml: No such file"),
        (["bad.toml"], "bad.toml: not valid TOML"),
        (["--graph", "~$draft.csv"], "no such file"),
        (["--set", "network.path=~draft.csv"], "no such file"),
        (["--set", "seed"], "KEY=VALUE"),
        (["--set", "seed.x=1"], "cannot set seed.x"),
        (["--broker", "Mosquito"], "did you mean 'mosquitto'"),
        (["--on", "simm"], "did you mean 'sim'"),
        (["--broker", "http://ann:hunter2@localhost"], "must have the form mqtt://"),
        (["--out", "bad.toml/run", "--on", "sim"], "cannot write to bad.toml/run"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(tmp_path, arguments, message):
    (tmp_path / "bad.toml").write_text("[network\n")
    done = cli("run", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.toml"]


def test_likes_alone_get_a_network_of_their_own_users():
    likes = pd.DataFrame({"user": ["ann", "bo", "cy"], "item": ["x"] * 3})
    assert tipoff.run(on="sim", likes=likes, overrides={"seed": np.int64(3)}).summary["users"] == 3


def test_setting_a_path_makes_the_network_a_file(tmp_path):
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n")
    assert tipoff.run(on="sim", overrides={"network.path": tmp_path / "edges.txt"}).summary["edges"] == 2


def test_a_share_may_be_typed_without_its_zero(tmp_path):
    done = cli("run", "--on=sim", "--set", "tastes.like_inside=.5", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["scenario"]["tastes"]["like_inside"] == 0.5


def test_a_refused_run_leaves_the_users_empty_folder(tmp_path):
    with pytest.raises(tipoff.InputError):
        tipoff.run({"protocol": {"kind": "tests.cluster.plugins:Crashes"}}, on="sim", out=tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["reproduce", "resilience", "plan missing.toml"])
def test_a_study_refuses_its_folder_before_it_starts(tmp_path, command):
    (tmp_path / "file").touch()
    done = cli(*command.split(), "--out=file/study", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cannot write to file/study" in done.stderr


def on_a_full_disk(room_bytes, *arguments, cwd):
    return cli(
        *arguments,
        cwd=cwd,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Python would cache truncated modules.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes)),
    )


def test_a_full_disk_is_named_and_the_counts_still_come_out(tmp_path):
    done = on_a_full_disk(1000, "run", "--on=sim", "--out=full", cwd=tmp_path)
    assert done.returncode == 2
    assert f"cannot write to full: File too large. The run gave {tipoff.run(on='sim')!r}" in done.stderr


@pytest.mark.parametrize(
    "command",
    [f"plan {ROOT}/examples/game.toml", "resilience --beta=2.5 --users=50", "report stored"],
    ids=lambda command: command.split()[0],
)
def test_a_full_disk_is_named_by_the_other_commands(tmp_path, command):
    tipoff.run(STREAM, on="sim", out=tmp_path / "stored")
    done = on_a_full_disk(1000, *command.split(), "--out=full", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "Error: cannot write to full: File too large\n")


def test_a_full_disk_leaves_no_draft_in_a_home(tmp_path):
    done = on_a_full_disk(0, "peer", "--home=home", "init", "ann", "--broker=mqtt://127.0.0.1", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "Error: cannot write to home/format: File too large\n")
    assert not list(tmp_path.glob("home/*"))


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_is_no_verdict_and_loses_no_run(tmp_path, options):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*TIPOFF, "run", "--on=sim", f"--out={tmp_path}", *options]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr, tipoff.load_result(tmp_path).verdict) == (141, b"", "valid")


def test_ctrl_c_is_no_failed_audit(tmp_path):
    os.mkfifo(tmp_path / "s.toml")
    with subprocess.Popen([*TIPOFF, "plan", "s.toml"], cwd=tmp_path) as plan, (tmp_path / "s.toml").open("w"):
        plan.send_signal(signal.SIGINT)
    assert plan.returncode == 130


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    first = tipoff.run(STREAM, on="sim", out="~/run")
    assert tables(tipoff.load_result("~/run")) == tables(tipoff.run("~/run/scenario.toml", on="sim"))
    assert cli("peer", "--home=~/ann", "init", "ann", "--broker=mqtt://127.0.0.1").returncode == 0
    assert cli("report", "~").stdout.split()[1] == str(first.folder / "report.html")
    assert (first.folder, list(tmp_path.iterdir())) == (tmp_path / "home/run", [tmp_path / "home"])


def test_names_outside_the_encoding_lose_no_run(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "g.csv").write_text("from,to\n李,bo\n", encoding="utf-8")
    done = cli(
        *("run", "--on=sim", "--graph", folder / "g.csv", "--out", folder / "run"),
        *("--set", 'faults=[{kind="kill", users=["李"]}]'),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (done.returncode, tipoff.load_result(folder / "run").verdict) == (0, "valid")
    assert r"hit 1: '\u674e'" in done.stdout
