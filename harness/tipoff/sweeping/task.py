"""One run of a sweep, from its scenario to its row."""

import time
from typing import Any, NamedTuple

from tipoff import engines
from tipoff.loading import load_scenario
from tipoff.progress import Monitor
from tipoff.summary import summarise
from tipoff.world import build_world
from tipoff_broker.errors import InputError

Row = dict[str, Any]
"""`verdict` and `notes`, and unless the run failed, `seconds`, `measured` and `predicted`."""

FINISHED = ("valid", "invalid")
"""Runs with any other verdict (`unknown`, `failed`) are tried again when the sweep resumes."""


class Run(NamedTuple):
    point: int
    repeat: int


class Task(NamedTuple):
    tables: dict[str, Any]
    on: str
    broker: str | None
    batch: int = 1
    """About how many runs each process gets."""


def perform(task: Task, data: dict[str, Any]) -> Row:
    started = time.perf_counter()
    try:
        summary = _summary(task, data)
    except InputError as error:
        return failure(str(error)) | {"bad_input": True}
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")
    notes = [f"the {fault['kind']} {fault['note']}" for fault in summary["faults"] if fault["note"]]
    notes += [f"{check['name']}: {check['example']}" for check in summary["checks"] if check["violations"]]
    return {
        "verdict": summary["verdict"],
        "seconds": time.perf_counter() - started,
        "measured": {
            **{name: summary[name] for name in ("users", "edges", "items", "released", "ticks")},
            **summary["counts"],
            "survivors": summary["survivors"]["users"],
            "orphans": summary["survivors"]["orphans"],
            **(_game(summary["planner"]) if "planner" in summary else {}),
        },
        "predicted": summary["predicted"],
        "notes": "; ".join([*notes, *summary["outstanding"]]),
    }


def _summary(task: Task, data: dict[str, Any]) -> dict[str, Any]:
    scenario = load_scenario(task.tables)
    if task.on != "sim" or scenario.planner:
        from tipoff.running import run

        return run(scenario, on=task.on, broker=task.broker, **data).summary
    engines.refuse_if_too_large(scenario)
    world = build_world(scenario, **data)
    return summarise(world, *engines.simulated(world, Monitor(), task.batch), task.on).summary


def _game(game: dict[str, Any]) -> dict[str, Any]:
    return {
        "regret": game["regret"]["measured"],
        "expected_regret": game["regret"]["exact"],
        "missed": game["missed"]["measured"],
        "incentive_compatible": int(game["incentive_compatible"]),
        "disobeyed": sum(kind["disobeyed"] for kind in game["compliance"].values()),
        "planner_messages": game["messages"]["total"],
    }


def failure(cause: str) -> Row:
    return {"verdict": "failed", "notes": cause}
