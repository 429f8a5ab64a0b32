"""What an engine hands back when it stops, before anything is counted."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tipoff.pacing.faults import Faults
from tipoff_peer.records import FIELDS

RECORD = np.dtype([(name, "<" + code) for name, code in FIELDS.items()])
Records = NDArray[Any]
"""Rows of `RECORD`. Each user's are in the order in which they happened."""

OUT_OF_MEMORY = "the records grew too large for this machine's memory"


@dataclass(frozen=True)
class Check:
    name: str
    violations: int
    example: str | None = None


@dataclass
class GameOutcome:
    """Of the planner's game."""

    summary: dict[str, Any]
    checks: list[Check]
    faults: list[tuple[Faults, int]]
    """The peers' and the planner's, each with the number of ticks for which they could strike."""


@dataclass
class Outcome:
    records: Records
    ticks: int
    faults: Faults
    outstanding: list[str] = field(default_factory=list)
    """Why the run is incomplete. Empty if it came to its end."""
    wire: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    """How it ran: broker, workers and the like."""
    setup_seconds: float = 0.0
    game: GameOutcome | None = None
    released: int | None = None
    """How many items appeared, where `ticks` does not tell: a stopped compiled run still delivers."""
