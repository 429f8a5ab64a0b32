"""Wait for the packets that are due, and ask for them again until they come."""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tipoff_broker.orders import RawRef
from tipoff_broker.packets import Ref
from tipoff_peer.live.node import Port, Surroundings

_PATIENCE_SECONDS = 2.0
"""How long nothing may arrive before packets that are due are asked for again."""
_PATIENCE_AFTER_FAULTS_SECONDS = 0.04

Owed = Iterable[tuple[int, Sequence[RawRef]]]


class Collector:
    def __init__(self, around: Surroundings, ports: Mapping[int, Port[Any]], timeout_seconds: float) -> None:
        self._around, self._ports, self._timeout = around, ports, timeout_seconds
        self._missing: set[tuple[int, RawRef]] = set()
        self._gone: set[int] = set()
        self._wake = asyncio.Event()

    def on_packet(self, user: int, ref: RawRef) -> None:
        if self._missing:
            self._missing.discard((user, ref))
            if not self._missing:
                self._wake.set()

    def give_up_on(self, senders: Iterable[int]) -> None:
        """On these, and no longer on those named before."""
        self._gone = set(senders)
        self._missing = {entry for entry in self._missing if entry[1][0] not in self._gone}
        self._wake.set()

    async def collect(self, owed: Owed, faulty: bool) -> list[tuple[int, Ref]]:
        """Returns those that will never come, since their senders died unplanned."""
        absent = self.absent(owed)
        self._missing = {entry for entry in absent if entry[1][0] not in self._gone}
        delay_seconds = sum(noise.delay_ms for noise in self._around.conditions.noise) / 1000
        patience = shortest = (
            _PATIENCE_AFTER_FAULTS_SECONDS if faulty else _PATIENCE_SECONDS
        ) + delay_seconds
        stalled = 0.0
        while self._missing:
            before = len(self._missing)
            self._wake.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._wake.wait()
            if len(self._missing) < before:
                stalled, patience = 0.0, shortest
                continue
            stalled += patience
            if stalled > self._timeout + 2 * delay_seconds:
                user, (sender, _, seq) = min(self._missing)
                raise TimeoutError(
                    f"{before} packets never came, such as number {seq} from peer {sender} to peer {user}"
                )
            self.ask(self._missing)
            if not any(noise.rate for noise in self._around.conditions.noise):
                patience = min(1.1 * patience, max(shortest, _PATIENCE_SECONDS))
        if not self._gone:
            return []
        return [(user, Ref(*ref)) for user, ref in absent if not self._ports[user].mailbox.has(ref)]

    def absent(self, owed: Owed) -> list[tuple[int, RawRef]]:
        ports = self._ports
        return [(user, ref) for user, refs in owed for ref in refs if not ports[user].mailbox.has(ref)]

    def ask(self, missing: Iterable[tuple[int, RawRef]]) -> None:
        by_user: dict[int, list[RawRef]] = {}
        for user, ref in missing:
            by_user.setdefault(user, []).append(ref)
        for user, refs in by_user.items():
            self._ports[user].ask(refs)
