"""Games for the tests, and seeded fault schedules that hit the planner too."""

import random

import tipoff
from tests.cluster.schedules import schedule
from tests.core.worlds import protocol_counts

GAMBLE = {
    "a": {"kind": "uniform", "low": -1, "high": 5},
    "b": {"kind": "uniform", "low": -5, "high": 5},
}


def game(users=12, faults=(), cluster=None, **planner):
    return {
        "network": {"users": users, "min_degree": 1},
        "planner": GAMBLE | {"rounds": 200} | planner,
        "cluster": {"peers_per_process": 6} | (cluster or {}),
        "faults": list(faults),
    }


def on_a_path(tmp_path, users, **keys):
    """They arrive along it, so each sees the one before."""
    path = tmp_path / "path.csv"
    path.write_text("source,target\n" + "".join(f"{n},{n + 1}\n" for n in range(users - 1)))
    return game(order="by-id", **keys) | {"network": {"path": str(path)}}


def figures(result):
    """All that the simulator and a cluster must agree on."""
    assert result.verdict == "valid", (result.summary["outstanding"], result.summary["checks"])
    return {key: value for key, value in result.summary["planner"].items() if key != "wire"}


def stormy(seed, clock="lockstep"):
    rng, scenario = random.Random(-seed), schedule(seed, clock)
    for _ in range(rng.randint(0, 2)):
        kind = rng.choice(["kill", "restart", "restart", "pause", "disconnect"])
        length = {} if kind == "kill" else {"ticks": rng.randint(1, 3)}
        fault = {"kind": kind, "users": ["planner"], "at_tick": rng.randint(0, 8), **length}
        scenario["faults"].insert(rng.randint(0, len(scenario["faults"])), fault)
    if rng.random() < 0.3 and "kind" not in scenario["network"]:  # Generated lists need groups.
        del scenario["tastes"]
    scenario["planner"] = GAMBLE | {
        "rounds": 30,
        "mechanism": rng.choice(["auto", "kremer", "high", "medium"]),
        "agents": rng.choice(["rational", {"rational": 0.6, "obedient": 0.2, "stubborn": 0.2}]),
        "no_shows": rng.choice([0, 0.2]),
        "lost_reports": rng.choice([0, 0.2]),
    }
    return scenario


def assert_agrees_with_the_simulator(scenario, **options):
    live, simulated = tipoff.run(scenario, **options), tipoff.run(scenario, on="sim")
    assert figures(live) == figures(simulated)
    if scenario["cluster"].get("clock") != "free":
        assert protocol_counts(live) == protocol_counts(simulated)
        assert live.summary["faults"] == simulated.summary["faults"]
    return live
