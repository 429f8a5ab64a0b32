"""A stream on a graph: threads take its items in turn, each at a desk of its own."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import numpy as np

from tipoff.arrays import Array, run_starts
from tipoff.compiled import cascade
from tipoff.compiled import ledger as column
from tipoff.compiled.cascade import Desk, Spread
from tipoff.compiled.ledger import COLUMNS, Ledger
from tipoff.compiled.likes import LANES, Likes
from tipoff.compiled.setting import Setting
from tipoff.footprint import free_bytes
from tipoff.world import Graph
from tipoff_peer import rules

_MOST_COUNT = 2**31 - 1
"""That a desk can hold for one user."""
_MOST_HELPING = 32 * LANES
_DESK_BYTES_PER_USER = 100
_HELPING_SECONDS = 0.02
"""How long a thread stays in the kernel: short enough to share the items evenly and to notice a stop."""


class Cascades:
    def __init__(self, setting: Setting, graph: Graph) -> None:
        self._setting, world = setting, setting.world
        self._likes = Likes.of(world.tastes, world.tastes.listed)
        self._spread = Spread(
            *graph.neighbours.unsigned(),
            deaths=setting.deaths,
            first_death=int(setting.deaths.min()),
            relays=setting.relays,
            forward_disliked=setting.forward_disliked,
            forward_streams=setting.streams(rules.FORWARD, needed=setting.forward_disliked > 0),
            by_user=np.zeros((COLUMNS, len(world.users)), np.int64),
        )
        self._max_degree = int(graph.degrees.max())
        ticks, self._finders, items = setting.finds
        firsts = np.flatnonzero(run_starts(items))
        self._items, self._ticks, self._bounds = items[firsts], ticks[firsts], np.append(firsts, len(items))
        self._lock = Lock()
        self._taken = self._last_tick = self._tried_twice = self._told_twice = 0
        self._desks: list[Desk] = []

    def run(self) -> Ledger:
        setting, items, by_user = self._setting, len(self._items), self._spread.by_user
        room = free_bytes() // 2 // (_DESK_BYTES_PER_USER * by_user.shape[1])
        setting.threads = max(1, min(setting.threads, -(-items // LANES), room))
        self._desks = [self._desk() for _ in range(setting.threads)]
        with ThreadPoolExecutor(setting.threads) as pool:
            try:
                list(pool.map(self._work, self._desks))
            except BaseException:  # Or the other threads would finish the stream first.
                setting.monitor.stop("the run was abandoned")
                raise
        by_tick = np.zeros((self._last_tick + 1, COLUMNS), np.int64, order="F")
        while self._desks:
            desk = self._desks.pop()
            by_tick += desk.by_tick[: len(by_tick)]
            by_user[column.WANTED] += desk.wanted
            cascade.hand_in(desk.by_user, by_user)
        stopped = setting.monitor.stop_reason if self._taken < items else None
        return Ledger(by_tick, by_user, self._tried_twice, self._told_twice, min(self._taken, items), stopped)

    def _desk(self) -> Desk:
        """Sized for the worst case. The system supplies only the pages that get used."""
        users = len(self._setting.deaths)
        return Desk(
            cells=np.zeros(users, np.int32),
            recipients=np.zeros(cascade.BATCH + cascade.STRIDE + cascade.AHEAD + self._max_degree, np.uint32),
            news=np.zeros(users + cascade.AHEAD, np.uint32),
            listeners=np.zeros(users + cascade.AHEAD, np.uint32),
            tellers=np.zeros(users + cascade.AHEAD, np.uint32),
            sent=np.empty(users + 1, np.int32),
            read=np.empty(users + 1, np.int32),
            wanted=np.zeros(users, np.int32),
            by_user=_aligned(users),
            by_tick=np.zeros((int(self._ticks[-1]) + users + 2, COLUMNS), np.int64),
        )

    def _work(self, desk: Desk) -> None:
        helping, held = LANES, 0
        while (turns := self._take(helping)).start < min(turns.stop, len(self._items)):
            started = time.perf_counter()
            finds = self._items[turns], self._ticks[turns], self._bounds[turns.start :], self._finders
            last_tick, tried, told = cascade.run_items(self._spread, self._likes, desk, *finds)
            quick = time.perf_counter() - started < _HELPING_SECONDS
            held += helping
            helping = min(2 * helping, _MOST_HELPING) if quick else max(LANES, helping // 2)
            with self._lock:
                if (held + helping) * self._max_degree > _MOST_COUNT:
                    cascade.hand_in(desk.by_user, self._spread.by_user)
                    held = 0
                self._last_tick = max(self._last_tick, last_tick)
                self._tried_twice += tried
                self._told_twice += told
                self._setting.report(self._last_tick, self._totals)

    def _take(self, items: int) -> slice:
        with self._lock:
            first = self._taken
            self._taken += 0 if self._setting.monitor.stop_reason else items
            return slice(first, self._taken)

    def _totals(self) -> Array:
        totals: Array = np.sum([desk.by_tick[: self._last_tick + 1].sum(axis=0) for desk in self._desks], 0)
        return totals


def _aligned(users: int) -> Array:
    """Rows of eight counts, none of which straddles two cache lines."""
    flat: Array = np.zeros(8 * users + 16, np.int32)
    return flat[-flat.ctypes.data % 64 // flat.itemsize :][: 8 * users].reshape(users, 8)
