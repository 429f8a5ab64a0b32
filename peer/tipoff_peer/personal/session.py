"""A connection that knows when it has caught up with the broker.

MQTT does not say when the retained messages are through. So the peer sends a marker to itself, which comes
back behind whatever the broker had queued.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from tipoff_broker.address import Address
from tipoff_broker.connection import Connection, LoginRefused
from tipoff_broker.errors import InputError
from tipoff_peer.personal.wire import MESSAGE_BYTES, ROOT

PATIENCE_SECONDS = 15


class Arrival(NamedTuple):
    topic: str
    payload: bytes
    live: bool
    """False if it stood on the broker when we connected."""


class Session:
    """It fails if the connection breaks, since what it had learned of the broker may then be untrue."""

    def __init__(self, address: Address, filters: Iterable[str]) -> None:
        self._address, name = address, secrets.token_hex(10)
        self._marker_topic, self._marker, self._returned = f"{ROOT}/marker/{name}", b"", asyncio.Event()
        self._connection = Connection(address, name, [self._marker_topic, *filters], self._on_message)
        self._live = False
        self.arrived: list[Arrival] = []

    async def __aenter__(self) -> Self:
        try:
            await self._connection.open()
        except asyncio.CancelledError:
            await self._connection.close()
            raise
        except LoginRefused as error:
            raise InputError(f"{error}; give the right password with `tipoff peer set-broker`") from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    async def retain(self, messages: Iterable[tuple[str, bytes]]) -> None:
        await asyncio.gather(*(self._connection.deliver(*message, retain=True) for message in messages))

    async def catch_up(self, store: Callable[[list[Arrival]], None]) -> None:
        """Hand over everything that the broker sends ahead of a new marker, a part at a time."""
        self._marker, heard_at, again_at = secrets.token_bytes(8), time.monotonic(), 0.0
        self._returned.clear()
        while not self._returned.is_set():
            self.check()
            if (now := time.monotonic()) > heard_at + PATIENCE_SECONDS:
                raise self.failure(f"it passes nothing on; this account must be allowed {ROOT}/#")
            if now >= again_at:  # A broker with a full queue drops markers too.
                self._connection.send(self._marker_topic, self._marker)
                again_at = now + 0.5
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    await self._returned.wait()
            arrived, self.arrived = self.arrived, []
            if arrived:
                store(arrived)
                heard_at = time.monotonic()

    def check(self) -> None:
        if not self._connection.connected.is_set() or self._connection.connections > 1:
            raise self.failure("the connection was lost")

    def failure(self, reason: str) -> InputError:
        return InputError(f"cannot use the broker at {self._address}: {reason}")

    def _on_message(self, topic: str, payload: bytes) -> None:
        if topic != self._marker_topic:
            self.arrived.append(Arrival(topic, payload[: MESSAGE_BYTES + 1], self._live))
        elif payload == self._marker:
            self._live = True
            self._returned.set()
