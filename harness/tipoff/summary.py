"""From an engine's outcome to a `Result`: count, check, and set the predictions beside."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from tipoff.arrays import Bools
from tipoff.counting.checks import check, verdict
from tipoff.counting.tally import COUNTS, Tally, count
from tipoff.counting.traffic import Traffic
from tipoff.outcome import Check, Outcome
from tipoff.pacing.faults import Hit
from tipoff.result import FORMAT, OUTAGE_CAUSES, Result
from tipoff.theory import predict
from tipoff.world import World
from tipoff.world.networks import living_neighbours

WIRE_COUNTS = ("publishes", "bytes", "resent")


def judge(world: World, outcome: Outcome) -> tuple[Tally, list[Check]]:
    traffic = Traffic(outcome.records, world.network)
    return count(world, traffic, outcome.ticks, outcome.faults.dead), check(traffic, world, outcome)


def summarise(world: World, outcome: Outcome, tally: Tally, checks: list[Check], on: str) -> Result:
    dead, outages = outcome.faults.dead, outcome.faults.outages
    survivors = _survivors(world, tally, dead)
    counts: dict[str, Any] = {name: int(tally.ticks[name].sum()) for name in COUNTS}
    counts |= {"recall": survivors["recall"], **{name: outcome.wire.get(name, 0) for name in WIRE_COUNTS}}
    predictions = {} if outcome.faults.hits else predict(world)
    game, released = outcome.game, outcome.released
    checks = (checks if world.scenario.tastes else []) + (game.checks if game else [])
    schedules = game.faults if game else [(outcome.faults, outcome.ticks)]
    summary = {
        "format": FORMAT,
        "version": version("tipoff"),
        "verdict": verdict(checks, outcome.outstanding),
        "users": len(world.users),
        "edges": world.network.edges,
        "items": len(world.items),
        "released": len(world.finds.before(outcome.ticks).released) if released is None else released,
        "ticks": outcome.ticks,
        "counts": counts,
        "predicted": {name: asdict(prediction) for name, prediction in predictions.items()},
        **({"planner": game.summary} if game else {}),
        "checks": [asdict(check) for check in checks],
        "outstanding": outcome.outstanding,
        "faults": [_describe(hit, faults.world, ticks) for faults, ticks in schedules for hit in faults.hits],
        "survivors": survivors,
        "wire": outcome.wire,
        "on": on,
        "cluster": outcome.details,
        "inputs": world.notes,
        "scenario": world.scenario.model_dump(mode="json", exclude_none=True),
        "seconds": {"setup": 0.0, "run": 0.0},
    }
    about = {"degree": world.network.degrees, "group": world.tastes.user_group, "dead": dead.astype(np.int8)}
    rows = [
        (o.user, OUTAGE_CAUSES.index(o.cause), o.start, -1 if o.until is None else o.until) for o in outages
    ]
    columns = dict(
        zip(("user", "cause", "start", "until"), np.array(rows, int).reshape(-1, 4).T, strict=True)
    )
    by_user = about | tally.users
    return Result(
        summary, world.users, world.items, world.network, tally.ticks, by_user, columns, outcome.records
    )


def _survivors(world: World, tally: Tally, dead: Bools) -> dict[str, Any]:
    alive = ~dead
    delivered, wanted, satisfied = (
        int(tally.users[name][alive].sum()) for name in ("delivered", "wanted", "satisfied")
    )
    orphans = int((alive & ~living_neighbours(world.network, alive)).sum())
    return {
        "users": int(alive.sum()),
        "orphans": orphans,
        "orphan_fraction": orphans / int(alive.sum()) if alive.any() else None,
        "delivered": delivered,
        "satisfied": satisfied,
        "recall": delivered / wanted if wanted else None,
    }


def _describe(hit: Hit, world: World, ticks: int) -> dict[str, Any]:
    note = None
    if hit.tick is None:
        note = f"never happened: the run ended after tick {ticks - 1}"
    elif hit.fault.kind == "partition" and len(hit.users) == len(world.users):
        note = "cut nothing: everybody was on one side"
    elif not hit.users and hit.fault.kind != "restart-broker":
        note = "hit nobody"
    return {
        "kind": hit.fault.kind,
        "origin": hit.origin,
        "tick": hit.tick,
        "ticks": hit.fault.ticks,
        "users": [world.users[user] for user in sorted(set(hit.users))],
        "note": note,
    }
