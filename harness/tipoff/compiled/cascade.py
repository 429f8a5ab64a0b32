"""One item of a stream, from its finders to its last tip, on a graph.

A stream's items do not affect each other, so each runs to its end by itself while four bytes a user stay in
the processor's cache. The inner loops do not branch: whether a user has heard already is a coin toss to the
processor, and a wrong guess costs more than the work. An index is made unsigned where numba would otherwise
test it for counting from the end.
"""

from typing import NamedTuple

from numpy import uint64

from tipoff.arrays import Array
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import inlined, kernel
from tipoff.compiled.likes import LANES, Likes, count_marks, mark_likers
from tipoff.compiled.machine import add_shared, prefetch
from tipoff_peer import rules

# A user's cell holds its likes of the items in hand, then these flags, then how many copies it has got.
FOUND = 1 << LANES
CLOSED = 2 << LANES
"""Has heard of the item, or announced it."""
SPENT = 4 << LANES
"""Its tip has been read. Whoever tells later heard it, so what comes now is an echo."""
_LIKES = FOUND - 1
_FLAG_BITS = LANES + 3
_COPY = 1 << _FLAG_BITS
MAX_DEGREE = (1 << 31 - _FLAG_BITS) - 1

BATCH = 2048
"""Recipients gathered before any is visited."""
STRIDE = 8
"""A row up to this long is copied with no loop, along with whatever follows it."""
AHEAD = 32
"""How many users ahead memory is asked for. The lists of users have this much to spare at their ends."""


class Spread(NamedTuple):
    """What all threads share."""

    starts: Array
    neighbours: Array
    deaths: Array
    """The tick at which each user dies."""
    first_death: int
    relays: bool
    """Word of mouth, as opposed to a mailing list."""
    forward_disliked: float
    forward_streams: Array
    by_user: Array
    """The ledger's. Only rare counts go straight to it."""


class Desk(NamedTuple):
    """One thread's own."""

    cells: Array
    recipients: Array
    news: Array
    """Those who first heard in this tick."""
    listeners: Array
    """Those who heard and did not pass it on."""
    tellers: Array
    sent: Array
    """Each teller's messages."""
    read: Array
    """Each teller's receipts."""
    wanted: Array
    by_user: Array
    """Users × the ledger's first columns, so that one user's counts share a cache line."""
    by_tick: Array


@kernel
def run_items(
    spread: Spread, likes: Likes, desk: Desk, items: Array, ticks: Array, bounds: Array, finders: Array
) -> tuple[int, int, int]:
    """Item n is found at `ticks[n]` by the finders between `bounds[n]` and the next.

    Returns the last tick, and the numbers of repeated tries and tells.
    """
    last_tick = tried_twice = told_twice = 0
    for turn in range(len(items)):
        lane, tick, key = turn % LANES, ticks[turn], likes.item_keys[items[turn]]
        in_hand = items[turn - lane : turn - lane + LANES]
        if not lane:
            mark_likers(likes, in_hand, desk.cells)
        like, own = 1 << lane, finders[bounds[turn] : bounds[turn + 1]]
        first, tellers, listeners = 0, _find(spread, desk, own, like, tick), 0
        last_tick = max(last_tick, tick)
        while first < tellers:
            news, awaited = _deliver(spread, desk, first, tellers, like, tick)
            tick += 1
            last_tick = max(last_tick, tick * awaited)
            first = tellers
            tellers, listeners = _decide(spread, desk, news, tellers, listeners, like, key, tick)
        tried, told = _book(desk, tellers, listeners, like)
        tried_twice, told_twice = tried_twice + tried, told_twice + told
        for user in own:
            desk.cells[user] &= _LIKES
        if lane == len(in_hand) - 1:
            count_marks(likes, in_hand, desk.cells, desk.wanted)
    return last_tick, tried_twice, told_twice


@kernel
def hand_in(counts: Array, by_user: Array) -> None:
    """Move a desk's counts into the ledger's. Transposing is quick within the cache."""
    for first in range(0, len(counts), BATCH):
        block = counts[first : first + BATCH]
        for what in range(counts.shape[1]):
            totals = by_user[what, first:]
            for user in range(len(block)):
                totals[user] += block[user, what]
                block[user, what] = 0


@inlined
def _find(spread: Spread, desk: Desk, finders: Array, like: int, tick: int) -> int:
    tellers = 0
    for user in finders:
        if spread.deaths[user] > tick:
            desk.by_user[user, column.EXPLORED] += 1
            desk.by_tick[tick, column.EXPLORED] += 1
            cell = desk.cells[user]
            desk.cells[user] = cell | FOUND
            if not cell & FOUND and rules.announces(cell & like != 0):
                desk.cells[user] |= CLOSED
                desk.wanted[user] -= 1
                desk.tellers[tellers], desk.sent[tellers] = user, 0
                tellers += 1
    return tellers


@inlined
def _deliver(spread: Spread, desk: Desk, first: int, last: int, like: int, tick: int) -> tuple[int, bool]:
    """Carry the tips told at `tick`. Returns how many first hear, and if any recipient was alive then."""
    recipients, neighbours = desk.recipients, spread.neighbours
    gathered = news = messages = 0
    awaited = False
    for place in range(first, last):
        prefetch(spread.starts, desk.tellers[place + AHEAD])
        prefetch(neighbours, spread.starts[desk.tellers[place + AHEAD // 2]])
        user = desk.tellers[place]
        start, end = spread.starts[user], spread.starts[user + 1]
        desk.sent[place] += end - start
        messages += desk.sent[place]
        if spread.first_death <= tick + 1:
            unread = 0
            for other in neighbours[start:end]:
                death = spread.deaths[other]
                recipients[gathered] = other
                gathered += death > tick + 1
                unread += (death <= tick + 1) & (desk.cells[other] & SPENT == 0)
                awaited |= death > tick
            if unread:
                add_shared(spread.by_user[column.UNDELIVERABLE], user, unread)
                desk.by_tick[tick, column.UNDELIVERABLE] += unread
        else:
            row, room = neighbours[start:], recipients[gathered:]
            if end - start <= STRIDE <= len(row):
                for offset in range(STRIDE):
                    room[offset] = row[offset]
            else:
                for offset in range(end - start):
                    room[offset] = row[offset]
            gathered += end - start
            awaited |= end > start
        if gathered >= BATCH or place == last - 1:
            news, gathered = _visit(desk, gathered, news, like, tick + 1), 0
    desk.by_tick[tick, column.MESSAGES] += messages
    for place in range(first, last):
        cell = desk.cells[desk.tellers[place]]
        desk.read[place] = cell >> _FLAG_BITS
        desk.cells[desk.tellers[place]] = cell & (_COPY - 1) | SPENT
    return news, awaited


@inlined
def _visit(desk: Desk, gathered: int, news: int, like: int, tick: int) -> int:
    echoes = spam = 0
    for place in range(gathered):
        prefetch(desk.cells, desk.recipients[place + AHEAD])
        user = desk.recipients[place]
        cell = desk.cells[user]
        desk.cells[user] = (cell + _COPY) | CLOSED
        desk.news[uint64(news)] = user
        news += cell & CLOSED == 0
        echoes += cell & SPENT != 0
        spam += cell & (SPENT | like) == 0
    desk.by_tick[tick, column.RECEIVED] += gathered - echoes
    desk.by_tick[tick, column.ECHOES] += echoes
    desk.by_tick[tick, column.SPAM] += spam
    return news


@inlined
def _decide(
    spread: Spread, desk: Desk, news: int, tellers: int, listeners: int, like: int, item_key: int, tick: int
) -> tuple[int, int]:
    """Sort those who have just heard into tellers and listeners."""
    suggested = delivered = 0
    chance = spread.forward_disliked
    for place in range(news):
        prefetch(desk.cells, desk.news[place + AHEAD])
        user = desk.news[place]
        cell = desk.cells[user]
        suggested += cell & FOUND == 0
        liked = cell & like != 0
        delivered += liked
        if chance:
            tells = rules.forwards(liked, spread.forward_streams[user], item_key, chance)
        else:  # With the constant, the compiler drops the coin and its branch.
            tells = rules.forwards(liked, 0, item_key, 0.0) & spread.relays
        desk.tellers[uint64(tellers)] = desk.listeners[uint64(listeners)] = user
        desk.sent[uint64(tellers)] = -(cell >> _FLAG_BITS)  # Those from whom it heard get only an echo.
        tellers += tells
        listeners += not tells
    desk.by_tick[tick, column.SUGGESTED] += suggested
    desk.by_tick[tick, column.DELIVERED] += delivered
    return tellers, listeners


@inlined
def _book(desk: Desk, tellers: int, listeners: int, like: int) -> tuple[int, int]:
    """Move the cells into the users' counts. A cell that is empty already shows a user listed twice."""
    tried_twice = told_twice = 0
    for place in range(tellers):
        _expect(desk, desk.tellers[place + AHEAD])
        user = desk.tellers[place]
        cell = desk.cells[user]
        told_twice += _book_receipts(desk, user, like, desk.read[place])
        desk.by_user[user, column.ECHOES] += cell >> _FLAG_BITS
        desk.by_user[user, column.MESSAGES] += desk.sent[place]
        desk.by_user[user, column.TELLS] += 1
    for place in range(listeners):
        _expect(desk, desk.listeners[place + AHEAD])
        user = desk.listeners[place]
        tried_twice += _book_receipts(desk, user, like, desk.cells[user] >> _FLAG_BITS)
    return tried_twice, told_twice


@inlined
def _expect(desk: Desk, user: int) -> None:
    prefetch(desk.cells, user)
    prefetch(desk.by_user, user)


@inlined
def _book_receipts(desk: Desk, user: int, like: int, copies: int) -> bool:
    cell = desk.cells[user]
    desk.cells[user] = cell & _LIKES
    desk.by_user[user, column.SUGGESTED] += cell & FOUND == 0
    desk.by_user[user, column.DELIVERED] += cell & (FOUND | like) == like
    desk.by_user[user, column.RECEIVED] += copies
    desk.by_user[user, column.SPAM] += copies * (cell & like == 0)
    return bool(cell <= _LIKES)
