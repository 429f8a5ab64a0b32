"""Which engine simulates a world, and whether the machine can hold it."""

from dataclasses import replace

import numpy as np

from tipoff.counting.checks import Check
from tipoff.counting.tally import COUNTS, Tally
from tipoff.footprint import Size
from tipoff.outcome import OUT_OF_MEMORY, Outcome
from tipoff.progress import Monitor
from tipoff.scenario import Scenario
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import World

SMALL_RECORDS = 1_500_000
"""The classes write this many rows in less time than the compiler takes."""
OPENING_ITEMS, OPENING_RECORDS = 5, 100_000
"""How much of a large run is run again by the classes, for its records and as a check."""

_PROTOCOLS = ("polling", "mailing-list", "word-of-mouth")
_FAULTS = ("kill", "drop", "delay", "restart-broker")
"""In lockstep the last three change no count."""


def refuse_if_too_large(scenario: Scenario, on: str = "sim") -> None:
    """Raise `InputError`, with the estimate, if the scenario cannot fit in the memory that is free."""
    Size.before_building(scenario).require_memory(compiled=on == "sim" and _compiles(scenario))


def simulated(world: World, monitor: Monitor) -> tuple[Outcome, Tally, list[Check]]:
    """Run a world to its end with no broker, and count and check it."""
    size, compiles = Size.of(world), _compiles(world.scenario)
    size.require_memory(compiled=compiles)
    if not compiles or size.records <= SMALL_RECORDS:
        outcome = simulate(world, monitor, 2 * SMALL_RECORDS if compiles else None)
        if not compiles or OUT_OF_MEMORY not in outcome.outstanding:
            outcome.details |= {"engine": "classes", "recorded": "everything"}
            return outcome, *judge(world, outcome)

    from tipoff.compiled import run_compiled

    outcome, tally, checks = run_compiled(world, monitor)
    outcome.details["recorded"] = "nothing"
    if not outcome.outstanding:
        checks += _rerun_opening(world, outcome, tally)
    return outcome, tally, checks


def _compiles(scenario: Scenario) -> bool:
    return (
        scenario.tastes is not None
        and scenario.protocol.kind in _PROTOCOLS
        and all(fault.kind in _FAULTS for fault in scenario.faults)
    )


def _rerun_opening(world: World, outcome: Outcome, tally: Tally) -> list[Check]:
    """Give a compiled run the classes' records of its opening, and check its counts against theirs."""
    from tipoff.compiled import run_compiled

    items = world.finds.released[:OPENING_ITEMS]
    if len(items):  # A stream's items do not affect each other, so a few can run by themselves.
        world = replace(world, listed_finds=world.finds.of(items))
        tally = run_compiled(world, Monitor())[1]
    elif len(world.users) > OPENING_RECORDS:
        return []
    opening = simulate(world, Monitor(), OPENING_RECORDS)
    if not opening.ticks:
        return []
    outcome.records = opening.records
    what = f"the first {len(items)} items" if len(items) else "every item"
    outcome.details["recorded"] = what + f", up to tick {opening.ticks - 1}" * bool(opening.outstanding)

    counted, _ = judge(world, opening)
    # Whether mail went unread is not known while some is in flight.
    names = [name for name in COUNTS if not opening.outstanding or name not in ("undeliverable", "lost")]
    wrong = [
        f"at tick {tick}, the compiled engine counted {ours} {name} and the classes {theirs}"
        for name in names
        for tick, (ours, theirs) in enumerate(
            zip(np.append(tally.ticks[name], np.zeros(opening.ticks, int)), counted.ticks[name], strict=False)
        )
        if ours != theirs
    ]
    return [Check("agrees-with-classes", len(wrong), next(iter(wrong), None))]
