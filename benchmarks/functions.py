"""Every public function, in a warm process, on a small input, a usual one and one ten times as large."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import networkx
import numpy as np
import pandas

import tipoff
from benchmarks import table

SIZES = (100, 1000, 10_000)
ITEMS, LIKES_EACH = 200, 20
STREAM = {"seed": 83, "workload": {"kind": "stream", "finders": 3}}
PRIORS = {"a": {"kind": "uniform", "low": -1, "high": 4}, "b": {"kind": "uniform", "low": -4, "high": 4}}
GAME = {"seed": 83, "planner": PRIORS}


def _calls(users: int, folder: Path) -> dict[str, Callable[[], object]]:
    """In an order in which each finds what it needs."""
    graph = networkx.powerlaw_cluster_graph(users, 3, 0.3, seed=83)
    popularity = 1 / np.arange(5, ITEMS + 5)
    items = np.random.default_rng(83).choice(ITEMS, users * LIKES_EACH, p=popularity / popularity.sum())
    likes = pandas.DataFrame({"user": np.repeat(np.arange(users), LIKES_EACH), "item": items})
    data, small = {"graph": graph, "likes": likes}, {"network.users": users // 5}

    def simulate(*faults: dict) -> tipoff.Result:
        return tipoff.run(STREAM | {"faults": list(faults)}, on="sim", **data)

    def meddle() -> tipoff.Result:
        running = tipoff.start(overrides=small | {"cluster.tick_ms": 1})
        running.inject("kill", fraction=0.1)
        return running.wait()

    def stored() -> tipoff.Result:
        return tipoff.load_result(folder / "run")

    result = simulate()
    partition = {"kind": "partition", "fraction": 0.3, "at_tick": 5}
    pause = {"kind": "pause", "fraction": 0.2, "at_tick": 5, "ticks": users}
    vary = {"protocol.forward_disliked": [0, 0.05]}
    return {
        '`run(on="sim")`, networkx graph and data frame': simulate,
        "the same, with a partition and churn": lambda: simulate(partition, {"kind": "churn"}),
        "the same, with a pause of a tick per user": lambda: simulate(partition, pause),
        "the same, the planner's game": lambda: tipoff.run(GAME, on="sim", graph=graph),
        "`start`, `inject`, `wait`: live, a fifth of the users": meddle,
        "`Result.save`": lambda: result.save(folder / "run"),
        "`load_result`": stored,
        "the same, and `ticks`, `users`, `events`": lambda: ((run := stored()).ticks, run.users, run.events),
        "the same, and its page in a notebook": lambda: stored()._repr_html_(),
        "`inspect`": lambda: tipoff.inspect(**data),
        "`plan`": lambda: tipoff.plan(GAME, graph=graph),
        "`resilience`": lambda: tipoff.resilience(graph, fail=0.5),
        "`sweep`, 10 runs": lambda: tipoff.sweep(STREAM, vary, out=folder / "sweep", **data),
        "`load_sweep`, and its page": lambda: tipoff.load_sweep(folder / "sweep").page().html(),
    }


def _seconds(users: int) -> dict[str, str]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, call in _calls(users, Path(folder)).items():
            started = time.perf_counter()
            call()
            seconds[name] = f"{time.perf_counter() - started:.2f}"
    return seconds


def measure() -> str:
    _seconds(SIZES[0])  # Imports everything.
    columns = [_seconds(users) for users in SIZES]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return table(["Seconds for `tipoff.`", *(f"{users:,} users" for users in SIZES)], rows)
