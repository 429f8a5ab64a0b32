"""`tipoff run --on docker`, from a wheel."""

import os
import signal
import subprocess
import sys
import time
import zipfile

import pytest

import tipoff
from tests import needs
from tests.docker import rig
from tests.docker.rig import docker

pytestmark = rig.MARKS


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """An environment in which tipoff comes from an unpacked wheel, far from any checkout."""
    rig.need_docker()
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=needs.ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "site")
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    where = [sys.executable, "-c", "import tipoff; print(tipoff.__file__)"]
    assert subprocess.check_output(where, cwd=folder, env=environment, text=True).startswith(str(folder))
    return environment


@pytest.fixture
def launch(wheel, tmp_path):
    """Starts a run, and gives its process and its Compose project as soon as that has a container."""
    started, temp = [], tmp_path / "temp"
    temp.mkdir()

    def project():
        assert started[-1].poll() is None, "the run ended early"
        for model in temp.glob("*/compose.json"):
            mine = f"--filter=label=com.docker.compose.project.config_files={model}"
            if names := docker(
                "ps", "--all", mine, '--format={{.Label "com.docker.compose.project"}}'
            ).split():
                return names[0]
        return time.sleep(0.1)

    def launch(*arguments):
        command = [*needs.TIPOFF, "run", *arguments, "--on", "docker"]
        environment = wheel | {"TMPDIR": str(temp)}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True))
        return started[-1], needs.wait_for(project, rig.PATIENCE)

    yield launch
    for process in started:
        process.kill()
        process.wait()
    needs.wait_for(lambda: not list(temp.glob("tipoff-*")), 120)


def until_live(tmp_path):
    needs.wait_for(lambda: list(tmp_path.glob("runs/*/live")), 120)


def test_faults_hit_containers_and_the_counts_are_the_simulators(launch, tmp_path):
    faults = [
        {"kind": "pause", "at_tick": 2, "users": ["u1", "u2"], "ticks": 4},
        {"kind": "disconnect", "at_tick": 3, "users": ["u3", "u4"], "ticks": 5},
        {"kind": "restart", "at_tick": 4, "users": ["u2", "u4", "u5"], "ticks": 3},
        {"kind": "restart-broker", "at_tick": 10},
        {"kind": "kill", "at_tick": 13, "users": ["u7", "u8", "u9"]},
    ]
    scenario = rig.own_scenario(tmp_path / "study $HOME", 12, faults)
    harness, project = launch(scenario)
    # The engine keeps only its latest events, so they are read as they come.
    command = ["docker", "events", rig.label(project), "--format={{.Action}} {{.Actor.Attributes.name}}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as events:
        code = harness.wait()
        events.terminate()
        seen = events.stdout.read().replace(f"{project}-", "").splitlines()
    assert (code, rig.remains(project)) == (0, [])
    result = rig.only_result(tmp_path / "runs")
    assert (result.summary["cluster"]["workers"], result.counts["control"] > 0) == (12, True)
    rig.assert_as_simulated(result, scenario)
    # Users are in the order of their ids as text: u0, u1, u10, u11, u2 and so on.
    assert {"pause peer-1", "unpause peer-1", "restart peer-7", "restart broker"} <= set(seen)
    assert seen.index("die peer-9") < seen.index("die peer-0")


def test_a_large_cluster_is_packed(launch, tmp_path):
    scenario = needs.ROOT / "examples/compose.toml"
    harness, project = launch(scenario, "--set", "network.users=300", "--set", "cluster.tick_ms=0")
    assert (harness.wait(), rig.remains(project)) == (0, [])
    result = rig.only_result(tmp_path / "runs")
    assert result.summary["cluster"]["workers"] <= 40
    rig.assert_as_simulated(result, scenario, "network.users=300")


def test_the_planner_gets_a_container(launch, tmp_path):
    scenario = needs.ROOT / rig.GAME
    harness, project = launch(scenario, "--set", "cluster.peers_per_process=15", "--set", rig.PLANNER_RESTART)
    assert (harness.wait(), rig.remains(project)) == (0, [])
    rig.assert_as_simulated(rig.only_result(tmp_path / "runs"), scenario, rig.PLANNER_RESTART)


def test_a_sweep_in_containers_gives_the_simulators_counts(wheel, tmp_path):
    scenario = rig.own_scenario(tmp_path / "study", 5, [], peers_per_process=3)
    sweep = ["sweep", scenario, "--vary=workload.finders=1,2", "--repeats=1"]
    for place in ("docker", "sim"):
        done = needs.cli(*sweep, f"--on={place}", f"--out={place}", cwd=tmp_path, env=wheel)
        assert done.returncode == 0, done.stderr
    live, simulated = (tipoff.load_sweep(tmp_path / place).runs for place in ("docker", "sim"))
    assert (live.publishes > 0).all()
    assert live[["samples", "messages", "spam"]].equals(simulated[["samples", "messages", "spam"]])


def test_docker_kill_and_stop_are_noticed(launch, tmp_path):
    harness, project = launch(rig.own_scenario(tmp_path / "study", 5, [rig.HOLD], tick_ms=50))
    until_live(tmp_path)
    rig.assert_confined(project)
    docker("kill", f"{project}-peer-1")
    docker("stop", f"{project}-peer-2")
    docker("start", f"{project}-peer-2")
    needs.wait_for(lambda: docker("logs", f"{project}-peer-2").count("A peer is up.") == 2)
    docker("kill", f"{project}-broker")
    rig.fault(tmp_path / "runs", "kill", "u0")
    assert (harness.wait(), rig.remains(project)) == (0, [])
    unplanned = [hit for hit in rig.hits(rig.only_result(tmp_path / "runs")) if hit[1] == "unplanned"]
    assert sorted((kind, users) for kind, _, users in unplanned) == [
        ("kill", ["u1"]),
        ("kill", ["u2"]),
        ("restart-broker", []),
    ]


@pytest.mark.parametrize(
    ("number", "live"), [(signal.SIGINT, True), (signal.SIGKILL, True), (signal.SIGKILL, False)]
)
def test_a_harness_that_is_stopped_leaves_nothing(launch, tmp_path, number, live):
    harness, project = launch(rig.own_scenario(tmp_path / "study", 3, [rig.HOLD], tick_ms=50))
    if live:
        needs.wait_for(lambda: docker("ps", "--quiet", "--filter=status=paused", rig.label(project)), 120)
    os.killpg(harness.pid, number)
    assert harness.wait() == (3 if number == signal.SIGINT else -number)
    needs.wait_for(lambda: not list(tmp_path.glob("temp/tipoff-*")), 120)
    assert rig.remains(project) == []


def test_more_containers_than_a_bridge_holds_are_refused_with_the_remedy(wheel, tmp_path):
    many = ["--set", "network.users=1500", "--set", "cluster.peers_per_process=1"]
    done = needs.cli("run", "--on", "docker", *many, cwd=tmp_path, env=wheel)
    assert (done.returncode, "1,500 containers" in done.stderr, "or leave it out" in done.stderr) == (
        2,
        True,
        True,
    )


def test_a_missing_docker_is_named(tmp_path):
    done = needs.cli("run", "--on", "docker", cwd=tmp_path, env=os.environ | {"PATH": str(tmp_path)})
    assert (done.returncode, "needs Docker, which is not installed" in done.stderr) == (2, True)
