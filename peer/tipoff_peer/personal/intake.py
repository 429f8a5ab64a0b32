"""What letters do once they have arrived.

A list's post can overtake the owner's word that its sender is a member. So every letter is first held, and
takes effect when its sender has the standing for it.
"""

import time
from collections import Counter

from pydantic import ValidationError

from tipoff_broker.errors import InputError
from tipoff_peer.personal import items, lists, people, wire
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import Card
from tipoff_peer.personal.links import checked_link

HELD_DAYS = 30
_STANDINGS = (
    # Changes of a roster come from friends, and go before the posts that they may rule out.
    "SELECT id AS contact, '' AS ref FROM contacts WHERE state = 'friend'",
    "SELECT contact, ref FROM fellows",
)
_BATCH = 500


class Intake:
    """Use it inside a transaction."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.tips = 0
        self.dropped: Counter[str] = Counter()

    def drop(self, reason: str) -> None:
        self.dropped[reason] += 1
        self.home.run("INSERT INTO dropped VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", reason)

    def hold(self, contact: int, seq: int, body: bytes) -> None:
        try:
            ref = getattr(wire.LETTER.validate_json(body), "ref", "")
        except ValidationError:
            self.drop("malformed")
        else:
            self.home.run(
                "INSERT OR IGNORE INTO held VALUES (?, ?, ?, ?, ?)", contact, ref, seq, time.time(), body
            )

    def release(self) -> bool:
        """Let some of the letters that are due take effect. False once there are none."""
        for standing in _STANDINGS:
            sql = f"SELECT held.rowid, held.* FROM ({standing}) CROSS JOIN held USING (contact, ref) LIMIT ?"
            if due := self.home.run(sql, _BATCH).fetchall():
                break
        for row in due:
            self.home.run("DELETE FROM held WHERE rowid = ?", row["rowid"])
            try:
                self._apply(row["contact"], row["seq"], wire.LETTER.validate_json(row["body"]))
            except InputError:
                self.drop("malformed")
        return bool(due)

    def expire(self) -> None:
        self.home.run("DELETE FROM held WHERE arrived < ?", time.time() - HELD_DAYS * 86_400)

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
                    lists.dismiss(home, mine, contact)
