"""`docker compose up`, in a copy of the checkout that belongs to somebody other than root."""

import os
import secrets
import shlex
import shutil

import pytest

from tests import needs
from tests.docker import rig
from tests.docker.rig import docker

pytestmark = rig.MARKS
OWNER = os.getuid() or 4321


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """Taken once, so that an edit to the checkout meanwhile causes no new build."""
    rig.need_docker()
    clone = tmp_path_factory.mktemp("snapshot")
    for folder in ("broker", "peer", "planner", "harness", "deploy", "examples"):
        shutil.copytree(
            needs.ROOT / folder, clone / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("compose.yaml", "pyproject.toml", "constraints.txt", ".dockerignore"):
        shutil.copy(needs.ROOT / file, clone)
    return clone


@pytest.fixture
def clone(snapshot, tmp_path):
    clone = shutil.copytree(snapshot, tmp_path / "clone", symlinks=True)
    os.chown(clone / "examples", OWNER, -1)
    return clone


@pytest.fixture
def project(clone):
    name = f"tipoff-test-{secrets.token_hex(4)}"
    yield name
    compose(name, clone, "--profile=planner", "down", "--timeout=0")
    assert rig.remains(name) == []


def compose(project, folder, *arguments, code=0, **variables):
    options = {"cwd": folder, "env": os.environ | {"TIPOFF_IMAGE": "tipoff:test"} | variables}
    return docker("compose", "-p", project, *arguments, code=code, timeout=rig.PATIENCE, **options)


def exit_codes(project):
    """Waits until every container has ended."""
    docker("wait", *(each["Id"] for each in rig.containers(project).values()), timeout=120)
    return {name: each["State"]["ExitCode"] for name, each in rig.containers(project).items()}


def test_up_runs_the_example_kills_containers_and_ends_by_itself(clone, project):
    output = compose(project, clone, "up", "--scale", "peer=13")
    result = rig.only_result(clone / "runs")
    assert "Verdict: valid" in output
    assert (result.summary["users"], result.summary["cluster"]["workers"]) == (13, 13)
    rig.assert_as_simulated(result, clone / "examples/compose.toml", "network.users=13")
    assert result.summary["wire"]["connects"] >= 2 * 13, "the broker's death made every peer connect again"
    (victims,) = (users for kind, _, users in rig.hits(result) if kind == "kill")
    assert len(victims) == 3
    ended_badly = {name: code for name, code in exit_codes(project).items() if code}
    assert ended_badly == {f"peer-{int(user) + 1}": 137 for user in victims}
    assert {path.stat().st_uid for path in [clone / "runs", *(clone / "runs").rglob("*")]} == {OWNER}


def test_a_scenario_of_ones_own_takes_faults_by_hand(clone, project, tmp_path):
    scenario = rig.own_scenario(tmp_path / "my study", 5, [rig.HOLD], tick_ms=50)
    runs = clone / "runs"
    compose(project, clone / "deploy", "up", "--detach", "--scale", "peer=6", TIPOFF_SCENARIO=str(scenario))
    needs.wait_for(lambda: list(runs.glob("*/live")), 120)
    rig.assert_confined(project)
    ask = "from tipoff.docker import logins; print(logins.ask().username)"
    assert docker("exec", f"{project}-peer-4", "python", "-c", ask) == "worker-4\n"

    docker("kill", f"{project}-peer-2", f"{project}-peer-3")
    docker("start", f"{project}-peer-3")
    needs.wait_for(lambda: docker("logs", f"{project}-peer-3").count("A peer is up.") == 2)
    refused = needs.cli("fault", "restart", "u1", "--run", runs)
    assert (refused.returncode, "peer-2, which has ended" in refused.stderr) == (2, True)
    docker("exec", f"{project}-harness-1", "tipoff", "fault", "restart", "u4")
    rig.fault(runs, "kill", "u0")

    assert {name: code for name, code in exit_codes(project).items() if code} == {"peer-2": 137}
    result = rig.only_result(runs)
    assert result.verdict == "valid"
    assert sorted(rig.hits(result)) == [
        ("kill", "by hand", ["u0"]),
        ("kill", "unplanned", ["u1"]),
        ("kill", "unplanned", ["u2"]),
        ("pause", "scenario", ["u0"]),
        ("restart", "by hand", ["u2"]),
        ("restart", "by hand", ["u4"]),
    ]


def test_the_planners_profile_plays_the_game(clone, project):
    options = shlex.join(["--set", rig.PLANNER_RESTART])
    compose(project, clone, "--profile=planner", "up", "--scale", "peer=2", TIPOFF_OPTIONS=options)
    assert set(exit_codes(project).values()) == {0}
    assert "Killed by a fault." in docker("logs", f"{project}-planner-1")
    rig.assert_as_simulated(rig.only_result(clone / "runs"), clone / rig.GAME, rig.PLANNER_RESTART)


def test_bad_input_ends_every_container(clone, project):
    output = compose(project, clone, "up", "--scale", "peer=1", TIPOFF_OPTIONS="--set network.userz=5")
    assert "did you mean 'users'?" in output + compose(project, clone, "logs", "harness")
    assert exit_codes(project) == {"broker-1": 0, "peer-1": 0, "harness-1": 2}


def test_a_script_gets_the_verdict_although_containers_are_killed(clone, project, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    (shared / "somebody else's").touch()
    up = ("up", "--exit-code-from=harness", "--scale=peer=3")
    scenario = rig.own_scenario(
        tmp_path / "$HOME", 3, [{"kind": "kill", "at_tick": 1, "users": ["u1"]}], tick_ms=100
    )
    # A namesake further down the same path must not be taken for it.
    (scenario.parent / "$HOME").mkdir()
    (scenario.parent / "$HOME" / scenario.name).write_text("seed = 'wrong'")
    compose(project, clone, *up, TIPOFF_SCENARIO=str(scenario), TIPOFF_RUNS=str(shared))
    assert exit_codes(project)["peer-2"] == 137
    assert rig.only_result(shared).verdict == "valid"
    assert shared.stat().st_uid == os.getuid(), "a folder in other use keeps its owner"
    compose(project, clone, *up, TIPOFF_OPTIONS="--set seed=wrong", code=2)


def test_a_mistyped_scenario_makes_no_folder(clone, project, tmp_path):
    compose(project, clone, "up", "--scale=peer=1", TIPOFF_SCENARIO=str(tmp_path / "typo/mine.toml"), code=1)
    assert not (tmp_path / "typo").exists()
