"""Mailing list and word of mouth, tick by tick.

Letters of one item from one circle go to the same people, so they are carried together: a list of s members
who all forward costs s steps, not s².
"""

from tipoff.arrays import Array
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import inlined
from tipoff.compiled.likes import verdict_of
from tipoff.compiled.machine import add_shared
from tipoff.compiled.marks import SPENT, TOLD, TRIED, UNTRIED, raise_mark
from tipoff.compiled.shard import (
    ITEM,
    RECIPIENT,
    SENDER,
    STAMP,
    TELLS,
    Shard,
    Town,
    count,
    first_at_least,
    post,
    sample,
)
from tipoff_peer import rules


@inlined
def _bundle_end(mail: Array, first: int) -> int:
    """Bundles are runs of rising senders with one item and circle."""
    end = first + 1
    while (
        end < len(mail)
        and mail[end, ITEM] == mail[first, ITEM]
        and mail[end, RECIPIENT] == mail[first, RECIPIENT]
        and mail[end, SENDER] > mail[end - 1, SENDER]
    ):
        end += 1
    return end


@inlined
def room_for(town: Town, mail: Array) -> tuple[int, int]:
    """At most how many marks, and how many letters, reading this mail can add."""
    marks = letters = first = 0
    while first < len(mail):
        audience = town.degrees[mail[first, SENDER]] + 1
        marks += audience
        letters += min(audience, town.most_relays[mail[first, ITEM]])
        first = _bundle_end(mail, first)
    return marks, letters


@inlined
def read(town: Town, shard: Shard, mail: Array, tick: int, row: int) -> int:
    """Returns the latest tick at which any recipient dies, or 0 if there was none."""
    first = latest = 0
    while first < len(mail):
        end = _bundle_end(mail, first)
        latest = max(latest, _carry(town, shard, mail[first:end], tick, row))
        first = end
    for letter in range(len(mail)):
        if shard.first_user <= mail[letter, SENDER] < shard.end_user:
            raise_mark(shard.marks, mail[letter, SENDER], mail[letter, ITEM], SPENT)
    return latest


@inlined
def _carry(town: Town, shard: Shard, bundle: Array, tick: int, row: int) -> int:
    item, circle = bundle[0, ITEM], bundle[0, RECIPIENT]
    rosters = town.circle_rows[town.circle_starts[circle] : town.circle_starts[circle + 1]]
    shard.registers[STAMP] += 1
    echoes = unread = latest = 0
    for roster in rosters:
        members = town.members[town.member_starts[roster] : town.member_starts[roster + 1]]
        sender = 0
        for place in range(first_at_least(members, shard.first_user), len(members)):
            user = members[place]
            if user >= shard.end_user:
                break
            if len(rosters) > 1:  # Somebody on several of the lists gets one copy.
                if shard.stamps[user - shard.first_user] == shard.registers[STAMP]:
                    continue
                shard.stamps[user - shard.first_user] = shard.registers[STAMP]
            while sender < len(bundle) - 1 and bundle[sender, SENDER] < user:
                sender += 1
            own = bundle[sender, SENDER] == user
            copies = len(bundle) - own
            if not copies:
                continue
            latest = max(latest, town.deaths[user])
            alive = town.deaths[user] > tick
            mark = raise_mark(shard.marks, user, item, TRIED if alive else UNTRIED)
            if mark == SPENT:
                echoes += 1
                count(town, shard, column.ECHOES, user, row, copies * alive)
            elif alive:
                _hear(town, shard, user, item, mark, copies, row)
            else:
                unread += 1
                if own:  # It is about to be charged for all the unread, itself among them.
                    _charge(town, shard, column.UNDELIVERABLE, user, row - 1, -1)
    for letter in range(len(bundle)):
        _charge(town, shard, column.MESSAGES, bundle[letter, SENDER], row - 1, -echoes)
        _charge(town, shard, column.UNDELIVERABLE, bundle[letter, SENDER], row - 1, unread)
    return latest


@inlined
def _charge(town: Town, shard: Shard, what: int, sender: int, row: int, amount: int) -> None:
    """Count for a user who may be in another shard."""
    if amount:
        add_shared(town.by_user[what], sender, amount)
        shard.by_tick[row, what] += amount


@inlined
def _hear(town: Town, shard: Shard, user: int, item: int, mark: int, copies: int, row: int) -> None:
    verdict = verdict_of(town.likes, user, item)
    count(town, shard, column.RECEIVED, user, row, copies)
    count(town, shard, column.SPAM, user, row, copies * (verdict == 0))
    if mark == UNTRIED:
        sample(town, shard, column.SUGGESTED, user, row, verdict, mark)
    if town.relays and mark < TOLD:
        stream = town.own_streams[user] if town.forward_disliked else 0
        if rules.forwards(verdict, stream, town.likes.item_keys[item], town.forward_disliked):
            _tell(town, shard, user, item, row)


@inlined
def find(town: Town, shard: Shard, user: int, item: int, tick: int, row: int) -> None:
    verdict, mark = verdict_of(town.likes, user, item), raise_mark(shard.marks, user, item, TRIED)
    sample(town, shard, column.EXPLORED, user, row, verdict, mark)
    if mark < TOLD and rules.announces(verdict):
        _tell(town, shard, user, item, row)


@inlined
def _tell(town: Town, shard: Shard, user: int, item: int, row: int) -> None:
    """Every neighbour counts for now. The echoes come off when the letter is carried."""
    raise_mark(shard.marks, user, item, TOLD)
    town.by_user[column.TELLS, user] += 1
    shard.registers[TELLS] += 1
    _charge(town, shard, column.MESSAGES, user, row, town.degrees[user])
    post(shard, user, item, town.circle_of[user])
