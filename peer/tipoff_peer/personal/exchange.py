"""Mailboxes on a live connection: `sync` once, or `stay` connected."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import islice
from typing import Any

from tipoff_broker.address import Address
from tipoff_broker.errors import InputError
from tipoff_peer.personal import feeds
from tipoff_peer.personal.entries import source_names
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.intake import Intake
from tipoff_peer.personal.keys import Seal
from tipoff_peer.personal.mailbox import Correction, Mailbox, today
from tipoff_peer.personal.session import Arrival, Session
from tipoff_peer.personal.wire import ROOT

POLL_SECONDS = 0.1
"""How often a peer that stays looks for what other processes wrote to its home."""
REVIEW_SECONDS = 300
"""How often it reads everything anew. A broker tells nobody when a retained message expires or is lost."""
REVIEW_BYTES_A_SECOND = 300
"""With much on the broker it does so less often, to stay within this."""
_BATCH = 64
_ATTEMPTS = 3
_ASKED_AT_ONCE = 400
"""Well under the 1,000 messages that Mosquitto queues by default."""
_CORRESPONDENTS = """
SELECT id, key FROM contacts WHERE state = 'friend' OR sent OR received
OR id IN (SELECT contact FROM fellows) OR EXISTS (SELECT 1 FROM outbox WHERE contact = contacts.id)
"""
_OFFERS = """
SELECT count(*) + (SELECT count(*) FROM lists WHERE state = 'invited')
FROM contacts WHERE state = 'known' AND introducer NOT NULL
"""


async def sync(home: Home, *, all_feeds: bool = False) -> dict[str, Any]:
    """Returns when all that the broker has is stored here, and it has all that is owed.

    A dead broker does not stop the feeds, and a slow feed holds up no tip.
    """
    intake, sampling = Intake(home), asyncio.create_task(feeds.sample(home, at_once=all_feeds))
    try:
        while True:
            async with _Visit(intake).connected() as visit:
                await visit.settle()
            if not visit.outdated():
                break
    except InputError as error:
        await sampling
        raise InputError(f"{error}. What you shared is kept, and goes out at a later sync") from None
    names = source_names(home)
    lost = sorted(names[box.contact] for box in visit.boxes.values() if box.missing())
    return {
        "tips": intake.tips,
        "sampled": await sampling,
        "offers": home.value(_OFFERS),
        "unacknowledged": home.value("SELECT count(*) FROM outbox"),
        "complete": not lost,
        "lost_from": lost,
        "dropped": dict(intake.dropped),
        "failing_feeds": [
            dict(row) for row in home.run("SELECT url, trouble FROM feeds WHERE trouble NOT NULL")
        ],
    }


async def stay(home: Home, report: Callable[[str | None], None]) -> None:
    """Runs until cancelled. `report` is given the trouble with the broker, or None when all is well."""
    intake, pause = Intake(home), 0.0
    while True:
        try:
            async with _Visit(intake).connected() as visit:
                await visit.settle()
                report(None)
                pause, rest = 0.0, max(REVIEW_SECONDS, visit.bytes_read / REVIEW_BYTES_A_SECOND)
                until = time.time() + rest  # Unlike monotonic time, this counts a suspend.
                while not visit.outdated() and await visit.news(until):
                    await visit.settle()
        except InputError as error:
            report(str(error))
            pause = min(2 * pause + 0.1, 5)
        await asyncio.sleep(pause)


class _Visit:
    """What it learned of the broker's state ends with its session."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._home = intake, intake.home
        self._terms, self._revision = self._current_terms(), self._home.revision
        url, contacts, _ = self._terms
        secret = self._home.setting("secret")
        seals = {contact: Seal(secret, key) for contact, key in contacts}
        self.boxes = {seal.pair: Mailbox(intake, contact, seal) for contact, seal in seals.items()}
        self._turns = deque(self.boxes.values())
        self._address = Address.parse(url)
        heads = [box.head_filter for box in self._turns]
        self._session = Session(self._address, [*heads, *(box.page_filter for box in self._turns)])
        self._asked: list[str] = []
        self.bytes_read = 0
        self._tidied = self._retains = False

    @asynccontextmanager
    async def connected(self) -> AsyncIterator["_Visit"]:
        async with self._session:
            yield self

    def outdated(self) -> bool:
        return self._terms != self._current_terms()

    async def news(self, until: float) -> bool:
        """Wait for something to settle. False once the time is up."""
        while time.time() < until:
            await asyncio.sleep(POLL_SECONDS)
            self._session.check()
            if self._session.arrived or self._revision != self._home.revision or self._terms[2] != today():
                return True
        return False

    async def settle(self) -> None:
        attempts: Counter[Correction] = Counter()
        left: list[str] = []
        await self._session.catch_up(self._store)
        await self._fetch_missing()
        while True:
            self._revision = self._home.revision
            await self._release()
            with self._home.transaction():
                batch, refused = self._plan(attempts)
            if batch:
                await self._session.retain((topic, payload) for (topic, _), payload in batch.items())
                left += [topic for topic, header in batch if header and header.last > header.floor]
            elif left and not self._retains:
                await self._confirm(left[-_ASKED_AT_ONCE:])
                left = []
            else:
                break
            await self._session.catch_up(self._store)
        if refused:
            raise self._session.failure(
                "it does not keep some messages; it must allow retained ones of 128 kB"
            )

    async def _fetch_missing(self) -> None:
        """Ask by name for what is promised and has not come. A broker may cut a long answer short."""
        while True:
            topics = (topic for box in self.boxes.values() for topic in box.missing())
            before, self._asked = self._asked, list(islice(topics, _ASKED_AT_ONCE))
            if self._asked in ([], before):
                return
            async with Session(self._address, self._asked) as errand:
                await errand.catch_up(self._store)

    async def _confirm(self, topics: list[str]) -> None:
        """A broker that is full may pass a message on and not keep it. Only a new subscriber can tell."""
        found: list[Arrival] = []
        async with Session(self._address, topics) as errand:
            await errand.catch_up(found.extend)
        gone = set(topics) - {arrival.topic for arrival in found}
        self._store([Arrival(topic, b"", live=True) for topic in gone])
        self._retains = not gone

    async def _release(self) -> None:
        while True:
            with self._home.transaction():
                if not self._intake.release(all_heard=lambda: not self.outdated()):
                    if not self._tidied:
                        self._intake.expire()
                        self._tidied = True
                    return
            await asyncio.sleep(0)  # The page and the connection get their turns during a long backlog.

    def _plan(self, attempts: Counter[Correction]) -> tuple[dict[Correction, bytes], bool]:
        """The next batch, from the mailbox at which the last one ended; and whether any was given up on."""
        batch: dict[Correction, bytes] = {}
        refused = False
        for _ in self.boxes:
            box = self._turns[0]
            for correction in box.corrections():
                attempts[correction] += 1
                if attempts[correction] > _ATTEMPTS:
                    refused = True
                    continue
                batch[correction] = box.payload(*correction)
                if len(batch) == _BATCH:
                    return batch, refused
            self._turns.rotate(-1)
        return batch, refused

    def _store(self, arrived: list[Arrival]) -> None:
        with self._home.transaction():
            for topic, payload, live in arrived:
                self.bytes_read += len(topic) + len(payload)
                if box := self.boxes.get(topic.removeprefix(f"{ROOT}/").partition("/")[0]):
                    box.receive(topic, payload, live=live)

    def _current_terms(self) -> tuple[str, list[tuple[int, bytes]], int]:
        """When one of these changes, there is something else to subscribe to, or to read again."""
        return self._home.setting("broker"), list(map(tuple, self._home.run(_CORRESPONDENTS))), today()
