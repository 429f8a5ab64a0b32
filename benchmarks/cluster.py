"""Live clusters on Mosquitto: against a plain aiomqtt program, and at size."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import uvloop

import tipoff
from benchmarks import table
from benchmarks._plain_mqtt import spread
from tipoff.loading import load_scenario
from tipoff.world import build_world
from tipoff_broker import private

LASTFM = Path(__file__).parents[2] / "shared/data/lastfm"


def _stream(users: int, items: int, items_per_tick: int) -> dict:
    return {
        "seed": 11,
        "network": {"users": users, "beta": 2.1},
        "tastes": {"kind": "topics", "items": items, "groups": 1, "like_inside": 0.5},
        "workload": {"kind": "stream", "finders": 3, "items_per_tick": items_per_tick},
    }


def _plain_rates(scenario: dict) -> list[float]:
    counts, world = tipoff.run(scenario, on="sim").counts, build_world(load_scenario(scenario))
    private.raise_descriptor_limit()
    with tempfile.TemporaryDirectory() as folder:
        broker = private.prepare(Path(folder), "mosquitto")
        with subprocess.Popen(broker.command, stderr=subprocess.DEVNULL) as process:
            try:
                while not psutil.Process(process.pid).net_connections():
                    time.sleep(0.01)
                copies = counts["messages"] + counts["echoes"]
                return [
                    counts["messages"] / uvloop.run(spread(world, broker.address, copies, qos))
                    for qos in (1, 0)
                ]
            finally:
                process.kill()


def _throughput() -> str:
    plain = _plain_rates(_stream(1000, 200, 1))
    rows = [
        [f"plain aiomqtt, QoS {qos}", f"{rate:,.0f}", "", ""] for qos, rate in zip((1, 0), plain, strict=True)
    ]
    for items_per_tick, clock in ((200, "lockstep"), (200, "free"), (1, "lockstep"), (1, "free")):
        result = tipoff.run(
            _stream(1000, 200, items_per_tick), broker="mosquitto", overrides={"cluster.clock": clock}
        )
        assert result.verdict == "valid"
        rate = result.counts["messages"] / result.summary["seconds"]["run"]
        rows.append(
            [
                f"tipoff, {items_per_tick} per tick, {clock}",
                f"{rate:,.0f}",
                *(f"{rate / each:.1f}x" for each in plain),
            ]
        )
    return table(["1,000 peers, 200 items", "Messages/s", "Against QoS 1", "Against QoS 0"], rows)


def _command(name: str, scenario: dict | None, broker: str) -> list[str]:
    """Time `tipoff run`, and sample the memory of all its processes."""
    tables = [] if scenario is None else scenario.items()
    settings = [f"--set={key}={value}" for key, value in tables if not isinstance(value, dict)]
    for key, keys in tables:
        if isinstance(keys, dict):
            settings += [f"--set={key}.{each}={value}" for each, value in keys.items()]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "empty.toml").touch()
        command = [sys.executable, "-m", "tipoff", "run", *(["empty.toml"] if scenario else []), *settings]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*command, "--broker", broker, "--out", "run"], cwd=folder, stdout=subprocess.DEVNULL
        )
        while process.poll() is None:
            try:
                peak = max(
                    peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
                )
                process.wait(0.2)
            except psutil.Error:
                continue
        seconds, result = (
            time.perf_counter() - started,
            json.loads((Path(folder) / "run/result.json").read_text()),
        )
    equal = result["counts"]["messages"] == tipoff.run(scenario, on="sim").counts["messages"]
    return [
        name,
        f"{result['counts']['messages']:,}",
        f"{seconds:.1f}",
        f"{peak / 1e9:.2f}",
        result["verdict"],
        "yes" if equal else "no",
    ]


def measure() -> str:
    rows = [
        _command("Built-in scenario, on amqtt", None, "amqtt"),
        _command("10,000 peers, 20 items", _stream(10_000, 20, 1), "mosquitto"),
        _command("10,000 peers, 200 items at once", _stream(10_000, 200, 200), "mosquitto"),
    ]
    if LASTFM.exists():
        lastfm = {
            "network": {"path": str(LASTFM / "user_friends.dat")},
            "tastes": {"kind": "file", "path": str(LASTFM / "user_artists.dat")},
            "workload": {"kind": "stream", "finders": 3, "min_likers": 10},
        }
        rows.append(_command("Last.fm, 1,892 peers, 1,530 items", lastfm, "mosquitto"))
    header = ["Whole command", "Messages", "Seconds", "GB", "Verdict", "As simulated"]
    return f"{_throughput()}\n\n{table(header, rows)}"
