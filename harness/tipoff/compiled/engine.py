"""A compiled run, with its opening run again by the protocol classes: for the records, and as a check."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tipoff.arrays import Ints
from tipoff.compiled.counted import counted
from tipoff.compiled.setting import Setting
from tipoff.counting.checks import Check
from tipoff.counting.tally import COUNTS, Tally
from tipoff.outcome import Outcome
from tipoff.progress import Monitor
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import World
from tipoff.world.tastes import NO_GROUP

OPENING_ITEMS, OPENING_RECORDS = 5, 100_000


def run_compiled(world: World, monitor: Monitor) -> tuple[Outcome, Tally, list[Check]]:
    """As `engines.simulated`, for a scenario that this engine covers."""
    setting = Setting(world, monitor)
    outcome, tally, checks = counted(setting)
    outcome.details["recorded"] = "nothing"
    items = _affordable(world.finds.released, tally)
    if outcome.outstanding or (not len(items) and len(world.users) > OPENING_RECORDS):
        return outcome, tally, checks

    # A stream's items do not affect each other, so a few can run by themselves.
    alone = setting.only(items) if len(items) else None
    if alone:  # Working out every user's taste in the other items would be most of the cost.
        groups = np.full(len(world.items), NO_GROUP, np.int32)
        groups[items] = world.tastes.item_group[items]
        world = replace(alone.world, tastes=replace(world.tastes, item_group=groups))
    opening = simulate(world, Monitor(), OPENING_RECORDS)
    if opening.ticks:
        what = {0: "every item", 1: "the first item"}.get(len(items), f"the first {len(items)} items")
        outcome.records = opening.records
        outcome.details["recorded"] = what + f", up to tick {opening.ticks - 1}" * bool(opening.outstanding)
        wrong = sorted(_differences(counted(alone)[1] if alone else tally, judge(world, opening)[0], opening))
        checks.append(Check("agrees-with-classes", len(wrong), wrong[0][1] if wrong else None))
    return outcome, tally, checks


def _affordable(released: Ints, tally: Tally) -> Ints:
    """One item followed to its end makes a better replay than five cut short."""
    rows = 1 + 2 * sum(int(tally.ticks[name].sum()) for name in ("samples", "messages", "echoes"))
    return released[: np.clip(OPENING_RECORDS * len(released) // rows, 1, OPENING_ITEMS)]


def _differences(compiled: Tally, classes: Tally, opening: Outcome) -> Iterator[tuple[int, str]]:
    for name in COUNTS:
        if opening.outstanding and name in ("undeliverable", "lost"):
            continue  # Whether mail goes unread is not known while it is in flight.
        ours = np.pad(compiled.ticks[name], (0, opening.ticks))[: opening.ticks]
        theirs = classes.ticks[name]
        for tick in np.flatnonzero(ours != theirs).tolist():
            yield tick, f"at tick {tick}, {name} is {ours[tick]} here and {theirs[tick]} by the classes"
