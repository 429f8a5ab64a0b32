"""What the planner's game costs, as the agents and the rounds grow."""

from pathlib import Path

import tipoff
from benchmarks import table

_EXAMPLE = Path(__file__).parent.parent / "examples/game.toml"
_CASES = ((20, 100, 0), (200, 100, 0), (2000, 100, 0), (200, 1, 0), (200, 5000, 0), (200, 500, 0.1))


def _row(agents: int, rounds: int, no_shows: float) -> list[str]:
    overrides = {"network.users": agents, "planner.rounds": rounds, "planner.no_shows": no_shows}
    results = [tipoff.run(_EXAMPLE, overrides=overrides, on=on) for on in ("sim", "local")]
    assert {result.verdict for result in results} == {"valid"}
    seconds = (f"{result.summary['seconds']['run']:.2f} s" for result in results)
    return [f"{agents:,}", f"{rounds:,}", f"{no_shows:.0%}", *seconds]


def measure() -> str:
    tipoff.run(_EXAMPLE, on="sim")  # For the imports.
    return table(
        ["Agents", "Rounds", "No-shows", "Simulator", "Local cluster"], (_row(*case) for case in _CASES)
    )
