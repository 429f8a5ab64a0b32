"""A run that goes tick by tick: every search, and the streams on mailing lists."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np

from tipoff.arrays import Array, pack
from tipoff.compiled import ledger as column
from tipoff.compiled import shard as register
from tipoff.compiled.clock import INBOX, ticker
from tipoff.compiled.ledger import COLUMNS, Ledger
from tipoff.compiled.likes import LANES, Likes, count_marks, mark_likers
from tipoff.compiled.marks import Marks, has_room
from tipoff.compiled.setting import NEVER, Setting
from tipoff.compiled.shard import ITEM, RECIPIENT, SENDER, Shard, Town
from tipoff.footprint import require
from tipoff.pacing.lockstep import overrun
from tipoff_peer import rules

SHARD_USERS = 50_000
"""The fewest users for whom a thread is worth waking at every tick."""
_APART = 16
"""Spare numbers after what a shard writes all the time, so that no two shards share a cache line."""
_VISITS_PER_CALL = 2_000_000
_MAX_TICKS_PER_CALL = 4096
_BYTES_PER_TICK, _BYTES_PER_LETTER = 300, 80
"""Still to come for what is there already: to count and store a tick, and to sort a letter."""
_MANY = 1 << 17


class Rounds:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._town = setting, Town.of(setting)
        world, users = setting.world, len(setting.deaths)
        setting.threads = 1 if self._town.in_turns else max(1, min(setting.threads, users // SHARD_USERS))
        bounds = np.linspace(0, users, setting.threads + 1).astype(int).tolist()
        self._shards = [self._shard(range(*pair)) for pair in pairwise(bounds)]
        self._mail = np.zeros((0, 3), np.int64)
        self._tick = self._met = self._needed = 0
        self._searching = world.scenario.goal > 0
        self._kill_ticks = [*np.unique(setting.deaths[setting.deaths < NEVER]).tolist(), NEVER]
        self._blocks = [np.zeros((1, COLUMNS), np.int64)]
        """The ledger's ticks, from tick -1."""
        self._totals = np.zeros(COLUMNS, np.int64)
        self._stopped: str | None = None

    def run(self) -> Ledger:
        setting, last_tick = self._setting, 0
        with ThreadPoolExecutor(setting.threads) as pool:
            while True:
                self._searching = self._searching and (self._tick == 0 or not self._target_met())
                if self._searching or self._tick <= self._town.find_ticks[-1:].max(initial=0):
                    last_tick = self._tick
                    self._stop_if_asked()
                elif not len(self._mail):
                    break
                if self._tick in (0, self._kill_ticks[0]):
                    self._count_the_living()
                self._advance(pool)
                setting.report(self._tick, lambda: self._totals)
            released = setting.world.finds.before(self._town.find_ticks.max(initial=-1) + 1).released
            self._count_wanted(pool, np.asarray(released, np.int64))
        last_tick = max(last_tick, *(shard.registers[register.LAST_TICK] for shard in self._shards))
        registers = np.sum([shard.registers for shard in self._shards], axis=0)
        tried, told = np.sum([shard.marks.totals() for shard in self._shards], axis=0)
        twice = int(registers[register.FIRST_TRIES] - tried), int(registers[register.TELLS] - told)
        by_tick = np.concatenate(self._blocks, out=np.empty((self._tick + 1, COLUMNS), np.int64, order="F"))
        by_tick = by_tick[1 : last_tick + 2]
        return Ledger(by_tick, self._town.by_user, *twice, len(released), self._stopped)

    def _shard(self, users: range) -> Shard:
        registers = np.zeros(register.REGISTERS + _APART, np.int64)
        registers[register.WAITING] = len(users)
        return Shard(
            *(users.start, users.stop, Marks.of(users, len(self._setting.world.items))),
            queue=np.arange(users.start, users.stop),
            stamps=np.zeros(len(users), np.int64),
            outbox=np.empty((0, 3), np.int64),
            registers=registers,
            by_tick=np.zeros((0, COLUMNS), np.int64),
        )

    def _target_met(self) -> bool:
        return rules.target_met(self._met, self._needed, self._town.target)

    def _count_the_living(self) -> None:
        self._kill_ticks = [tick for tick in self._kill_ticks if tick > self._tick]
        if self._searching:
            living = self._town.deaths > self._tick
            self._needed = int((living & (self._setting.world.tastes.best >= self._town.goal)).sum())
            self._met = int(self._town.by_user[column.SATISFIED, living].sum())
            self._searching = not self._target_met()
            for shard in self._shards:
                shard.registers[register.QUEUE_IS_STALE] = 1

    def _stop_if_asked(self) -> None:
        """After a stop nothing more is found, and what is in flight is still read."""
        if reason := self._setting.monitor.stop_reason or overrun(self._tick, 0):
            self._stopped, self._searching, town = reason, False, self._town
            self._town = town._replace(find_ticks=town.find_ticks[town.find_ticks < self._tick])

    def _advance(self, pool: ThreadPoolExecutor) -> None:
        """One tick; or, for a lone shard with little to do in each, many."""
        waiting = sum(int(shard.registers[register.WAITING]) for shard in self._shards)
        explorers = waiting if self._searching and not self._town.in_turns else 1
        ticks = min(_MAX_TICKS_PER_CALL, 1 + _VISITS_PER_CALL // (1 + explorers))
        ticks = min(ticks if len(self._shards) == 1 else 1, self._kill_ticks[0] - self._tick)
        light = len(self._shards) == 1 or (not len(self._mail) and explorers < SHARD_USERS // 10)
        numbers = range(len(self._shards))
        run = partial(self._run_shard, ticks)
        done = max(map(run, numbers) if light else pool.map(run, numbers)) - self._tick
        self._tick += done
        letters = sum(int(shard.registers[register.POSTED]) for shard in self._shards)
        if letters > _MANY:
            require(letters * _BYTES_PER_LETTER, "the mail of one tick")
        if self._tick % _MANY < done:
            require(self._tick * _BYTES_PER_TICK, f"the counts of its first {self._tick:,} ticks")

        block = np.sum([shard.by_tick[: done + 1] for shard in self._shards], axis=0)
        self._totals += block.sum(axis=0)
        self._blocks[-1][-1] += block[0]
        self._blocks.append(block[1:])
        self._met += sum(int(shard.registers[register.MET]) for shard in self._shards)
        mail = np.concatenate([shard.outbox[: shard.registers[register.POSTED]] for shard in self._shards])
        if not self._setting.polling and len(mail) > INBOX:
            # Besides making bundles, this keeps the marks of one item together in the cache.
            mail = mail[np.argsort(pack(mail[:, ITEM], mail[:, RECIPIENT], mail[:, SENDER]))]
        self._mail = mail

    def _run_shard(self, ticks: int, number: int) -> int:
        shard = self._shards[number]._replace(by_tick=np.zeros((ticks + 1 + _APART, COLUMNS), np.int64))
        shard.registers[register.MET] = 0
        inbox = np.empty((INBOX, 3), np.int64)
        work = (self._mail, inbox, self._tick, self._tick + ticks, self._searching, self._met, self._needed)
        while (tick := ticker(self._setting.polling)(self._town, shard, *work)) == self._tick:
            shard = _enlarged(shard)
        self._shards[number] = shard
        return tick

    def _count_wanted(self, pool: ThreadPoolExecutor, released: Array) -> None:
        world = self._setting.world
        if not len(released):
            return
        likes = Likes.of(world.tastes, world.tastes.listed)

        def likers(items: Array) -> Array:
            cells, wanted = np.zeros((2, len(world.users)), np.int32)
            for first in range(0, len(items), LANES):
                mark_likers(likes, items[first : first + LANES], cells)
                count_marks(likes, items[first : first + LANES], cells, wanted)
            return wanted

        for wanted in pool.map(likers, np.array_split(released, self._setting.threads)):
            self._town.by_user[column.WANTED] += wanted


def _enlarged(shard: Shard) -> Shard:
    marks, letters = shard.registers[[register.MARKS_NEEDED, register.LETTERS_NEEDED]].tolist()
    if letters > len(shard.outbox):
        rows = letters + len(shard.outbox) // 2
        require(rows * 3 * shard.outbox.itemsize, "the mail of one tick")
        shard = shard._replace(outbox=np.empty((rows, 3), np.int64))
    return shard if has_room(shard.marks, marks) else shard._replace(marks=shard.marks.enlarged(marks))
