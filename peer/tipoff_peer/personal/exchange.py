"""Mailboxes on a live connection: `sync` once, or `stay` connected.

MQTT does not say when the retained messages are through. So the peer sends a marker to itself, which comes
back behind whatever the broker had queued, and then checks what it has against what the heads promise.
"""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any

from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.errors import InputError
from tipoff_peer.personal import feeds
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.intake import Intake
from tipoff_peer.personal.keys import Seal
from tipoff_peer.personal.mailbox import Mailbox, today
from tipoff_peer.personal.wire import MESSAGE_BYTES, ROOT, Header

POLL_SECONDS = 0.1
"""How often a peer that stays looks for what other processes wrote to its home."""
PATIENCE_SECONDS = 15
_BATCH = 64
_ATTEMPTS = 3
_ASKED_AT_ONCE = 400
_CORRESPONDENTS = """
SELECT id, key FROM contacts WHERE state = 'friend' OR sent OR received
OR id IN (SELECT contact FROM fellows) OR EXISTS (SELECT 1 FROM outbox WHERE contact = contacts.id)
"""


async def sync(home: Home, *, all_feeds: bool = False) -> dict[str, Any]:
    """`tipoff peer sync`. A dead broker does not stop the feeds, and a slow feed holds up no tip."""
    exchange, sampling = Exchange(home), asyncio.create_task(feeds.sample(home, at_once=all_feeds))
    try:
        await exchange.sync()
    except InputError as error:
        await sampling
        raise InputError(f"{error}. What you shared is kept, and goes out at a later sync") from None
    return {
        "tips": exchange.intake.tips,
        "sampled": await sampling,
        "unacknowledged": home.value("SELECT count(*) FROM outbox"),
        "complete": not exchange.missing,
        "dropped": dict(exchange.intake.dropped),
        "failing_feeds": [
            dict(row) for row in home.run("SELECT url, trouble FROM feeds WHERE trouble NOT NULL")
        ],
    }


class Exchange:
    def __init__(self, home: Home) -> None:
        self.intake = Intake(home)
        self.missing: list[str] = []
        """Pages to ask the broker for by name. By default it drops the end of a long backlog."""

    async def sync(self) -> None:
        """Returns when all that the broker has is stored here, and it has all that is owed."""
        while True:
            async with _Visit(self.intake, self.missing) as visit:
                await visit.settle()
                if not self._needs_another(visit):
                    return

    async def stay(self, report: Callable[[str | None], None]) -> None:
        """Runs until cancelled. `report` is given the trouble with the broker, or None when all is well."""
        pause = 0.0
        while True:
            try:
                async with _Visit(self.intake, self.missing) as visit:
                    await visit.settle()
                    report(None)
                    pause = 0.0
                    while not self._needs_another(visit):
                        await visit.news()
                        await visit.settle()
            except InputError as error:
                report(str(error))
                pause = min(2 * pause + 0.1, 5)
            await asyncio.sleep(pause)

    def _needs_another(self, visit: "_Visit") -> bool:
        asked, self.missing = self.missing, visit.missing()
        return visit.outdated() or (bool(self.missing) and self.missing != asked)


class _Visit:
    """One connection. What it learned of the broker's state ends with it."""

    def __init__(self, intake: Intake, asked: list[str]) -> None:
        self._intake, self._home = intake, intake.home
        self._terms, self._revision = self._current_terms(), self._home.revision
        url, contacts, _ = self._terms
        secret = self._home.setting("secret")
        seals = {contact: Seal(secret, key) for contact, key in contacts}
        self._boxes = {seal.pair: Mailbox(intake, contact, seal) for contact, seal in seals.items()}
        self._address, name = Address.parse(url), secrets.token_hex(10)
        self._marker_topic, self._marker, self._returned = f"{ROOT}/marker/{name}", b"", asyncio.Event()
        self._arrived: list[tuple[Mailbox, str, bytes, bool]] = []
        self._live, self._tidied, self._heard_at = False, False, 0.0
        heads = [box.head_filter for box in self._boxes.values()]
        pages = [box.page_filter for box in self._boxes.values()]
        filters = [self._marker_topic, *heads, *asked, *pages]
        self._connection = Connection(self._address, name, filters, self._on_message)

    async def __aenter__(self) -> "_Visit":
        try:
            await self._connection.open()
        except asyncio.CancelledError:
            await self._connection.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    def outdated(self) -> bool:
        return self._terms != self._current_terms()

    def missing(self) -> list[str]:
        return list(
            islice((topic for box in self._boxes.values() for topic in box.missing()), _ASKED_AT_ONCE)
        )

    async def news(self) -> None:
        """Wait until there is something to settle."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._check_link()
            if self._arrived or self._revision != self._home.revision or self._terms[2] != today():
                return

    async def settle(self) -> None:
        attempts: Counter[tuple[str, Header | None]] = Counter()
        while True:
            await self._catch_up()
            self._revision = self._home.revision
            await self._release()
            with self._home.transaction():
                batch, refused = self._plan(attempts)
            if not batch:
                break
            await asyncio.gather(*(self._connection.deliver(*message, retain=True) for message in batch))
        if refused:
            raise self._failure("it does not keep some messages; it must allow retained ones of 128 kB")

    async def _release(self) -> None:
        while True:
            with self._home.transaction():
                if not self._intake.release(all_heard=lambda: not self.outdated()):
                    if not self._tidied:
                        self._intake.expire()
                        self._tidied = True
                    return
            await asyncio.sleep(0)  # The page and the connection get their turns during a long backlog.

    def _plan(self, attempts: Counter[tuple[str, Header | None]]) -> tuple[list[tuple[str, bytes]], bool]:
        batch: list[tuple[str, bytes]] = []
        refused = False
        for box in self._boxes.values():
            for correction in box.corrections():
                attempts[correction] += 1
                if attempts[correction] > _ATTEMPTS:
                    refused = True
                    continue
                batch.append((correction[0], box.payload(*correction)))
                if len(batch) == _BATCH:
                    return batch, refused
        return batch, refused

    async def _catch_up(self) -> None:
        """Store everything that the broker sends ahead of a new marker."""
        self._marker, self._heard_at, again_at = secrets.token_bytes(8), time.monotonic(), 0.0
        self._returned.clear()
        while not self._returned.is_set():
            self._check_link()
            if (now := time.monotonic()) > self._heard_at + PATIENCE_SECONDS:
                raise self._failure(f"it passes nothing on; this account must be allowed {ROOT}/#")
            if now >= again_at:  # A broker with a full queue drops markers too.
                self._connection.send(self._marker_topic, self._marker)
                again_at = now + 0.5
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    await self._returned.wait()
            self._store()

    def _store(self) -> None:
        arrived, self._arrived = self._arrived, []
        if arrived:
            with self._home.transaction():
                for box, topic, payload, live in arrived:
                    box.receive(topic, payload, live=live)
            self._heard_at = time.monotonic()

    def _on_message(self, topic: str, payload: bytes) -> None:
        if topic == self._marker_topic:
            if payload == self._marker:
                self._live = True
                self._returned.set()
        elif box := self._boxes.get(topic.removeprefix(f"{ROOT}/").partition("/")[0]):
            self._arrived.append((box, topic, payload[: MESSAGE_BYTES + 1], self._live))

    def _current_terms(self) -> tuple[str, list[tuple[int, bytes]], int]:
        """When one of these changes, there is something else to subscribe to, or to read again."""
        return self._home.setting("broker"), list(map(tuple, self._home.run(_CORRESPONDENTS))), today()

    def _check_link(self) -> None:
        if not self._connection.connected.is_set() or self._connection.connections > 1:
            raise self._failure("the connection was lost")

    def _failure(self, reason: str) -> InputError:
        return InputError(f"cannot use the broker at {self._address}: {reason}")
