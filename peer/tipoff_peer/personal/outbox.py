"""Letters are recorded here in the transaction that causes them, and stay until they are acknowledged."""

import json
from collections.abc import Iterable

from tipoff_peer.personal.home import Home


def post(home: Home, contacts: Iterable[int], kind: str, **fields: object) -> None:
    """`wire.Letter` says which kinds there are."""
    body = json.dumps({"kind": kind, **fields}, ensure_ascii=False, separators=(",", ":")).encode()
    for contact in contacts:
        home.run("INSERT INTO outbox (contact, body) VALUES (?, ?)", contact, body)


def withdraw(home: Home, contact: int, ref: str) -> None:
    """Take back the posts to a list that have not yet gone out to someone who is no longer on it."""
    is_post = "json_extract(CAST(body AS TEXT), '$.kind', '$.ref') = json_array('tip', ?)"
    home.run(f"DELETE FROM outbox WHERE contact = ? AND seq IS NULL AND {is_post}", contact, ref)
