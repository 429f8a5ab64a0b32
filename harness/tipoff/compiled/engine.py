"""A compiled run, with its opening run again by the protocol classes: for the records, and as a check."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tipoff.compiled.counted import counted
from tipoff.compiled.setting import Setting
from tipoff.counting.tally import COUNTS, Tally
from tipoff.outcome import Check, Outcome
from tipoff.progress import Monitor
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import World
from tipoff.world.tastes import NO_GROUP

OPENING_ITEMS, OPENING_RECORDS = 5, 100_000
_CHECKED_SHARE, _FEWEST_CHECKED = 0.002, 1000
"""Of a run whose records nobody wants."""
_COINS_PER_RECORD = 100
"""Counting records takes every user's taste in every item. This many cost as much as one record."""


def run_compiled(world: World, monitor: Monitor, small: int | None = 0) -> tuple[Outcome, Tally, list[Check]]:
    """As `engines.simulated`, for a scenario that this engine covers.

    A run that turns out to have at most `small` records keeps them all. None wants no records.
    """
    setting = Setting(world, monitor)
    outcome, tally, checks = counted(setting)
    outcome.details["recorded"] = "nothing"
    users, released = len(world.users), world.finds.released
    rows = 1 + 2 * sum(int(tally.ticks[name].sum()) for name in ("samples", "messages", "echoes"))
    whole = small is not None and rows + users * (1 + len(released) / _COINS_PER_RECORD) <= small
    room = OPENING_RECORDS
    if small is None:  # A search's first tick takes a record for each user.
        room = min(room, max(int(_CHECKED_SHARE * rows), _FEWEST_CHECKED, 0 if len(released) else 2 * users))
    if outcome.outstanding or (not len(released) and not whole and users > room):
        return outcome, tally, checks

    what, ours = "every item", tally
    if len(released) and not whole:
        # A stream's items do not affect each other, and one followed to its end beats five cut short.
        items = released[: np.clip(room * len(released) // rows, 1, OPENING_ITEMS)]
        what = "the first item" if len(items) == 1 else f"the first {len(items)} items"
        alone = setting.only(items)
        groups = np.full(len(world.items), NO_GROUP, np.int32)
        groups[items] = world.tastes.item_group[items]
        ours, world = counted(alone)[1], replace(alone.world, tastes=replace(world.tastes, item_group=groups))
    opening = simulate(world, Monitor(), None if whole else room)
    if opening.ticks:
        if opening.outstanding:
            what += f", up to tick {opening.ticks - 1}"
        outcome.records = opening.records
        outcome.details["recorded"] = "everything" if what == "every item" else what
        wrong = [*_differences(world, ours, opening)]
        checks.append(Check("agrees-with-classes", len(wrong), wrong[0] if wrong else None))
    return outcome, tally, checks


def _differences(world: World, compiled: Tally, opening: Outcome) -> Iterator[str]:
    """The earliest comes first."""
    classes, _ = judge(world, opening)
    # Whether mail goes unread is not known while it is in flight.
    names = [name for name in COUNTS if not opening.outstanding or name not in ("undeliverable", "lost")]
    ours, theirs = np.zeros((2, opening.ticks, len(names)), np.int64)
    for table, tally in ((ours, compiled), (theirs, classes)):
        counts = np.transpose([tally.ticks[name][: opening.ticks] for name in names])
        table[: len(counts)] = counts
    for tick, at in np.argwhere(ours != theirs).tolist():
        yield f"at tick {tick}, {names[at]} is {ours[tick, at]} here and {theirs[tick, at]} by the classes"
    for name, counts in {} if opening.outstanding else classes.users.items():
        for user in np.flatnonzero(compiled.users[name] != counts).tolist():
            here = compiled.users[name][user]
            yield f"for user {world.users[user]!r}, {name} is {here} here and {counts[user]} by the classes"
