"""What a round of the planner's game costs, as the rounds grow."""

from pathlib import Path

import tipoff
from benchmarks import table

_EXAMPLE = Path(__file__).parent.parent / "examples/game.toml"


def _row(rounds: int, no_shows: float) -> list[str]:
    overrides = {"network.users": 200, "planner.rounds": rounds, "planner.no_shows": no_shows}
    results = [tipoff.run(_EXAMPLE, overrides=overrides, on=on) for on in ("sim", "local")]
    assert {result.verdict for result in results} == {"valid"}
    seconds = [result.summary["seconds"]["run"] for result in results]
    cells = [f"{each:.2f} s" for each in seconds]
    return [f"{rounds:,}", f"{no_shows:.0%}", *cells, f"{1000 * seconds[1] / rounds:,.1f} ms"]


def measure() -> str:
    tipoff.run(_EXAMPLE, on="sim")  # For the imports.
    rows = [_row(*case) for case in ((1, 0), (100, 0), (5000, 0), (500, 0.1))]
    return table(["Rounds", "No-shows", "Simulator", "Local cluster", "A round in the cluster"], rows)
