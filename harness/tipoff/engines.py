"""Which engine simulates a world, and whether the machine can hold it."""

from tipoff.counting.tally import Tally
from tipoff.footprint import Size
from tipoff.outcome import OUT_OF_MEMORY, Check, Outcome
from tipoff.progress import Monitor
from tipoff.scenario import Scenario
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import World

SMALL_RECORDS = 1_500_000
"""The classes write and store this many rows in little more time than a compiled run takes to start."""

_PROTOCOLS = ("polling", "mailing-list", "word-of-mouth")
_FAULTS = ("kill", "drop", "delay", "restart-broker")
"""In lockstep the last three change no count."""


def refuse_if_too_large(scenario: Scenario, on: str = "sim") -> None:
    """Raise `InputError`, with the estimate, if the scenario cannot fit in the memory that is free."""
    Size.before_building(scenario).require_memory(compiled=on == "sim" and _compiles(scenario))


def memory_bytes(scenario: Scenario) -> float:
    """About how much memory simulating the scenario takes, files aside."""
    return Size.before_building(scenario).memory_bytes(compiled=_compiles(scenario))


def simulated(world: World, monitor: Monitor, batch: int | None = None) -> tuple[Outcome, Tally, list[Check]]:
    """Run a world to its end with no broker, and count and check it.

    `batch` says that only the counts are wanted, and how many such runs share this process's start-up.
    """
    size, compiles = Size.of(world), _compiles(world.scenario)
    size.require_memory(compiled=compiles)
    if not compiles or size.records * (batch or 1) <= SMALL_RECORDS:
        outcome = simulate(world, monitor, 2 * SMALL_RECORDS if compiles else None)
        if not compiles or OUT_OF_MEMORY not in outcome.outstanding:
            outcome.details |= {"engine": "classes", "recorded": "everything"}
            return outcome, *judge(world, outcome)

    from tipoff.compiled import run_compiled

    return run_compiled(world, monitor, None if batch else SMALL_RECORDS)


def _compiles(scenario: Scenario) -> bool:
    return (
        scenario.tastes is not None
        and not scenario.cluster.all_events
        and scenario.protocol.kind in _PROTOCOLS
        and all(fault.kind in _FAULTS for fault in scenario.faults)
    )
