"""`tipoff.run`: from a scenario to a result, on whichever engine."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from typing import Any

from tipoff import run_folder
from tipoff.loading import ScenarioSource, load_scenario
from tipoff.progress import Monitor, Progress
from tipoff.result import Result
from tipoff.simulator import simulate
from tipoff.summary import judge, summarise
from tipoff.world import World, build_world
from tipoff_broker.errors import InputError

PLACES = ("local", "sim", "docker")


def run(
    scenario: ScenarioSource = None,
    *,
    on: str = "local",
    overrides: Mapping[str, Any] | None = None,
    graph: Any = None,
    likes: Any = None,
    broker: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Run a scenario to its end, and count and check it. It may be called inside a running event loop."""
    started = time.perf_counter()
    if on not in PLACES:
        raise InputError(f"cannot run on {on!r}; choose from {', '.join(PLACES)}")
    world = build_world(load_scenario(scenario, overrides), graph=graph, likes=likes)
    folder = None if out is None else run_folder.claim(out)
    monitor = Monitor(progress)
    setup = time.perf_counter() - started
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(_simulated, world, monitor).result()
    result.summary["seconds"] = {"setup": setup, "run": time.perf_counter() - started - setup}
    if folder:
        run_folder.save(result, folder)
    return result


def _simulated(world: World, monitor: Monitor) -> Result:
    outcome = simulate(world, monitor)
    return summarise(world, outcome, *judge(world, outcome), "sim")
