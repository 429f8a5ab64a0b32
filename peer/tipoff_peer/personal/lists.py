"""Mailing lists. The owner keeps the roster and tells the members of each change.

There is no list key. A post is sealed for each member by itself, so dropping one needs no new key.
"""

import hashlib
from collections.abc import Iterable
from sqlite3 import Row

from tipoff_broker.errors import InputError
from tipoff_peer.personal import people
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import Card
from tipoff_peer.personal.links import checked_name, local_name
from tipoff_peer.personal.outbox import post, withdraw

MEMBERS = 500
LISTS_PER_OWNER = 100


def create(home: Home, name: str) -> None:
    with home.transaction():
        name = local_name(name)
        ref = _ref(people.own_key(home), name)
        if former := home.row("SELECT * FROM lists WHERE name = ?", name):
            if former["state"] != "left":
                raise InputError(f"you already have a list called {name!r}")
            marked = people.free_name(home, "lists", name, former["ref"].encode())
            home.run("UPDATE lists SET name = ? WHERE id = ?", marked, former["id"])
        _record(home, ref, name, None)
        home.run("UPDATE lists SET state = 'joined', name = ? WHERE ref = ?", name, ref)


def invite(home: Home, name: str, friend: str) -> None:
    with home.transaction():
        mine, new = _owned(home, name), people.friend(home, friend)
        members = _members(home, mine)
        others = [member for member in members if member["id"] != new["id"]]
        if len(others) + 2 > MEMBERS:
            raise InputError(f"a list takes at most {MEMBERS} members")
        if len(others) == len(members):  # Someone who was removed was not told, and has an old roster.
            _announce(home, mine, [new], new["card"], present=False)
        _set_member(home, mine["id"], new["id"], True, 0)
        _announce(home, mine, others, new["card"], present=True)
        for card in (home.setting("card"), *(member["card"] for member in others), new["card"]):
            _announce(home, mine, [new], card, present=True)


def drop(home: Home, name: str, member: str) -> None:
    with home.transaction():
        if not dismiss(home, _owned(home, name), people.named(home, member)["id"]):
            raise InputError(f"{member!r} is not on the list {name!r}")


def dismiss(home: Home, mine: Row, contact: int, *, parting: bool = False) -> bool:
    """Take someone off one of the user's own lists. False if they were not on it."""
    members = _members(home, mine)
    for member in members:
        if member["id"] == contact:
            _announce(home, mine, members, member["card"], present=False, parting=parting)
            _set_member(home, mine["id"], contact, False, 0)
            return True
    return False


def join(home: Home, name: str) -> None:
    with home.transaction():
        home.run("UPDATE lists SET state = 'joined' WHERE id = ?", _named(home, name)["id"])


def leave(home: Home, name: str) -> None:
    """Also declines an invitation. When its owner leaves, a list is closed."""
    with home.transaction():
        left = _named(home, name)
        if left["owner"] is None:
            for member in _members(home, left):
                _announce(home, left, [member], member["card"], present=False, parting=True)
            home.run("DELETE FROM members WHERE list = ?", left["id"])
        else:
            post(home, [left["owner"]], "leave", ref=left["ref"])
        home.run("UPDATE lists SET state = 'left' WHERE id = ?", left["id"])


def joined(home: Home, name: str) -> Row:
    found = _named(home, name)
    if found["state"] != "joined":
        raise InputError(f"join the list {name!r} first")
    return found


def note_member(home: Home, owner: int, seq: int, title: str, card: Card, present: bool) -> None:
    """Take in the owner's word on one member. Letters may come in any order; the highest number holds."""
    ref = _ref(home.value("SELECT key FROM contacts WHERE id = ?", owner), checked_name(title))
    if home.value("SELECT count(*) FROM lists WHERE owner = ? AND ref != ?", owner, ref) >= LISTS_PER_OWNER:
        raise InputError("too many lists")
    known = _record(home, ref, title, owner)
    if card.key != people.own_key(home):
        size = home.value("SELECT count(*) FROM members WHERE list = ? AND present", known["id"])
        if present and size >= MEMBERS:
            raise InputError("too many members")
        _set_member(home, known["id"], people.know(home, card), present, seq)
        return
    if seq > known["seq"]:
        state = "left" if not present else "joined" if known["state"] == "joined" else "invited"
        home.run("UPDATE lists SET state = ?, seq = ? WHERE id = ?", state, seq, known["id"])
    if not present:  # No more changes will be told, so the roster would go stale.
        for member in _members(home, known):
            _set_member(home, known["id"], member["id"], False, seq)


def _ref(owner_key: bytes, title: str) -> str:
    return hashlib.blake2b(owner_key + title.encode(), digest_size=16).hexdigest()


def _record(home: Home, ref: str, title: str, owner: int | None) -> Row:
    if not home.row("SELECT 1 FROM lists WHERE ref = ?", ref):
        name = people.free_name(home, "lists", title, ref.encode())
        sql = "INSERT INTO lists (ref, title, name, owner, state) VALUES (?, ?, ?, ?, 'left')"
        home.run(sql, ref, title, name, owner)
    found: Row = home.row("SELECT * FROM lists WHERE ref = ?", ref)
    return found


def _named(home: Home, name: str) -> Row:
    found: Row | None = home.row("SELECT * FROM lists WHERE name = ? AND state != 'left'", local_name(name))
    if found is None:
        raise InputError(f"you are not on, or invited to, a list called {name!r}; an invitation needs a sync")
    return found


def _owned(home: Home, name: str) -> Row:
    found = _named(home, name)
    if found["owner"] is not None:
        raise InputError(f"only the owner of {name!r} can change its members")
    return found


def _members(home: Home, mine: Row) -> list[Row]:
    sql = "SELECT id, card FROM members JOIN contacts ON id = contact WHERE list = ? AND present"
    return home.run(sql, mine["id"]).fetchall()


def _set_member(home: Home, list_id: int, contact: int, present: bool, seq: int) -> None:
    sql = "INSERT INTO members VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET present = ?3, seq = ?4"
    if home.run(f"{sql} WHERE seq <= ?4", list_id, contact, present, seq).rowcount and not present:
        withdraw(home, "contact = ? AND list = ? AND seq IS NULL", contact, list_id)


def _announce(home: Home, mine: Row, to: Iterable[Row], card: str, **news: bool) -> None:
    post(home, (member["id"] for member in to), "member", title=mine["title"], card=card, **news)
