"""Real faults on real processes."""

import os
import signal

import psutil
import pytest

import tipoff
from tests import needs
from tests.cluster.schedules import schedule, trouble_with
from tests.core.worlds import STREAM, protocol_counts

SMALL = STREAM | {"network": {"users": 8, "min_degree": 2}}


def slow(scenario, log, **cluster):
    """Long enough to meddle with, and with each peer's process id in the log."""
    return scenario | {
        "tastes": STREAM["tastes"] | {"items": 100_000},
        "protocol": {"kind": "tests.cluster.plugins:Witness", "log": str(log)},
        "cluster": {"tick_ms": 20, **cluster},
    }


def pids(log, user):
    lines = log.read_text().splitlines() if log.exists() else []
    return [int(line.split()[1]) for line in lines if line.split()[0] == str(user)]


@pytest.mark.parametrize("clock", ["lockstep", "free"])
@pytest.mark.parametrize("seed", range(10))
def test_random_schedules(seed, clock):
    assert trouble_with(schedule(seed, clock)) is None


@pytest.mark.parametrize("each", [1, 4])
def test_every_kind_of_fault_in_one_run(each):
    faults = [
        {"kind": "drop", "rate": 0.3},
        {"kind": "delay", "ms": 5, "at_tick": 1, "ticks": 6},
        {"kind": "pause", "users": [0], "at_tick": 2},
        {"kind": "restart", "users": [1], "at_tick": 3, "ticks": 3},
        {"kind": "kill", "users": [0], "at_tick": 4},
        {"kind": "disconnect", "users": [2], "at_tick": 4},
        {"kind": "partition", "users": [3, 4], "at_tick": 5},
        {"kind": "restart-broker", "at_tick": 6},
        {"kind": "heal", "at_tick": 8},
        {"kind": "restart", "users": [0], "at_tick": 9},
        {"kind": "churn", "rate": 0.05, "at_tick": 9, "down_ticks": 2},
    ]
    assert (
        trouble_with(SMALL | {"faults": faults, "cluster": {"clock": "lockstep", "peers_per_process": each}})
        is None
    )


def test_killing_the_broker_changes_no_protocol_count(program):
    faults = [{"kind": "restart-broker", "at_tick": tick} for tick in (3, 7)]
    live = tipoff.run(STREAM | {"faults": faults, "cluster": {"peers_per_process": 12}}, broker=program)
    assert live.verdict == "valid"
    assert protocol_counts(live) == protocol_counts(tipoff.run(STREAM, on="sim"))
    assert live.summary["wire"]["connects"] > 24


@pytest.mark.parametrize("clock", ["lockstep", "free"])
def test_dropped_packets_are_repaired_and_without_repair_the_run_fails(clock):
    scenario = SMALL | {
        "faults": [{"kind": "drop", "rate": 0.4}],
        "cluster": {"clock": clock, "peers_per_process": 4},
    }
    repaired = tipoff.run(scenario)
    assert repaired.verdict == "valid"
    assert min(repaired.counts["resent"], repaired.summary["wire"]["dropped"]) > 0
    overrides = {"protocol.kind": "tests.cluster.plugins:NeverAsks", "cluster.timeout_seconds": 1}
    unrepaired = tipoff.run(scenario, overrides=overrides)
    assert unrepaired.verdict == "unknown"
    assert "never came" in unrepaired.summary["outstanding"][0]


def test_a_peer_with_its_own_process_really_stops_and_dies(tmp_path):
    log = tmp_path / "log"
    running = tipoff.start(slow(SMALL, log))
    running.inject("pause", users=[2], ticks=10**6)
    process = psutil.Process(pids(log, 2)[0])
    needs.wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
    running.inject("kill", users=[2])
    needs.wait_for(lambda: not process.is_running())
    running.inject("restart", users=[2])
    needs.wait_for(lambda: len(set(pids(log, 2))) == 2)
    running.stop()
    faults = running.wait().summary["faults"]
    assert [(fault["kind"], fault["origin"], fault["users"]) for fault in faults] == [
        (kind, "by hand", ["2"]) for kind in ("pause", "kill", "restart")
    ]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("each", [1, 4])
@pytest.mark.parametrize("clock", ["lockstep", "free"])
def test_a_death_that_the_harness_did_not_cause(tmp_path, clock, each, restart):
    protocol = {
        "kind": "tests.cluster.plugins:DiesMidTick",
        "victim": 0,
        "at_tick": 3,
        "marker": str(tmp_path / "died"),
    }
    scenario = SMALL | {
        "protocol": protocol,
        "cluster": {"clock": clock, "peers_per_process": each, "tick_ms": 30},
    }
    if restart:  # The pause only keeps the run going until then.
        scenario["faults"] = [
            {"kind": "pause", "users": [1], "ticks": 61},
            {"kind": "restart", "users": [0], "at_tick": 60},
        ]
    result = tipoff.run(scenario)
    (death,) = [fault for fault in result.summary["faults"] if fault["origin"] == "unplanned"]
    assert (result.verdict, death["users"][0], len(death["users"])) == ("valid", "0", each)
    assert result.users.dead.sum() == each - restart
    assert result.counts["undeliverable"] > 0 or restart


def test_a_frozen_worker_is_written_off_and_a_dead_broker_started_again(tmp_path):
    log, ticks = tmp_path / "log", []
    scenario = slow(SMALL, log, timeout_seconds=8) | {"tastes": STREAM["tastes"] | {"items": 150}}
    running = tipoff.start(scenario, progress=lambda progress: ticks.append(progress.tick))
    needs.wait_for(lambda: ticks)
    workers = {pids(log, user)[0] for user in range(8)}
    (broker,) = [
        child for child in psutil.Process(min(workers)).parent().children() if child.pid not in workers
    ]
    broker.kill()
    os.kill(pids(log, 0)[0], signal.SIGSTOP)
    result = running.wait()
    assert result.verdict == "valid"
    assert [(fault["kind"], fault["users"]) for fault in result.summary["faults"]] == [
        ("restart-broker", []),
        ("kill", ["0"]),
    ]


def test_killing_60_percent_of_1000_live_peers_orphans_half_of_the_rest():
    scenario = STREAM | {
        "network": {"users": 1000, "beta": 2.5},
        "faults": [{"kind": "kill", "fraction": 0.6, "at_tick": 3}],
    }
    needs.mosquitto()
    live = tipoff.run(scenario)
    assert (live.verdict, live.summary["survivors"]["users"]) == ("valid", 400)
    assert live.summary["survivors"]["orphan_fraction"] == pytest.approx(0.51, abs=0.07)
    assert protocol_counts(live) == protocol_counts(tipoff.run(scenario, on="sim"))


@pytest.mark.parametrize("clock", ["lockstep", "free"])
def test_the_highest_drop_rate_is_repaired(clock):
    scenario = SMALL | {
        "workload": {"kind": "stream", "max_items": 1},
        "faults": [{"kind": "drop", "rate": 0.9}] * 2,
    }
    assert trouble_with(scenario | {"cluster": {"clock": clock, "peers_per_process": 4}}) is None


def test_a_worker_that_is_busy_for_a_long_tick_is_not_taken_for_dead():
    scenario = SMALL | {
        "tastes": {"kind": "topics", "items": 1, "groups": 1, "like_inside": 1},
        "workload": {"kind": "stream", "finders": 8},
        "protocol": {"kind": "tests.cluster.plugins:Ponders", "seconds": 0.7},
        "cluster": {"peers_per_process": 8, "timeout_seconds": 8},
    }
    result = tipoff.run(scenario)
    assert (result.verdict, result.summary["faults"], result.counts["explored"]) == ("valid", [], 8)


def test_a_fault_by_hand_that_comes_too_late_is_reported():
    running = tipoff.start(
        SMALL | {"cluster": {"tick_ms": 60_000, "peers_per_process": 8}}, progress=(ticks := []).append
    )
    needs.wait_for(lambda: ticks)
    running.inject("kill", users=[1])
    running.stop()
    (fault,) = running.wait().summary["faults"]
    assert "never happened" in fault["note"]
