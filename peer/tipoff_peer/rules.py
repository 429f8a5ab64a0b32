"""Every decision of the papers' protocols, as scalar functions.

The protocol classes call them and the large-run engine compiles them, so the two cannot drift apart.
Verdicts are plain integers here: 0 for a dislike, 1 for a like, 2 for an item of the user's group.
"""

from tipoff_peer.draws import draw, unit

EXPLORE, POLL, FORWARD = "explore", "poll", "forward"
"""The purposes of the streams that these functions take."""


def explored_item(stream: int, tick: int, items: int) -> int:
    item: int = draw(stream, tick) % items
    return item


def polled_user(stream: int, tick: int, user: int, users: int) -> int:
    """Anyone but `user`. There must be someone else."""
    other: int = draw(stream, tick) % (users - 1)
    return other + (other >= user)


def announces(verdict: int) -> bool:
    """Whether a user tells of an item that it found itself."""
    return verdict > 0


def forwards(verdict: int, stream: int, item_key: int, forward_disliked: float) -> bool:
    """Whether word of mouth passes on an item that the user was told of."""
    return verdict > 0 or (forward_disliked > 0 and unit(draw(stream, item_key)) < forward_disliked)


def better(verdict: int, item: int, best_verdict: int, best_item: int) -> bool:
    """Whether an item replaces the best that a user holds. Ties go to the lowest id."""
    return verdict > best_verdict or (verdict == best_verdict and verdict > 0 and item < best_item)


def satisfies(verdict: int, goal: int) -> bool:
    """Whether an item ends a user's search. `goal` is the least verdict that does, or 0 in a stream."""
    return 0 < goal <= verdict


def target_met(satisfied: int, satisfiable: int, target: float) -> bool:
    # The margin keeps 0.07 × 100 from asking for an eighth user.
    return satisfied >= target * satisfiable - 1e-9
