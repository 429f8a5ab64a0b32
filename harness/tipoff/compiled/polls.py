"""Polling, tick by tick."""

from tipoff.arrays import Array
from tipoff.compiled import ledger as column
from tipoff.compiled.jit import inlined
from tipoff.compiled.likes import verdict_of
from tipoff.compiled.machine import add_shared
from tipoff.compiled.marks import TRIED, UNTRIED, raise_mark
from tipoff.compiled.shard import ITEM, RECIPIENT, SENDER, Shard, Town, count, is_satisfied, post, sample
from tipoff_peer import rules
from tipoff_peer.protocol import NO_ITEM


@inlined
def read(town: Town, shard: Shard, mail: Array, tick: int, row: int) -> int:
    """As `tips.read`. Replies go first, since a poll is answered with what they brought."""
    latest = 0
    for polls in range(2):
        for letter in range(len(mail)):
            sender, item, user = mail[letter, SENDER], mail[letter, ITEM], mail[letter, RECIPIENT]
            if (item == NO_ITEM) != polls or not shard.first_user <= user < shard.end_user:
                continue
            latest = max(latest, town.deaths[user])
            if town.deaths[user] <= tick:
                unread = column.UNDELIVERABLE if polls else column.UNREAD_REPLIES
                add_shared(town.by_user[unread], sender, 1)
                shard.by_tick[row - 1, unread] += 1
                continue
            count(town, shard, column.RECEIVED, user, row, 1)
            if not polls:
                if raise_mark(shard.marks, user, item, TRIED) == UNTRIED:
                    _try(town, shard, column.SUGGESTED, user, item, row, UNTRIED)
            elif town.best_item[user] == NO_ITEM:
                count(town, shard, column.SPAM, user, row, 1)
            else:
                count(town, shard, column.REPLIES, user, row, 1)
                post(shard, user, town.best_item[user], sender)
    return latest


@inlined
def find(town: Town, shard: Shard, user: int, item: int, tick: int, row: int) -> None:
    _try(town, shard, column.EXPLORED, user, item, row, raise_mark(shard.marks, user, item, TRIED))
    if town.goal and not is_satisfied(town, user) and len(town.deaths) > 1:
        count(town, shard, column.MESSAGES, user, row, 1)
        post(shard, user, NO_ITEM, rules.polled_user(town.own_streams[user], tick, user, len(town.deaths)))


@inlined
def _try(town: Town, shard: Shard, how: int, user: int, item: int, row: int, mark: int) -> None:
    verdict = verdict_of(town.likes, user, item)
    sample(town, shard, how, user, row, verdict, mark)
    if rules.better(verdict, item, town.best_verdict[user], town.best_item[user]):
        town.best_verdict[user], town.best_item[user] = verdict, item
