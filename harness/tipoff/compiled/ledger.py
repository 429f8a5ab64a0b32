"""The counts as the kernels keep them, and the invariants that they must satisfy.

Senders and receivers write separate entries, so each side is checked against the other and the network.
"""

from dataclasses import dataclass

import numpy as np

from tipoff.arrays import Array, Bools
from tipoff.counting.tally import COUNTS, NUMBER_BYTES, Tally
from tipoff.outcome import Check
from tipoff.world import World

_NAMES = (
    *("suggested", "delivered", "received", "spam", "messages", "echoes", "tells", "explored"),
    *("undeliverable", "wanted", "satisfied", "replies", "unread_replies"),
)
COLUMNS = len(_NAMES)
SUGGESTED, DELIVERED, RECEIVED, SPAM, MESSAGES, ECHOES, TELLS, EXPLORED = range(8)
UNDELIVERABLE, WANTED, SATISFIED, REPLIES, UNREAD_REPLIES = range(8, COLUMNS)


@dataclass
class Ledger:
    ticks: Array
    """Ticks × columns, each column in one piece."""
    users: Array
    """Columns × users."""
    tried_twice: int
    told_twice: int
    released: int
    stopped: str | None

    def tally(self, polling: bool) -> Tally:
        def named(columns: Array, *more: str) -> dict[str, Array]:
            table = dict(zip(_NAMES, columns, strict=True))
            table["samples"] = table["explored"] + table["suggested"]
            table["payload"] = NUMBER_BYTES * table["replies" if polling else "messages"]
            table |= {name: np.zeros(columns.shape[1], np.int64) for name in ("control", "lost")}
            return {name: table[name] for name in (*COUNTS, *more)}

        return Tally(named(self.ticks.T), named(self.users, "received", "wanted"))

    def checks(self, world: World, dead: Bools, polling: bool) -> list[Check]:
        def by_user(name: str, excess: Array, sentence: str) -> Check:
            example = f"user {world.users[int(excess.argmax())]!r} {sentence}"
            return _check(name, excess, example)

        def by_tick(name: str, excess: Array, sentence: str) -> Check:
            return _check(name, excess, f"at tick {(excess > 0).argmax()}, {sentence}")

        ticks, users = self.ticks.T, self.users
        due = ticks[MESSAGES] + ticks[REPLIES] - ticks[UNDELIVERABLE] - ticks[UNREAD_REPLIES]
        unsent = np.append(ticks[RECEIVED], 0) - np.append(0, due)
        untold = users[SUGGESTED] - users[RECEIVED]
        gaps = np.abs(ticks.sum(axis=1) - users.sum(axis=1))
        gaps[[TELLS, WANTED]] = 0  # These are kept only by user.
        checks = [
            _check("totals-agree", gaps, f"{_NAMES[gaps.argmax()]} differs by tick and by user"),
            _check("tries-once", np.array(self.tried_twice), "a user tried an item a second time"),
            by_user("tries-what-it-was-told", untold, "tried more items than it was told of"),
            by_tick("receipt-has-send", unsent, "more messages were read than had been sent"),
            by_tick("nothing-missing", -unsent, "fewer messages were read than had been sent"),
        ]
        if polling:  # It sends no tips.
            return checks
        strays = users[RECEIVED] + users[ECHOES] - world.network.around(users[TELLS])
        checks[3:3] = [
            _check("announces-once", np.array(self.told_twice), "a user announced an item a second time"),
            by_user("neighbours-only", strays, "got more tips than its neighbours sent"),
        ]
        if not checks[-1].violations:
            checks[-1] = by_user("nothing-missing", -strays * ~dead, "missed tips that its neighbours sent")
        return checks


def _check(name: str, excess: Array, example: str) -> Check:
    violations = int(excess[excess > 0].sum())
    return Check(name, violations, example if violations else None)
