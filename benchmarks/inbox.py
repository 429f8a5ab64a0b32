"""A person's peer with 200 friends: opening a small and a large inbox, memory when idle, and syncing."""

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
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from urllib.request import urlopen

import psutil

from benchmarks import table
from tipoff_broker.private import free_port
from tipoff_peer.personal import items, people
from tipoff_peer.personal.exchange import sync
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.inbox import inbox, learned
from tipoff_peer.personal.keys import new_identity
from tipoff_peer.personal.links import Link

FRIENDS = 200
BACKLOG = 10_000
_TIPOFF = [sys.executable, "-m", "tipoff"]


def measure() -> str:
    with tempfile.TemporaryDirectory() as scratch, _broker(Path(scratch, "broker")) as url:
        small, large = (_opening(_filled(Path(scratch, str(size)), url, size)) for size in (100, 100_000))
        opening = table(["", "100 items", "100,000 items"], [(row, small[row], large[row]) for row in small])
        return f"{opening}\n\n{table(['Sync', 'Time'], _syncing(Path(scratch), url))}"


def _filled(folder: Path, url: str, size: int) -> Path:
    """One item in fifty is judged. The rest are unread, which is the hard case."""
    dice = random.Random(1)
    with closing(_person(folder, url)) as home, home.transaction():
        for number in range(size):
            tags = tuple(f"tag{tag}" for tag in dice.sample(range(300), 2))
            link = Link(f"https://example.org/{number}", f"A paper with the number {number}", "", tags)
            for friend in dice.sample(range(1, FRIENDS + 1), dice.choice((1, 1, 2, 3))):
                items.take(home, link, friend)
            if number % 50 == 0:
                items.judge(home, str(number + 1), liked=dice.random() < friend / FRIENDS)
        home.run("DELETE FROM outbox")  # These friends will never come for it.
    return folder


def _person(folder: Path, url: str, friends: int = FRIENDS) -> Home:
    home = Home.create(folder, broker=url, **new_identity(folder.name))
    with home.transaction():
        for number in range(friends):
            people.add(home, new_identity(f"friend {number}")["card"])
    return home


def _opening(folder: Path) -> dict[str, str]:
    peer = [*_TIPOFF, "peer", "--home", str(folder)]
    with closing(Home(folder)) as home:
        ranking, scoring_all = _seconds(lambda: inbox(home, 50)), _seconds(lambda: _score_all(home), 3)
    with _running([*peer, "serve"]) as server:
        assert server.stdout and server.stderr
        url = server.stdout.readline().split()[-1]
        assert "Connected" in server.stderr.readline()
        page = _seconds(lambda: json.load(urlopen(f"{url}state")))
        process = psutil.Process(server.pid)
        busy, memory = process.cpu_percent(interval=3), process.memory_info().rss
    # An installed package has its bytecode, whatever this shell says about writing it.
    cached = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"),
    }
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True, env=cached)
    command, export = (
        _seconds(lambda: run([*peer, "inbox"])),
        _seconds(lambda: run([*peer, "inbox", "--json"]), 1),
    )
    return {
        "Ranking the first 50": f"{ranking * 1000:.0f} ms",
        "Scoring every unread item instead": f"{scoring_all * 1000:.0f} ms",
        "The page's request for the inbox": f"{page * 1000:.0f} ms",
        "`tipoff peer inbox`, start to exit": f"{command * 1000:.0f} ms",
        "The same with `--json`, which prints every item": f"{export * 1000:,.0f} ms",
        "Idle `serve`: resident memory": f"{memory / 1e6:.0f} MB",
        "Idle `serve`: share of one core": f"{busy:.1f}%",
    }


def _score_all(home: Home) -> object:
    model, rows = learned(home), home.run("SELECT sources, tags FROM items WHERE judged IS NULL")
    return sorted(model.score(sources.split(), tags.split()) for sources, tags in rows)


def _syncing(scratch: Path, url: str) -> Iterator[tuple[str, str]]:
    def timed(home: Home, tips: int = 0) -> str:
        started = time.perf_counter()
        assert asyncio.run(sync(home))["tips"] == tips
        return f"{time.perf_counter() - started:.2f} s"

    with closing(_person(scratch / "hub", url)) as hub:
        timed(hub)
        yield f"Nothing new, with {FRIENDS} friends", timed(hub)
        items.share(hub, Link("https://example.org/", "A paper", "", ()))
        yield f"Sending one tip to {FRIENDS} friends", timed(hub)
    with closing(_person(scratch / "ann", url, 0)) as ann, closing(_person(scratch / "bo", url, 0)) as bo:
        people.add(ann, bo.setting("card"))
        people.add(bo, ann.setting("card"))
        with ann.transaction():
            for number in range(BACKLOG):
                items.share(ann, Link(f"https://example.org/{number}", f"Paper {number}", "", ()))
        yield f"Leaving {BACKLOG:,} tips for a friend who is away", timed(ann)
        yield "Picking them up", timed(bo, BACKLOG)


def _seconds(work: Callable[[], object], repeats: int = 7) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


@contextmanager
def _running(command: list[str]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def _broker(folder: Path) -> Iterator[str]:
    port = free_port()
    with _running([*_TIPOFF, "broker", "--home", str(folder), "--port", str(port)]) as process:
        while True:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            assert process.poll() is None, "this benchmark needs Mosquitto"
            time.sleep(0.05)
        yield f"mqtt://127.0.0.1:{port}"
