"""Letters are recorded here in the transaction that causes them, and stay until they are acknowledged."""

import json
from collections import defaultdict
from collections.abc import Iterable

from tipoff_peer.personal.home import Home


def post(home: Home, contacts: Iterable[int], kind: str, **fields: object) -> None:
    """`wire.Letter` says which kinds there are."""
    _post(home, contacts, None, None, {"kind": kind, **fields})


def post_tip(home: Home, contacts: Iterable[int], item: int, list_id: int, **fields: object) -> int:
    """Only to those who have not had it this way. Returns how many they are.

    Its letters that have yet to go out take on the fields that are not empty.
    """
    chosen, before = set(contacts), told(home, item, list_id)
    if chosen & before:
        news = json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)
        sql = "UPDATE outbox SET body = CAST(json_patch(CAST(body AS TEXT), ?) AS BLOB)"
        home.run(f"{sql} WHERE item = ? AND list = ? AND seq IS NULL", news, item, list_id)
    if new := chosen - before:
        _post(home, new, item, list_id, {"kind": "tip", **fields})
        _set_told(home, item, list_id, before | new)
    return len(new)


def withdraw(home: Home, condition: str, *values: object) -> None:
    """Take back the letters that meet an SQL condition. Their tips may be sent again later."""
    untold: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    sql = f"DELETE FROM outbox WHERE {condition} RETURNING item, list, contact"
    for item, list_id, contact in home.run(sql, *values).fetchall():
        if item is not None:
            untold[item, list_id].add(contact)
    for (item, list_id), contacts in untold.items():
        _set_told(home, item, list_id, told(home, item, list_id) - contacts)


def told(home: Home, item: int, list_id: int | None = None) -> set[int]:
    """Who has been sent an item: in one way, or in any."""
    sql = "SELECT value FROM told, json_each(contacts) WHERE item = ?1 AND (?2 IS NULL OR list = ?2)"
    return set(home.column(sql, item, list_id))


def _set_told(home: Home, item: int, list_id: int, contacts: set[int]) -> None:
    home.run("REPLACE INTO told VALUES (?, ?, ?)", item, list_id, json.dumps(sorted(contacts)))


def _post(
    home: Home, contacts: Iterable[int], item: int | None, list_id: int | None, letter: dict[str, object]
) -> None:
    body = json.dumps(letter, ensure_ascii=False, separators=(",", ":")).encode()
    sql = "INSERT INTO outbox (contact, item, list, body) VALUES (?, ?, ?, ?)"
    for contact in contacts:
        home.run(sql, contact, item, list_id, body)
