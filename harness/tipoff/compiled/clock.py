"""The lockstep clock for one shard: read, find, explore, and on to the next tick."""

from collections.abc import Callable
from functools import cache

from tipoff.arrays import Array
from tipoff.compiled import polls, tips
from tipoff.compiled.jit import inlined, kernel
from tipoff.compiled.marks import has_room
from tipoff.compiled.shard import (
    LAST_TICK,
    MET,
    POSTED,
    QUEUE_IS_STALE,
    ROOM_NEEDED,
    WAITING,
    Shard,
    Town,
    first_at_least,
    is_satisfied,
)
from tipoff_peer import draws, rules

INBOX = 64
"""With more letters than this the kernel hands back, so that they can be sorted into bundles."""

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

        The last one's letters stay in the outbox. If there is no room for the first, `ROOM_NEEDED` says how much.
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
            room = finds + (polls.visits(town, mail) if polling else tips.visits(town, mail))
            room += searching * (1 if town.in_turns else registers[WAITING])
            if room > len(shard.outbox) or not has_room(shard.marks, room):
                registers[ROOM_NEEDED] = room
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
                    user = shard.queue[explorers[0] + turn]
                    item = rules.explored_item(town.explore_streams[user], tick, shard.marks.items)
                if polling:
                    polls.find(town, shard, user, item, tick, line)
                else:
                    tips.find(town, shard, user, item, tick, line)
            row += finds
        return end

    return kernel(run_ticks)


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
