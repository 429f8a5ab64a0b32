"""A person's peer at three sizes: its commands, its page, syncing, and memory when idle."""

import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import psutil

from benchmarks import table
from tipoff_broker import private
from tipoff_peer.personal import items, people
from tipoff_peer.personal.exchange import sync
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import new_identity
from tipoff_peer.personal.links import Link

SIZES = ((1000, 2), (10_000, 20), (100_000, 200))
"""Items and friends."""
HOSTED_BACKLOG = 10_000
_TIPOFF = [sys.executable, "-m", "tipoff"]

Rows = Iterator[tuple[str, str]]


def measure() -> str:
    columns = [dict(_rows(*size)) for size in SIZES]
    header = ["", *(f"{size:,} items, {friends} friends" for size, friends in SIZES)]
    sizes = table(header, [[row, *(column[row] for column in columns)] for row in columns[0]])
    return f"{sizes}\n\n{table(['Through `tipoff broker`', 'Time'], _hosted())}"


def _rows(size: int, friends: int) -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        broker = private.prepare(Path(scratch), "mosquitto")
        with (
            _listening(broker.command, broker.address.port),
            _circle(Path(scratch), broker.address.secret_url, friends) as (me, others),
        ):
            yield from _filling(me, others, size)
            yield from _page(me)
            yield from _commands(me)
            me.run("DELETE FROM outbox")  # Nothing was sent, and the next rows start from nothing.
            _share(me, 1, "one")
            yield "Sync: one tip to every friend", _sync(me)
            _share(me, size // friends, "many")
            yield "Sync: leaving as many tips as items", _sync(me)
            yield "Sync: nothing new, while those wait", _sync(me)
            me.run("UPDATE items SET liked = 1, judged = id")
            yield "All liked: `likes WORD`, with no match", _command(me, lambda _: ["likes", "absent"])
            yield "All liked: `likes --json`", _command(me, lambda _: ["likes", "--json"], 1)
            yield "All liked: `likes --bookmarks`", _command(me, lambda _: ["likes", "--bookmarks"], 1)


def _filling(me: Home, others: list[Home], size: int) -> Rows:
    """One item in fifty is then judged. The rest are unread, which is the hard case."""
    dice = random.Random(1)
    with ExitStack() as transactions:
        for friend in others:
            transactions.enter_context(friend.transaction())
        for number in range(size):
            tags = tuple(f"tag{tag}" for tag in dice.sample(range(300), 2))
            link = Link(f"https://example.org/{number}", f"A paper with the number {number}", "", tags)
            for friend in dice.sample(others, min(dice.choice((1, 1, 2, 3)), len(others))):
                items.share(friend, link)
    for friend in others:
        _sync(friend)
    yield "Sync: picking all of it up", _sync(me)
    assert me.value("SELECT count(*) FROM items") == size
    for friend in others:
        _sync(friend)
    yield "Sync: nothing new", _sync(me)
    with me.transaction():
        sql = "SELECT item, max(source) FROM tips WHERE item % 50 = 0 GROUP BY item ORDER BY max(url)"
        for item, sender in me.run(sql).fetchall():
            items.judge(me, str(item), liked=dice.random() < sender / len(others))
        me.run("DELETE FROM outbox")  # These friends will never come for it.


def _page(me: Home) -> Rows:
    with _running([*_TIPOFF, "peer", "--home", str(me.folder), "serve"]) as server:
        assert server.stdout and server.stderr
        url = server.stdout.readline().split()[-1]
        assert "Connected" in server.stderr.readline()

        def ask(path: str, **action: str) -> None:
            origin = {"Origin": f"http://{urlsplit(url).netloc}"}
            with urlopen(
                Request(url + path, json.dumps(action).encode() if action else None, origin)
            ) as answer:
                answer.read()

        yield "Page: the inbox and the friends", _time(lambda _: ask("state"))
        yield "Page: searching the likes", _time(lambda _: ask("likes?search=paper"))
        process = psutil.Process(server.pid)
        busy = process.cpu_percent(interval=3)
        yield "Page: a like", _time(lambda turn: ask("act", action="like", id=str(turn + 1)))
        yield "Idle `serve`: resident memory", f"{process.memory_info().rss / 1e6:.0f} MB"
        yield "Idle `serve`: share of one core", f"{busy:.1f}%"
    _sync(me)


def _commands(me: Home) -> Rows:
    yield "`inbox`", _command(me, lambda _: ["inbox"])
    yield "`inbox --json`, which prints every item", _command(me, lambda _: ["inbox", "--json"], 1)
    yield "`status`", _command(me, lambda _: ["status"])
    yield "`share`", _command(me, lambda turn: ["share", f"https://example.net/{turn}"])
    yield "`like`", _command(me, lambda turn: ["like", str(turn + 11)])
    yield "`skip`, taking the like back", _command(me, lambda turn: ["skip", str(turn + 11)])
    cards = [new_identity(f"new {turn}")["card"] for turn in range(5)]
    yield "`add`", _command(me, lambda turn: ["add", cards[turn]])
    for turn in range(len(cards)):  # Each gets the unread tips of one of the others, to be removed with.
        _copy_tips(me, people.named(me, f"new {turn}")["id"])
    yield "`remove`, with a friend's unread tips", _command(me, lambda turn: ["remove", f"new {turn}"])


def _copy_tips(me: Home, source: int) -> None:
    with me.transaction():
        for url in me.column("SELECT url FROM tips WHERE source = 1 AND unread"):
            items.take(me, Link(url, "", "", ()), source)


def _hosted() -> Rows:
    port = private.free_port()
    with (
        tempfile.TemporaryDirectory() as scratch,
        _listening([*_TIPOFF, "broker", "--home", f"{scratch}/broker", "--port", str(port)], port),
        _circle(Path(scratch), f"mqtt://127.0.0.1:{port}", 1) as (me, [friend]),
    ):
        _share(me, HOSTED_BACKLOG, "many")
        yield f"Leaving {HOSTED_BACKLOG:,} tips for a friend who is away", _sync(me)
        yield "Picking them up", _sync(friend)
        assert friend.value("SELECT count(*) FROM items") == HOSTED_BACKLOG


@contextmanager
def _circle(folder: Path, url: str, friends: int) -> Iterator[tuple[Home, list[Home]]]:
    with ExitStack() as homes:
        me, *others = (
            homes.enter_context(closing(Home.create(folder / name, broker=url, **new_identity(name))))
            for name in ["me", *(f"friend {number}" for number in range(friends))]
        )
        for friend in others:
            people.add(me, friend.setting("card"))
            people.add(friend, me.setting("card"))
        yield me, others


def _share(home: Home, tips: int, site: str) -> None:
    with home.transaction():
        for number in range(tips):
            items.share(home, Link(f"https://{site}.example.org/{number}", f"Paper {number}", "", ()))


def _sync(home: Home) -> str:
    return _time(lambda _: asyncio.run(sync(home)), 1)


def _command(home: Home, arguments: Callable[[int], list[str]], repeats: int = 5) -> str:
    # An installed package has its bytecode, whatever this shell says about writing it.
    cache = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.folder.parent / "bytecode")}

    def run(turn: int) -> None:
        command = [*_TIPOFF, "peer", "--home", str(home.folder), *arguments(turn)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True, env=os.environ | cache)

    return _time(run, repeats)


def _time(work: Callable[[int], object], repeats: int = 5) -> str:
    def once(turn: int) -> float:
        started = time.perf_counter()
        work(turn)
        return time.perf_counter() - started

    return f"{1000 * median(map(once, range(repeats))):,.0f} ms"


@contextmanager
def _running(command: list[str]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _listening(command: list[str], port: int) -> Iterator[None]:
    with _running(command) as process:
        while True:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            assert process.poll() is None, "this benchmark needs Mosquitto"
            time.sleep(0.05)
        yield
