"""Items: taking in a tip, sharing, and giving a verdict."""

import time
from sqlite3 import Row

from tipoff_broker.errors import InputError
from tipoff_peer.personal import outbox
from tipoff_peer.personal.forwarding import audience
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.links import Link, checked_link
from tipoff_peer.personal.spellings import identity

FRIENDS = 0
"""Stands where a list's id would."""


def take(home: Home, link: Link, source: int, list_id: int = FRIENDS, *, same: str = "") -> bool:
    """Record a tip, or a feed's entry. False if this source had already sent it.

    `same` stands in for the link's `identity`.
    """
    item, new = _item(home, link, same or identity(link.url), str(source))
    unread = item["liked"] is None
    tip = (
        item["id"],
        source,
        list_id,
        link.url,
        link.title,
        link.note,
        " ".join(link.tags),
        time.time(),
        unread,
    )
    if not home.run("INSERT OR IGNORE INTO tips VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *tip).rowcount:
        return False
    if unread and not new:  # Nobody earns credit by sending back what the user has already liked.
        _describe(home, item["id"])
    return True


def share(home: Home, link: Link, on_list: Row | None = None) -> str:
    """Tell the user's friends, or else one list. Returns what to tell the user."""
    with home.transaction():
        item, _ = _item(home, link, identity(link.url))
        if item["liked"]:  # Otherwise they are a friend's words, which the user may never have seen.
            link = link._replace(
                title=link.title or item["title"], tags=link.tags or tuple(item["tags"].split())
            )
        shown = (link.url, link.title, " ".join(link.tags))
        home.run("UPDATE items SET url = ?, title = ?, tags = ? WHERE id = ?", *shown, item["id"])
        _record_verdict(home, item, True, link.note)
        people = _pass_on(home, item["id"], link, on_list, found=True, liked=True)
        said = f"Shared. {_goes_to(people)}"
        if not _circle(home, on_list):
            said = "Kept among your likes. There is nobody to tell yet; share it again once there is."
        if item["liked"] and item["url"] != link.url:
            said += f" It counts as the same item as {item['url']}, which it replaces in your likes."
        return said


def judge(home: Home, item_id: str, *, liked: bool, note: str = "") -> str:
    """Returns what to tell the user. A note goes one hop, so the senders' notes stay behind."""
    with home.transaction():
        known = item_id.isascii() and item_id.isdigit()
        item = home.row("SELECT * FROM items WHERE id = ?", item_id) if known else None
        if item is None:
            raise InputError(f"there is no item {item_id[:40]!r}; `tipoff peer inbox` shows the ids")
        tips = _tips(home, item["id"])
        url, title, tags = _words_for_friends(home, item, tips)
        link = checked_link(url, title, note, tags.split())
        _record_verdict(home, item, liked, link.note)
        found = any(tip["source"] < 0 for tip in tips)
        people = 0
        for list_id in {tip["list"] for tip in tips}:
            on_list = home.row("SELECT * FROM lists WHERE id = ?", list_id)
            people += _pass_on(home, item["id"], link, on_list, found=found and not on_list, liked=liked)
        if liked and tips and all(tip["list"] != FRIENDS for tip in tips):
            return "Liked. It came from a list, so it goes to nobody; share it to tell your friends."
        if liked:
            return f"Liked. {_goes_to(people)}"
        if item["liked"]:
            outbox.withdraw(home, "item = ? AND seq IS NULL", item["id"])
        gone = len(outbox.told(home, item["id"]))
        return "Skipped. Nobody is told." + (f" It had already gone to {_people(gone)}." if gone else "")


def forget_unread(home: Home, source: int) -> None:
    for item in home.column("DELETE FROM tips WHERE source = ? AND unread RETURNING item", source):
        if home.row("SELECT 1 FROM tips WHERE item = ?", item):
            _describe(home, item)
        else:
            home.run("DELETE FROM items WHERE id = ?", item)


def _item(home: Home, link: Link, same: str, sources: str = "") -> tuple[Row, bool]:
    """The link's item, and whether it is new. A new one is described by the link and `sources`."""
    if known := home.row("SELECT * FROM items WHERE identity = ?", same):
        return known, False
    sql = "INSERT INTO items (identity, url, title, tags, sources) VALUES (?, ?, ?, ?, ?) RETURNING *"
    return home.row(sql, same, link.url, link.title, " ".join(link.tags), sources), True


def _describe(home: Home, item: int) -> None:
    tips = _tips(home, item)
    sources = " ".join(map(str, sorted({tip["source"] for tip in tips})))
    sql = "UPDATE items SET url = ?, title = ?, tags = ?, sources = ? WHERE id = ?"
    home.run(sql, *_words(tips), sources, item)


def _tips(home: Home, item: int) -> list[Row]:
    """Posts to lists come last, so that an item shows the words that a like would pass on."""
    sql = "SELECT * FROM tips WHERE item = ? ORDER BY list != ?, arrived"
    return home.run(sql, item, FRIENDS).fetchall()


def _words(rows: list[Row]) -> list[str]:
    """The first link, title and tags that anyone gave."""
    return [next((row[part] for row in rows if row[part]), "") for part in ("url", "title", "tags")]


def _words_for_friends(home: Home, item: Row, tips: list[Row]) -> list[str]:
    """What was written for a list stays there, even if the same item comes from a friend too."""
    unlisted = [tip for tip in tips if tip["list"] == FRIENDS]
    posted = home.row("SELECT 1 FROM told WHERE item = ? AND list != ?", item["id"], FRIENDS)
    return _words(unlisted if unlisted and (posted or len(unlisted) < len(tips)) else [item])


def _record_verdict(home: Home, item: Row, liked: bool, note: str) -> None:
    judged = item["judged"] if item["liked"] == liked else time.time()
    sql = "UPDATE items SET liked = ?, judged = ?, note = ? WHERE id = ?"
    home.run(sql, liked, judged, note or item["note"], item["id"])
    home.run("UPDATE tips SET unread = 0 WHERE item = ?", item["id"])


def _pass_on(home: Home, item: int, link: Link, on_list: Row | None, *, found: bool, liked: bool) -> int:
    list_id, ref = (on_list["id"], on_list["ref"]) if on_list else (FRIENDS, "")
    tellers = home.column("SELECT source FROM tips WHERE item = ? AND source > 0", item)
    chosen = audience(_circle(home, on_list), tellers, on_list=bool(on_list), found=found, liked=liked)
    return outbox.post_tip(home, chosen, item, list_id, ref=ref, **link._asdict())


def _circle(home: Home, on_list: Row | None) -> list[int]:
    if on_list:
        return home.column("SELECT contact FROM fellows WHERE list = ?", on_list["id"])
    return home.column("SELECT id FROM contacts WHERE state = 'friend'")


def _goes_to(people: int) -> str:
    return f"It goes to {_people(people) if people else 'nobody new'}."


def _people(count: int) -> str:
    return f"{count} {'person' if count == 1 else 'people'}"
