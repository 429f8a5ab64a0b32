"""Items: taking in a tip, sharing, and giving a verdict."""

import json
import time
from sqlite3 import Row

from tipoff_broker.errors import InputError
from tipoff_peer.personal.forwarding import audience
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.links import Link, checked_link
from tipoff_peer.personal.outbox import post
from tipoff_peer.personal.spellings import identity

FRIENDS = 0
"""Stands where a list's id would."""


def take(home: Home, link: Link, source: int, list_id: int = FRIENDS) -> bool:
    """Record a tip, or a feed's entry. False if this source had already sent it."""
    item = _item(home, link)
    unread = item["liked"] is None
    tip = (item["id"], source, list_id, link.note, time.time(), unread)
    if not home.run("INSERT OR IGNORE INTO tips VALUES (?, ?, ?, ?, ?, ?)", *tip).rowcount:
        return False
    if unread:  # Nobody earns credit by sending back what the user has already liked.
        title, tags = item["title"] or link.title, item["tags"] or " ".join(link.tags)
        home.run("UPDATE items SET title = ?, tags = ? WHERE id = ?", title, tags, item["id"])
        _list_sources(home, item["id"])
    return True


def share(home: Home, link: Link, on_list: Row | None = None) -> int:
    """Tell the user's friends, or else one list. Returns how many people that is."""
    with home.transaction():
        item = _item(home, link)
        shown = (link.url, link.title or item["title"], " ".join(link.tags) or item["tags"])
        home.run("UPDATE items SET url = ?, title = ?, tags = ? WHERE id = ?", *shown, item["id"])
        _record_verdict(home, item, True, link.note)
        return _pass_on(home, item["id"], link, on_list, found=True, liked=True)


def judge(home: Home, item_id: str, *, liked: bool, note: str = "") -> int:
    """Returns how many people are told. A note goes one hop, so the senders' notes stay behind."""
    with home.transaction():
        known = item_id.isascii() and item_id.isdigit()
        item = home.row("SELECT * FROM items WHERE id = ?", item_id) if known else None
        if item is None:
            raise InputError(f"there is no item {item_id[:40]!r}; `tipoff peer inbox` shows the ids")
        link = checked_link(item["url"], item["title"], note, item["tags"].split())
        _record_verdict(home, item, liked, link.note)
        tips = home.run("SELECT source, list FROM tips WHERE item = ?", item["id"]).fetchall()
        found = any(tip["source"] < 0 for tip in tips)
        people = 0
        for list_id in {tip["list"] for tip in tips}:
            on_list = home.row("SELECT * FROM lists WHERE id = ?", list_id)
            people += _pass_on(home, item["id"], link, on_list, found=found and not on_list, liked=liked)
        return people


def told(people: int) -> str:
    """What `share` or `judge` returned, in words."""
    return (
        f"It goes to {people} {'person' if people == 1 else 'people'}."
        if people
        else "It goes to nobody new."
    )


def forget_unread(home: Home, source: int) -> None:
    for item in home.column("DELETE FROM tips WHERE source = ? AND unread RETURNING item", source):
        if home.row("SELECT 1 FROM tips WHERE item = ?", item):
            _list_sources(home, item)
        else:
            home.run("DELETE FROM items WHERE id = ?", item)


def _item(home: Home, link: Link) -> Row:
    same = identity(link.url)
    item: Row = home.row("SELECT * FROM items WHERE identity = ?", same) or home.row(
        "INSERT INTO items (identity, url, title, tags) VALUES (?, ?, ?, ?) RETURNING *",
        *(same, link.url, link.title, " ".join(link.tags)),
    )
    return item


def _list_sources(home: Home, item: int) -> None:
    sources = home.column("SELECT DISTINCT source FROM tips WHERE item = ?", item)
    home.run("UPDATE items SET sources = ? WHERE id = ?", " ".join(map(str, sources)), item)


def _record_verdict(home: Home, item: Row, liked: bool, note: str) -> None:
    judged = item["judged"] if item["liked"] == liked else time.time()
    sql = "UPDATE items SET liked = ?, judged = ?, note = ? WHERE id = ?"
    home.run(sql, liked, judged, note or item["note"], item["id"])
    home.run("UPDATE tips SET unread = 0 WHERE item = ?", item["id"])


def _pass_on(home: Home, item: int, link: Link, on_list: Row | None, *, found: bool, liked: bool) -> int:
    list_id, ref = (on_list["id"], on_list["ref"]) if on_list else (FRIENDS, "")
    if on_list:
        circle = home.column("SELECT contact FROM fellows WHERE list = ?", list_id)
    else:
        circle = home.column("SELECT id FROM contacts WHERE state = 'friend'")
    tellers = home.column("SELECT source FROM tips WHERE item = ? AND source > 0", item)
    chosen = audience(circle, tellers, on_list=bool(on_list), found=found, liked=liked)
    before = set(
        json.loads(home.value("SELECT contacts FROM told WHERE item = ? AND list = ?", item, list_id) or "[]")
    )
    if new := [contact for contact in chosen if contact not in before]:
        post(home, new, "tip", ref=ref, **link._asdict())
        home.run("REPLACE INTO told VALUES (?, ?, ?)", item, list_id, json.dumps([*before, *new]))
    return len(new)
