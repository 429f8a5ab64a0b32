"""Nothing is left behind, however a run ends."""

import json
import os
import resource
import signal
import subprocess
import sys

import psutil
import pytest

import tipoff
from tests import needs
from tests.core.worlds import STREAM

LONG = ["--set", "network.users=8", "--set", "tastes.items=50000", "--set", "cluster.tick_ms=10"]


@pytest.fixture
def long_run(tmp_path):
    """A `tipoff run` in full swing with one peer stopped, and every process that it started."""
    (tmp_path / "temp").mkdir()
    harness = subprocess.Popen(
        [*needs.TIPOFF, "run", *LONG, "--json"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    needs.wait_for(lambda: list(tmp_path.glob("runs/*/live")))
    assert needs.cli("fault", "pause", "3", "--ticks", "100000", cwd=tmp_path).returncode == 0
    family = psutil.Process(harness.pid).children(recursive=True)
    needs.wait_for(lambda: any(member.status() == psutil.STATUS_STOPPED for member in family))
    assert len(family) == 10
    yield harness, family
    harness.kill()
    harness.communicate()


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_keeps_its_records(long_run, tmp_path, number):
    harness, family = long_run
    refused = needs.cli("fault", "kill", "nobody", cwd=tmp_path)
    assert (refused.returncode, "there is no user 'nobody'" in refused.stderr) == (2, True)
    os.killpg(harness.pid, number)
    summary = json.loads(harness.stdout.read())
    assert (harness.wait(), summary["verdict"], summary["outstanding"]) == (
        3,
        "unknown",
        ["the run was interrupted"],
    )
    assert tipoff.load_result(tmp_path / summary["folder"]).counts["explored"] > 0
    assert not any(map(alive, family))
    assert not any((tmp_path / "temp").iterdir())
    assert "no cluster is running" in needs.cli("fault", "kill", "1", cwd=tmp_path).stderr


def test_a_killed_harness_leaves_no_process(long_run, tmp_path):
    harness, family = long_run
    harness.kill()
    needs.wait_for(lambda: not any(map(alive, family)))
    assert not any((tmp_path / "temp").iterdir())


MANY_RUNS = """
import gc, json, psutil, sys, tipoff
scenario, me, marks = json.loads(sys.argv[1]), psutil.Process(), []
for live, simulated in ((2, 20), (8, 170)):
    for on in ["local"] * live + ["sim"] * simulated:
        tipoff.run(scenario, on=on)
    gc.collect()
    marks.append([me.num_fds(), len(me.children()), me.memory_info().rss])
print(json.dumps(marks))
"""


def test_200_runs_leak_nothing():
    scenario = json.dumps(STREAM | {"cluster": {"peers_per_process": 24}})
    before, after = json.loads(subprocess.check_output([sys.executable, "-c", MANY_RUNS, scenario]))
    assert after[:2] == [before[0], 0]
    assert after[2] - before[2] < 10_000_000


@pytest.mark.parametrize(("limits", "code"), [((100, 4096), 0), ((100, 100), 2)])
def test_a_low_descriptor_limit_is_raised_or_refused_up_front(tmp_path, limits, code):
    done = needs.cli(
        "run", cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    )
    assert (done.returncode, "ulimit" in done.stderr) == (code, bool(code))
