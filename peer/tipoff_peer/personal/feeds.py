"""Sampling: a few random entries of the owner's feeds go into the inbox. Nothing else is ever fetched."""

import asyncio
import json
import random
import signal
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections import defaultdict
from typing import Any
from urllib.parse import quote, urlsplit

from tipoff_broker.errors import InputError
from tipoff_peer.personal import items
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.links import Link, checked_url
from tipoff_peer.personal.spellings import identity

UNREAD_PER_FEED = 3
REST_SECONDS = 3600
FETCH_SECONDS = 20
_AT_ONCE = 4


def add(home: Home, url: str) -> None:
    home.run("INSERT OR IGNORE INTO feeds (url) VALUES (?)", checked_url(url))


def remove(home: Home, url: str) -> None:
    with home.transaction():
        feed = home.value("DELETE FROM feeds WHERE url = ? RETURNING id", checked_url(url))
        if feed is None:
            raise InputError(f"{url!r} is not one of your feeds; see `tipoff peer status`")
        items.forget_unread(home, -feed)


async def sample(home: Home, *, at_once: bool = False) -> int:
    """Top up from the feeds that have rested, or `at_once` from all. Returns the new items' count."""
    turns = asyncio.Semaphore(_AT_ONCE)

    async def top_up(feed: int, url: str) -> int:
        async with turns:
            return _store(home, feed, await _fetch(url))

    sql = "SELECT id, url FROM feeds WHERE abs(? - fetched) >= ?"
    due = home.run(sql, time.time(), 0 if at_once else REST_SECONDS).fetchall()
    return sum(await asyncio.gather(*(top_up(feed, url) for feed, url in due if _room(home, feed))))


def _room(home: Home, feed: int) -> int:
    return UNREAD_PER_FEED - int(home.value("SELECT count(*) FROM tips WHERE source = ? AND unread", -feed))


async def _fetch(url: str) -> Any:
    command = (sys.executable, "-P", "-m", f"{__package__}.fetch", str(FETCH_SECONDS))
    # In its own session, so that Ctrl-C is not recorded as the feed's fault.
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
    )
    try:
        # A feed's URL may hold a secret, and other users can list a process's arguments.
        output, _ = await process.communicate(json.dumps(quote(url, safe="%/:?@!$&'()*+,;=[]#")).encode())
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode == -signal.SIGALRM:
        return {"trouble": f"it took more than {FETCH_SECONDS} seconds"}
    return {"trouble": "it could not be parsed"} if process.returncode else json.loads(output)


def _store(home: Home, feed: int, result: dict[str, Any]) -> int:
    with home.transaction():
        sql = "UPDATE feeds SET fetched = ?, trouble = ?, title = coalesce(?, title) WHERE id = ?"
        if not home.run(sql, time.time(), result.get("trouble"), result.get("title"), feed).rowcount:
            return 0  # It was removed meanwhile.
        new = list(_unseen(home, [Link(*entry) for entry in result.get("entries", ())]).items())
        chosen = random.sample(new, min(len(new), _room(home, feed)))
        return sum(items.take(home, link, -feed, same=same) for same, link in chosen)


def _unseen(home: Home, entries: list[Link]) -> dict[str, Link]:
    """By identity. Where several entries are places in one page, as in a changelog, each is an item."""
    pages: defaultdict[str, dict[str, Link]] = defaultdict(dict)
    for link in entries:
        pages[identity(link.url)][urlsplit(link.url).fragment] = link
    unseen = {}
    for page, places in pages.items():
        for place, link in places.items():
            same = f"{page} {place}" if place and len(places) > 1 else page
            sql = "SELECT 1 FROM items WHERE identity = ? OR (identity = ? AND url = ?)"
            if not home.row(sql, same, page, link.url):
                unseen[same] = link
    return unseen
