"""Between a running engine and whoever waits for it: progress one way, requests the other."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tipoff.outcome import RECORD
from tipoff_peer.records import Event

_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    tick: int
    samples: int
    read: int
    """Messages read so far. The final counts also cover what was sent and never read."""
    down: int


class Monitor:
    def __init__(self, show: Callable[[Progress], None] | None = None) -> None:
        self.stop_reason: str | None = None
        self._show = show
        self._shown_at = 0.0
        self._events = np.zeros(len(Event), np.int64)

    def stop(self, reason: str) -> None:
        """Ask the engine to end early and keep what it has. Safe from any thread."""
        self.stop_reason = self.stop_reason or reason

    def update(self, tick: int, records: bytearray, down: int) -> None:
        """`records` holds all rows so far."""
        if self._due():
            new = np.frombuffer(records[int(self._events.sum()) * RECORD.itemsize :], RECORD)
            self._events += np.bincount(new["event"], minlength=len(Event))
            samples = self._events[Event.EXPLORED] + self._events[Event.SUGGESTED]
            self.report(Progress(tick, int(samples), int(self._events[Event.RECEIVED]), down))

    def report(self, progress: Progress) -> None:
        if self._show and self._due():
            self._show(progress)
            self._shown_at = time.monotonic()

    def _due(self) -> bool:
        return self._show is not None and time.monotonic() - self._shown_at > _INTERVAL_SECONDS
