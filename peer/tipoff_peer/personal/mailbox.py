"""The retained messages between this user and one contact. It knows the home, but no network.

Each side keeps a head on the broker, and a page for every eight letters that are not yet acknowledged. The
head has the newest letters and the acknowledgement. Each side also reads its own messages back, so sending,
tidying up and recovering from a broker's loss are one thing: make the broker agree with the outbox.
"""

import time
from collections.abc import Iterator
from sqlite3 import Row

from tipoff_broker.delivery import Series
from tipoff_peer.personal.intake import Intake
from tipoff_peer.personal.keys import Seal
from tipoff_peer.personal.wire import MESSAGE_BYTES, PAGE, ROOT, Header, pack, unpack

WINDOW = 10_000
"""The most letters that wait on the broker for one contact. Later ones wait in the outbox."""
LETTERS_PER_DAY = 10_000
"""From one contact. A limit on unread tips would let the sender watch verdicts in the acknowledgements."""
_HIGHEST = 2**53
"""Of a contact's numbers. Ours may have to go on from theirs, and must still fit a header."""

Correction = tuple[str, Header | None]
"""A topic, and the header of what it should hold. None clears it."""


def today() -> int:
    return int(time.time() // 86_400)


class Mailbox:
    """Lasts for one connection. Use it inside a transaction."""

    def __init__(self, intake: Intake, contact: int, seal: Seal) -> None:
        self._intake, self._home, self.contact, self._seal = intake, intake.home, contact, seal
        self._mine, self._theirs = (f"{ROOT}/{seal.pair}/{side}" for side in (seal.side, 1 - seal.side))
        self.head_filter, self.page_filter = f"{ROOT}/{seal.pair}/+/head", f"{ROOT}/{seal.pair}/+/page/+"
        self._standing: dict[str, Header | None] = {}
        """What the broker has on our topics. None is something that is not ours."""
        self._series = Series()
        self._their_head: Header | None = None
        self._head_came = False
        """Even if it was dropped."""
        self._their_pages: set[int] = set()

    def receive(self, topic: str, payload: bytes, *, live: bool) -> None:
        """What is not `live` stood on the broker when we connected, and may well have been read before."""
        own = topic.startswith(f"{self._mine}/")
        self._head_came |= topic == f"{self._theirs}/head"
        if not payload:
            self._standing.pop(topic, None)
        elif own:
            parcel = self._open(topic, payload, own=True)
            self._standing[topic] = parcel[0] if parcel else None
            if parcel:
                self._go_on_after(parcel[0].last)
        elif self._row()["state"] != "removed" and (parcel := self._open(topic, payload, own=False)):
            self._read(*parcel)
            if (self._note_head if topic.endswith("/head") else self._note_page)(parcel[0], live):
                self._intake.drop("replayed")

    def missing(self) -> list[str]:
        """The topics that have not come: pages that their head promises, or a head that they once had."""
        row = self._row()
        if row["state"] == "removed":
            return []
        if self._their_head is None:
            return [f"{self._theirs}/head"] if row["heard"] >= 0 and not self._head_came else []
        due = range(row["received"] + 1, min(self._their_head.last // PAGE * PAGE, row["allowed"]) + 1)
        pages = dict.fromkeys((seq - 1) // PAGE for seq in due if seq not in self._series)
        return [f"{self._theirs}/page/{page}" for page in pages]

    def corrections(self) -> Iterator[Correction]:
        """What to publish, in order, for the broker to agree with the outbox."""
        head = self._number_letters()
        numbers = range(head.floor // PAGE, head.last // PAGE)
        pages = {f"{self._mine}/page/{number}": (number + 1) * PAGE for number in numbers}
        for topic, last in pages.items():
            if self._standing.get(topic) is None:
                yield topic, Header(floor=head.floor, last=last, ack=head.ack)
        head_topic = f"{self._mine}/head"
        # A friend gets a head even when it says nothing, to show that the card was added.
        if self._standing.get(head_topic) != head and (
            head.last or head.ack or self._row()["state"] == "friend"
        ):
            yield head_topic, head
        for topic in self._standing.keys() - pages.keys() - {head_topic}:
            yield topic, None

    def payload(self, topic: str, header: Header | None) -> bytes:
        if header is None:
            return b""
        after = header.last - (header.last % PAGE if topic.endswith("/head") else PAGE)
        sql = "SELECT body FROM outbox WHERE contact = ? AND seq > ? AND seq <= ? ORDER BY seq"
        return self._seal.close(topic, pack(header, self._home.column(sql, self.contact, after, header.last)))

    def _row(self) -> Row:
        row: Row = self._home.row("SELECT * FROM contacts WHERE id = ?", self.contact)
        return row

    def _update(self, row: Row, **values: int) -> None:
        if changed := {name: value for name, value in values.items() if row[name] != value}:
            columns = ", ".join(f"{name} = ?" for name in changed)
            self._home.run(f"UPDATE contacts SET {columns} WHERE id = ?", *changed.values(), self.contact)

    def _open(self, topic: str, payload: bytes, *, own: bool) -> tuple[Header, list[bytes]] | None:
        if len(payload) > MESSAGE_BYTES:
            reason = "oversized"
        elif (text := self._seal.open(topic, payload, own=own)) is None:
            reason = "forged"
        else:
            reason = "malformed"
            try:
                header, letters = unpack(text)
            except ValueError:
                pass
            else:
                if own or max(header.last, header.ack) < _HIGHEST:
                    return header, letters
        self._intake.drop(reason)
        return None

    def _read(self, header: Header, letters: list[bytes]) -> None:
        """Reading a parcel again changes nothing."""
        row = self._row()
        if (whole := max(row["received"], header.floor)) > self._series.whole:
            self._series = Series(whole)
        if header.last > whole and row["day"] != today():
            self._update(row, day=today(), allowed=whole + LETTERS_PER_DAY)
            row = self._row()
        for seq, body in enumerate(letters, header.last - len(letters) + 1):
            if seq in self._series:
                continue
            if seq > row["allowed"]:
                self._intake.drop("postponed")
                break
            self._series.add(seq)
            self._intake.hold(self.contact, seq, body)
        self._update(row, received=self._series.whole)
        self._home.run("DELETE FROM outbox WHERE contact = ? AND seq <= ?", self.contact, header.ack)
        self._go_on_after(header.ack)

    def _note_head(self, header: Header, live: bool) -> bool:
        """Returns whether it is a replay."""
        row, latest = self._row(), self._their_head
        self._update(row, heard=max(row["heard"], header.progress))
        if latest is None or header.progress > latest.progress:
            self._their_head = header
            return not live and header.progress < row["heard"]
        return live

    def _note_page(self, header: Header, live: bool) -> bool:
        """Returns whether it is a replay."""
        again = header.last in self._their_pages
        if header.last <= self._row()["allowed"]:
            self._their_pages.add(header.last)
        return (again and live) or (self._their_head is not None and header.last <= self._their_head.floor)

    def _go_on_after(self, used: int) -> None:
        """A home that was restored from a backup must not use numbers again: they would pass for repeats."""
        sql = "UPDATE contacts SET sent = ?1 WHERE id = ?2 AND sent < ?1"
        if self._home.run(sql, used, self.contact).rowcount:
            self._home.run("UPDATE outbox SET seq = NULL WHERE contact = ?", self.contact)

    def _number_letters(self) -> Header:
        home, row = self._home, self._row()
        last, first = row["sent"], home.value("SELECT min(seq) FROM outbox WHERE contact = ?", self.contact)
        floor = last if first is None else first - 1
        sql = "SELECT id FROM outbox WHERE contact = ? AND seq IS NULL ORDER BY id LIMIT ?"
        for letter in home.column(sql, self.contact, floor + WINDOW - last):
            last += 1
            home.run("UPDATE outbox SET seq = ? WHERE id = ?", last, letter)
        self._update(row, sent=last)
        return Header(floor=floor, last=last, ack=row["received"])
