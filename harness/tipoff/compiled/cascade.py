"""One item of a stream, from its finders to its last tip, on a graph.

A stream's items do not affect each other, so each runs to its end by itself while four bytes a user stay in
the processor's cache. The inner loops do not branch: whether a user has heard already is a coin toss to the
processor, and a wrong guess costs more than the work.
"""

from typing import NamedTuple

from tipoff.arrays import Array
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import add_shared, inlined, kernel
from tipoff.compiled.likes import LIKES, Likes, mark_likers, unmark_likers
from tipoff_peer import rules

# A user's cell holds `LIKES` and these flags, and above them the number of copies that it has got.
FOUND = 2
CLOSED = 4
"""Has heard of the item, or announced it."""
SPENT = 8
"""Its tip has been read. Whoever tells later heard it, so what comes now is an echo."""
_FLAG_BITS = 4
_COPY = 1 << _FLAG_BITS
MAX_DEGREE = (1 << 31 - _FLAG_BITS) - 1

BATCH = 2048
"""Recipients gathered before any is visited."""
STRIDE = 8
"""A row up to this long is copied with no loop, along with whatever follows it."""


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
    spread: Spread, likes: Likes, desk: Desk, bounds: Array, ticks: Array, finders: Array, items: Array
) -> tuple[int, int, int]:
    """Run the items whose finds begin at `bounds`. Returns the last tick, and the repeated tries and tells."""
    last_tick = tried_twice = told_twice = 0
    for turn in range(len(bounds) - 1):
        item, tick = items[bounds[turn]], ticks[bounds[turn]]
        own = finders[bounds[turn] : bounds[turn + 1]]
        mark_likers(likes, item, desk.cells, desk.wanted)
        first, tellers, listeners = 0, _find(spread, desk, own, tick), 0
        last_tick = max(last_tick, tick)
        while first < tellers:
            news, awaited = _deliver(spread, desk, first, tellers, tick)
            tick += 1
            last_tick = max(last_tick, tick * awaited)
            first = tellers
            tellers, listeners = _decide(spread, desk, news, tellers, listeners, likes.item_keys[item], tick)
        tried, told = _book(desk, tellers, listeners)
        tried_twice, told_twice = tried_twice + tried, told_twice + told
        for user in own:
            desk.cells[user] = 0
        unmark_likers(likes, item, desk.cells)
    return last_tick, tried_twice, told_twice


@inlined
def _find(spread: Spread, desk: Desk, finders: Array, tick: int) -> int:
    tellers = 0
    for user in finders:
        if spread.deaths[user] > tick:
            add_shared(spread.by_user[column.EXPLORED], user, 1)
            desk.by_tick[tick, column.EXPLORED] += 1
            cell = desk.cells[user]
            desk.cells[user] = cell | FOUND
            if not cell & FOUND and rules.announces(cell & LIKES):
                desk.cells[user] |= CLOSED
                desk.wanted[user] -= 1
                desk.tellers[tellers], desk.sent[tellers] = user, 0
                tellers += 1
    return tellers


@inlined
def _deliver(spread: Spread, desk: Desk, first: int, last: int, tick: int) -> tuple[int, bool]:
    """Carry the tips told at `tick`. Returns how many users first hear, and if any recipient was alive then."""
    recipients, neighbours = desk.recipients, spread.neighbours
    gathered = news = messages = 0
    awaited = False
    for place in range(first, last):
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
            news, gathered = _visit(desk, gathered, news, tick + 1), 0
    desk.by_tick[tick, column.MESSAGES] += messages
    for place in range(first, last):
        cell = desk.cells[desk.tellers[place]]
        desk.read[place] = cell >> _FLAG_BITS
        desk.cells[desk.tellers[place]] = cell & (_COPY - 1) | SPENT
    return news, awaited


@inlined
def _visit(desk: Desk, gathered: int, news: int, tick: int) -> int:
    echoes = spam = 0
    for place in range(gathered):
        user = desk.recipients[place]
        cell = desk.cells[user]
        desk.cells[user] = (cell + _COPY) | CLOSED
        desk.news[news] = user
        news += cell & CLOSED == 0
        echoes += cell & SPENT != 0
        spam += cell & (SPENT | LIKES) == 0
    desk.by_tick[tick, column.RECEIVED] += gathered - echoes
    desk.by_tick[tick, column.ECHOES] += echoes
    desk.by_tick[tick, column.SPAM] += spam
    return news


@inlined
def _decide(
    spread: Spread, desk: Desk, news: int, tellers: int, listeners: int, item_key: int, tick: int
) -> tuple[int, int]:
    """Sort those who have just heard into tellers and listeners."""
    suggested = delivered = 0
    chance = spread.forward_disliked
    for place in range(news):
        user = desk.news[place]
        cell = desk.cells[user]
        suggested += cell & FOUND == 0
        delivered += cell & LIKES
        if chance:
            tells = rules.forwards(cell & LIKES, spread.forward_streams[user], item_key, chance)
        else:  # With the constant, the compiler drops the coin and its branch.
            tells = rules.forwards(cell & LIKES, 0, item_key, 0.0) & spread.relays
        desk.tellers[tellers] = desk.listeners[listeners] = user
        desk.sent[tellers] = -(cell >> _FLAG_BITS)  # Those from whom it heard get only an echo.
        tellers += tells
        listeners += not tells
    desk.by_tick[tick, column.SUGGESTED] += suggested
    desk.by_tick[tick, column.DELIVERED] += delivered
    return tellers, listeners


@inlined
def _book(desk: Desk, tellers: int, listeners: int) -> tuple[int, int]:
    """Move the cells into the users' counts. A cell that is empty already shows a user listed twice."""
    tried_twice = told_twice = 0
    for place in range(tellers):
        user = desk.tellers[place]
        cell = desk.cells[user]
        told_twice += _book_receipts(desk, user, desk.read[place])
        desk.by_user[user, column.ECHOES] += cell >> _FLAG_BITS
        desk.by_user[user, column.MESSAGES] += desk.sent[place]
        desk.by_user[user, column.TELLS] += 1
    for place in range(listeners):
        user = desk.listeners[place]
        tried_twice += _book_receipts(desk, user, desk.cells[user] >> _FLAG_BITS)
    return tried_twice, told_twice


@inlined
def _book_receipts(desk: Desk, user: int, copies: int) -> bool:
    cell = desk.cells[user]
    desk.cells[user] = 0
    desk.by_user[user, column.SUGGESTED] += cell & FOUND == 0
    desk.by_user[user, column.DELIVERED] += cell & (FOUND | LIKES) == LIKES
    desk.by_user[user, column.RECEIVED] += copies
    desk.by_user[user, column.SPAM] += copies * (cell & LIKES == 0)
    return bool(cell == 0)
