"""What letters do once they have arrived.

A list's post can overtake the owner's word that its sender is a member. So every letter is first held, and
takes effect when its sender has the standing for it.
"""

import json
import time
from collections import Counter
from collections.abc import Callable

from pydantic import ValidationError

from tipoff_broker.errors import InputError
from tipoff_peer.personal import items, lists, people, wire
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import Card
from tipoff_peer.personal.links import checked_link

HELD_DAYS = 30
HELD_LETTERS = 10_000
"""From one contact, of those that cannot take effect."""
_PARTING = "parting"
_FRIENDS = "SELECT id AS contact, '{}' AS ref FROM contacts WHERE state = 'friend'"
# A drop goes before the posts that it rules out, and a parting after those that came with it.
_STANDINGS = (_FRIENDS.format(""), "SELECT contact, ref FROM fellows", _FRIENDS.format(_PARTING))
_STALE = """
SELECT id FROM (
    SELECT rowid AS id, arrived, row_number() OVER (PARTITION BY contact ORDER BY seq DESC) AS place FROM held
) WHERE arrived < ? OR place > ?
"""
_BATCH = 500


class Intake:
    """Use it inside a transaction."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.tips = 0
        self.dropped: Counter[str] = Counter()

    def drop(self, reason: str, count: int = 1) -> None:
        self.dropped[reason] += count
        sql = "INSERT INTO dropped VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2"
        self.home.run(sql, reason, count)

    def hold(self, contact: int, seq: int, body: bytes) -> None:
        if len(body) > wire.LETTER_BYTES:
            self.drop("oversized")
            return
        try:
            ref = _standing(wire.LETTER.validate_json(body))
        except ValidationError:
            self.drop("malformed")
            return
        self.home.run(
            "INSERT OR IGNORE INTO held VALUES (?, ?, ?, ?, ?)", contact, ref, seq, time.time(), body
        )

    def release(self, all_heard: Callable[[], bool]) -> bool:
        """Let some of the letters that are due take effect. False once there are none.

        Partings wait until `all_heard()`, as someone may have joined, posted and left since the last visit.
        """
        for standing in _STANDINGS:
            sql = f"SELECT held.rowid, held.* FROM ({standing}) CROSS JOIN held USING (contact, ref) LIMIT ?"
            if due := self.home.run(sql, _BATCH).fetchall():
                break
        if due and due[0]["ref"] == _PARTING and not all_heard():
            return False
        rows = json.dumps([row["rowid"] for row in due])
        self.home.run("DELETE FROM held WHERE rowid IN (SELECT value FROM json_each(?))", rows)
        for row in due:
            try:
                self._apply(row["contact"], row["seq"], wire.LETTER.validate_json(row["body"]))
            except InputError:
                self.drop("malformed")
        return bool(due)

    def expire(self) -> None:
        """Call it only after `release`: what is due must not be lost, however long it has waited."""
        oldest = time.time() - HELD_DAYS * 86_400
        if count := self.home.run(
            f"DELETE FROM held WHERE rowid IN ({_STALE})", oldest, HELD_LETTERS
        ).rowcount:
            self.drop("expired", count)

    def _apply(self, contact: int, seq: int, letter: wire.Letter) -> None:
        home = self.home
        match letter:
            case wire.Tip():
                link = checked_link(letter.url, letter.title, letter.note, letter.tags)
                list_id = home.value("SELECT id FROM lists WHERE ref = ?", letter.ref) or items.FRIENDS
                self.tips += items.take(home, link, contact, list_id)
            case wire.Introduction():
                people.suggest(home, contact, Card.parse(letter.card))
            case wire.Member():
                lists.note_member(home, contact, seq, letter.title, Card.parse(letter.card), letter.present)
            case wire.Leave():
                if mine := home.row("SELECT * FROM lists WHERE ref = ? AND owner IS NULL", letter.ref):
                    lists.dismiss(home, mine, contact, parting=True)


def _standing(letter: wire.Letter) -> str:
    """What it is held under: a list's ref, nothing for what any friend may send, or `_PARTING`."""
    match letter:
        case wire.Tip():
            return letter.ref
        case wire.Leave() | wire.Member(parting=True):
            return _PARTING
        case _:
            return ""
