"""What the tests in containers share."""

import json
import shutil
import subprocess

import pytest
import tomli_w

import tipoff
from tests import needs
from tests.core.worlds import protocol_counts, tables
from tipoff.loading import parse_overrides

# One at a time, and with time for the first to build the image on a busy machine.
MARKS = [pytest.mark.xdist_group("docker"), pytest.mark.timeout(900)]
PATIENCE = 600

HOLD = {"kind": "pause", "at_tick": 1, "users": ["u0"], "ticks": 1_000_000}
"""Keeps a run going until the test kills u0."""

GAME = "examples/game.toml"
PLANNER_RESTART = 'faults=[{kind="restart", users=["planner"], at_tick=6}]'

PLUGIN = """
from polite_rule import THANKS
from tipoff_peer import Kind
from tipoff_peer.protocols.word_of_mouth import WordOfMouth

class Polite(WordOfMouth):
    def __init__(self, seat):
        super().__init__(seat)
        print("A peer is up.", flush=True)

    def on_messages(self, messages):
        tips = [message for message in messages if message.kind == Kind.TIP]
        for tip in tips[:THANKS]:
            self.send(tip.sender, Kind.FEEDBACK, tip.item)
        super().on_messages(tips)
"""


def need_docker():
    usable = shutil.which("docker") and not any(
        subprocess.run(["docker", *command], capture_output=True, check=False).returncode
        for command in (["version"], ["compose", "version"])
    )
    needs.need(usable, "Docker with Compose 2")


def docker(*arguments, code=0, **options):
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, check=False, **options)
    assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def label(project):
    return f"--filter=label=com.docker.compose.project={project}"


def containers(project):
    """By the end of their names, such as peer-3."""
    ids = docker("ps", "--all", "--quiet", label(project)).split()
    found = json.loads(docker("inspect", *ids)) if ids else []
    return {each["Name"].removeprefix(f"/{project}-"): each for each in found}


def remains(project):
    listings = (["ps", "--all"], ["network", "ls"], ["volume", "ls"])
    return [name for listing in listings for name in docker(*listing, "--quiet", label(project)).split()]


def assert_confined(project):
    """Every container becomes healthy, runs nothing as root, and is open at most to loopback."""

    def healthy():
        states = (each["State"] for each in containers(project).values())
        return all(state["Paused"] or state["Health"]["Status"] == "healthy" for state in states)

    needs.wait_for(healthy, 120)
    for each in containers(project).values():
        processes = [
            line.split(None, 2) for line in docker("top", each["Id"], "-o", "pid,uid,args").splitlines()
        ]
        assert {uid == "0" for _, uid, command in processes if command.startswith(("python", "/usr"))} == {
            False
        }
        assert each["HostConfig"]["CapDrop"] == ["ALL"]
        bindings = [one for some in (each["HostConfig"]["PortBindings"] or {}).values() for one in some]
        assert {binding["HostIp"] for binding in bindings} <= {"127.0.0.1"}


def own_scenario(folder, users, faults, **cluster):
    """A ring with chords in files, and a protocol in two modules beside them."""
    folder.mkdir(exist_ok=True)
    edges = [f"u{user},u{(user + step) % users}\n" for user in range(users) for step in (1, 2)]
    likes = [f"u{user},i{item}\n" for user in range(users) for item in range(20) if (user + item) % 5]
    (folder / "edges.csv").write_text("".join(["source,target\n", *edges]))
    (folder / "likes.csv").write_text("".join(["user,item\n", *likes]))
    (folder / "polite.py").write_text(PLUGIN)
    (folder / "polite_rule.py").write_text("THANKS = 1\n")
    scenario = {
        "network": {"path": "edges.csv"},
        "tastes": {"path": "likes.csv"},
        "protocol": {"kind": "polite:Polite"},
        "workload": {"kind": "stream"},
        "cluster": cluster,
        "faults": faults,
    }
    (folder / "mine.toml").write_text(tomli_w.dumps(scenario))
    return folder / "mine.toml"


def fault(runs, *arguments):
    done = needs.cli("fault", *arguments, "--run", runs)
    assert done.returncode == 0, done.stderr


def only_result(runs):
    (path,) = runs.glob("**/result.json")
    return tipoff.load_result(path.parent)


def hits(result):
    return [(hit["kind"], hit["origin"], hit["users"]) for hit in result.summary["faults"]]


def assert_as_simulated(result, scenario, *assignments):
    simulated = tipoff.run(scenario, on="sim", overrides=parse_overrides(assignments))
    assert result.verdict == "valid"
    if "planner" in simulated.summary:
        for key in ("regret", "compliance"):
            assert result.summary["planner"][key] == simulated.summary["planner"][key]
    else:
        assert result.counts["delivered"] > 0
    assert (protocol_counts(result), tables(result)) == (protocol_counts(simulated), tables(simulated))
