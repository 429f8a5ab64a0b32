"""What both ways of running need: the protocol's kind, the deaths, and the line to the monitor."""

import time
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from tipoff.arrays import Array
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import cores
from tipoff.pacing.faults import Faults
from tipoff.progress import Monitor, Progress
from tipoff.world import World

NEVER = np.iinfo(np.int32).max
_REPORT_SECONDS = 0.1


class Setting:
    def __init__(self, world: World, monitor: Monitor) -> None:
        self.world, self.monitor, self.threads = world, monitor, cores()
        protocol = world.scenario.protocol
        self.polling, self.relays = protocol.kind == "polling", protocol.kind == "word-of-mouth"
        self.forward_disliked = float(protocol.options.get("forward_disliked", 0))
        self._fault_ticks = sorted({fault.at_tick for fault in world.scenario.faults})
        self._faults = self._struck_before(NEVER)
        self.deaths = np.full(len(world.users), NEVER, np.int32)
        """The tick at which each user dies, should the run last that long."""
        for hit in self._faults.hits:
            if hit.fault.kind == "kill":
                self.deaths[hit.users] = hit.fault.at_tick
        self._reported_at = -np.inf

    @property
    def finds(self) -> tuple[Array, Array, Array]:
        """Ticks, users and items."""
        finds = self.world.finds
        ticks, users, items = (
            np.ascontiguousarray(c, np.int64) for c in (finds.ticks, finds.users, finds.items)
        )
        return ticks, users, items

    def only(self, items: Array) -> Self:
        """For a stream of these items alone, which nobody watches."""
        few = copy(self)
        few.world, few.monitor = replace(self.world, listed_finds=self.world.finds.of(items)), Monitor()
        return few

    def faults(self, ticks: int) -> Faults:
        """As they stand after a run of this many ticks."""
        return self._faults if all(tick < ticks for tick in self._fault_ticks) else self._struck_before(ticks)

    def streams(self, purpose: str, *, needed: bool) -> Array:
        world = self.world
        return world.users.streams(world.scenario.seed, purpose) if needed else np.zeros(0, np.int64)

    def report(self, tick: int, totals: Callable[[], Array]) -> None:
        """`totals` gives the ledger's columns so far. It is called only when a report is due."""
        if time.monotonic() - self._reported_at > _REPORT_SECONDS:
            counts = totals().tolist()
            samples = counts[column.EXPLORED] + counts[column.SUGGESTED]
            down = sum(
                len(hit.users)
                for hit in self._faults.hits
                if hit.fault.kind == "kill" and hit.fault.at_tick <= tick
            )
            self.monitor.report(Progress(tick, samples, counts[column.RECEIVED], down))
            self._reported_at = time.monotonic()

    def _struck_before(self, end: int) -> Faults:
        faults = Faults(self.world)
        for tick in self._fault_ticks:
            if tick < end:
                faults.advance(tick)
        return faults
