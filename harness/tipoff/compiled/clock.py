"""The lockstep clock for one shard: read, find, explore, and on to the next tick."""

from collections.abc import Callable
from functools import cache

from tipoff.arrays import Array
from tipoff.compiled import polls, tips
from tipoff.compiled.jit import inlined, kernel
from tipoff.compiled.ledger import EXPLORED
from tipoff.compiled.machine import prefetch
from tipoff.compiled.marks import expect_mark, has_room
from tipoff.compiled.shard import (
    LAST_TICK,
    LETTERS_NEEDED,
    MARKS_NEEDED,
    MET,
    POSTED,
    QUEUE_IS_STALE,
    WAITING,
    Shard,
    Town,
    first_at_least,
    is_satisfied,
)
from tipoff_peer import draws, rules

INBOX = 64
"""With more letters than this the kernel hands back, so that they can be sorted into bundles."""
_AHEAD = 8

RunTicks = Callable[[Town, Shard, Array, Array, int, int, bool, int, int], int]


@cache
def ticker(polling: bool) -> RunTicks:
    """The kernel for polling or for tips. A run compiles only the one that it needs."""

    def run_ticks(
        town: Town,
        shard: Shard,
        mail: Array,
        inbox: Array,
        first: int,
        end: int,
        searching: bool,
        met: int,
        needed: int,
    ) -> int:
        """Run the ticks from `first` while they have work, and return the tick that is next.

        The last one's letters stay in the outbox. If the first lacks room, the registers say how much.
        """
        registers, row = shard.registers, first_at_least(town.find_ticks, first)
        for tick in range(first, end):
            finds = first_at_least(town.find_ticks[row:], tick + 1)
            if tick > first:
                searching = searching and not rules.target_met(met + registers[MET], needed, town.target)
                if registers[POSTED] > INBOX or not (searching or finds or registers[POSTED]):
                    return tick
                mail = inbox[: registers[POSTED]]
                for letter in range(len(mail)):
                    for field in range(3):
                        mail[letter, field] = shard.outbox[letter, field]
            tries = finds + searching * (1 if town.in_turns else registers[WAITING])
            marks, letters = (len(mail), len(mail)) if polling else tips.room_for(town, mail)
            if tries + letters > len(shard.outbox) or not has_room(shard.marks, tries + marks):
                registers[MARKS_NEEDED], registers[LETTERS_NEEDED] = tries + marks, tries + letters
                return tick
            registers[POSTED], line = 0, tick - first + 1

            if polling:
                latest_death = polls.read(town, shard, mail, tick, line)
            else:
                latest_death = tips.read(town, shard, mail, tick, line)
            # Mail for nobody, or for those who were dead when it was sent, does not prolong the run.
            if searching or finds or latest_death >= tick:
                registers[LAST_TICK] = tick

            explorers = _explorers(town, shard, tick, latest_death > tick) if searching else (0, 0)
            for turn in range(finds + explorers[1] - explorers[0]):
                if finds:
                    user, item = town.find_users[row + turn], town.find_items[row + turn]
                    if not shard.first_user <= user < shard.end_user or town.deaths[user] <= tick:
                        continue
                else:
                    if explorers[0] + turn + 2 * _AHEAD < explorers[1]:
                        _expect(town, shard, explorers[0] + turn, tick)
                    user = shard.queue[explorers[0] + turn]
                    item = rules.explored_item(town.explore_streams[user], tick, shard.marks.items)
                if polling:
                    polls.find(town, shard, user, item, tick, line)
                else:
                    tips.find(town, shard, user, item, tick, line)
            row += finds
        return end

    run_ticks.__qualname__ += "_polls" if polling else "_tips"
    return kernel(run_ticks)


@inlined
def _expect(town: Town, shard: Shard, place: int, tick: int) -> None:
    """Ask for the memory of the explorers further down the queue. Waiting for it is most of the work."""
    near, far = shard.queue[place + _AHEAD], shard.queue[place + 2 * _AHEAD]
    prefetch(town.explore_streams, far)
    prefetch(town.likes.listed_starts, far)
    prefetch(town.by_user[EXPLORED], far)
    prefetch(town.likes.listed, town.likes.listed_starts[near])
    expect_mark(shard.marks, near, rules.explored_item(town.explore_streams[near], tick, shard.marks.items))


@inlined
def _explorers(town: Town, shard: Shard, tick: int, in_flight: bool) -> tuple[int, int]:
    """The stretch of the queue that explores now. A turn starts only when the last one's mail is read."""
    if town.in_turns and in_flight:
        return 0, 0
    registers = shard.registers
    if registers[QUEUE_IS_STALE]:
        kept = 0
        for place in range(registers[WAITING]):
            user = shard.queue[kept] = shard.queue[place]
            kept += (town.deaths[user] > tick) & (not is_satisfied(town, user))
        registers[WAITING], registers[QUEUE_IS_STALE] = kept, 0
    if not town.in_turns or not registers[WAITING]:
        return 0, registers[WAITING]
    chosen = draws.draw(town.turn_stream, tick) % registers[WAITING]
    return chosen, chosen + 1
