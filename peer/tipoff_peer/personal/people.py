"""Friends, and the people whom friends introduce."""

import hashlib
from sqlite3 import Row

from tipoff_broker.errors import InputError
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import Card
from tipoff_peer.personal.links import local_name
from tipoff_peer.personal.outbox import post

OPEN_INTRODUCTIONS = 50
"""From one friend."""


def own_key(home: Home) -> bytes:
    return Card.parse(home.setting("card")).key


def free_name(home: Home, table: str, wish: str, key: bytes) -> str:
    """Anyone can claim any name, so a second bearer gets a mark that tells the two apart."""
    wish, mark = local_name(wish), hashlib.blake2b(key, digest_size=16).hexdigest()
    names = (wish, f"{wish[:35]}~{mark[:4]}", f"{wish[:7]}~{mark}")
    return next((n for n in names if not home.row(f"SELECT 1 FROM {table} WHERE name = ?", n)), mark)


def know(home: Home, card: Card) -> int:
    """The contact that a card stands for, who is recorded if new."""
    contact: int | None = home.value("SELECT id FROM contacts WHERE key = ?", card.key)
    if contact is None:
        name = free_name(home, "contacts", card.name, card.key)
        sql = "INSERT INTO contacts (key, card, name) VALUES (?, ?, ?) RETURNING id"
        contact = int(home.value(sql, card.key, card.text, name))
    return contact


def named(home: Home, name: str) -> Row:
    contact: Row | None = home.row("SELECT * FROM contacts WHERE name = ?", local_name(name))
    if contact is None:
        raise InputError(f"you know nobody called {name!r}; see `tipoff peer status`")
    return contact


def friend(home: Home, name: str) -> Row:
    contact = named(home, name)
    if contact["state"] != "friend":
        raise InputError(f"{name!r} is not one of your friends")
    return contact


def add(home: Home, card_text: str, name: str | None = None) -> str:
    """Returns what the friend is called here."""
    card = Card.parse(card_text)
    if card.key == own_key(home):
        raise InputError("that is your own card; give it to a friend, and add theirs")
    name = None if name is None else local_name(name)
    with home.transaction():
        _free_up(home, name or local_name(card.name), card.key)
        contact = know(home, card)
        if name and home.row("SELECT 1 FROM contacts WHERE name = ? AND id != ?", name, contact):
            raise InputError(f"you already know someone called {name!r}")
        sql = "UPDATE contacts SET state = 'friend', name = coalesce(?, name) WHERE id = ? RETURNING name"
        return str(home.value(sql, name, contact))


def _free_up(home: Home, name: str, key: bytes) -> None:
    """Someone who has lost their key is removed and added anew, and should not have to take another name."""
    sql = "SELECT id, key FROM contacts WHERE name = ? AND key != ? AND state IN ('removed', 'declined')"
    if former := home.row(sql, name, key):
        marked = free_name(home, "contacts", name, former["key"])
        home.run("UPDATE contacts SET name = ? WHERE id = ?", marked, former["id"])


def introduce(home: Home, first: str, second: str) -> None:
    with home.transaction():
        one, other = friend(home, first), friend(home, second)
        if one["id"] == other["id"]:
            raise InputError("an introduction takes two different friends")
        post(home, [one["id"]], "introduction", card=other["card"])
        post(home, [other["id"]], "introduction", card=one["card"])


def suggest(home: Home, introducer: int, card: Card) -> None:
    """Take in an introduction. Nothing passes between the two until each has accepted."""
    waiting = home.value("SELECT count(*) FROM contacts WHERE state = 'known' AND introducer = ?", introducer)
    if waiting >= OPEN_INTRODUCTIONS:
        raise InputError("too many introductions")
    if card.key != own_key(home):
        sql = "UPDATE contacts SET introducer = ? WHERE id = ? AND introducer IS NULL"
        home.run(sql, introducer, know(home, card))


def answer(home: Home, name: str, *, accept: bool) -> None:
    """The introducer is not told."""
    with home.transaction():
        contact = named(home, name)
        if contact["introducer"] is None or contact["state"] not in ("known", "declined"):
            raise InputError(f"no introduction to {name!r} is waiting")
        home.run(
            "UPDATE contacts SET state = ? WHERE id = ?", "friend" if accept else "declined", contact["id"]
        )
