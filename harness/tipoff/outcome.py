"""What an engine hands back when it stops, before anything is counted."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from tipoff.pacing.faults import Faults
from tipoff_peer.records import FIELDS, ROW

RECORD = np.dtype([(name, "<" + code) for name, code in FIELDS.items()])
Records = NDArray[Any]
"""Rows of `RECORD`. Each user's are in the order in which they happened."""

_COUNTING_BYTES_PER_ROW = 160


def record_budget_bytes() -> int:
    """How much a run may record and still be counted in the memory that is free now."""
    return int(psutil.virtual_memory().available) // _COUNTING_BYTES_PER_ROW * ROW.size


OUT_OF_MEMORY = "the records grew too large for this machine's memory"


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
