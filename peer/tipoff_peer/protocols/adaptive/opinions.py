"""The content-based step: a peer tells its sources what it thinks of some tags, and they filter for it."""

from collections.abc import Collection, Iterable, Sequence
from itertools import repeat

from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.seat import Catalogue

MOST = 16
TAGS = 16
"""The most tags of one item that count. A popular item can have hundreds, and each costs time."""
_LOWEST_BAR, _HIGHEST_BAR = -8, 5
"""Like the weights, in tenths of log-odds against the peer's usual rate."""
_OFFSET = 128


def tags_of(catalogue: Catalogue, item: int) -> Sequence[int]:
    return catalogue.tags.get(item, ())[:TAGS]


def state(model: Model[int], liked: Iterable[Collection[int]]) -> tuple[int, ...]:
    """A bar, then the firmest opinions, each a tag and its weight in one number.

    `liked` holds the tags of the user's latest likes. The bar is set so that nine in ten of them pass.
    """
    stated = [
        each.name << 8 | max(0, min(255, round(10 * each.weight) + _OFFSET))
        for each in model.telling_tags(MOST)
    ]
    scores = sorted(map(Opinions([0, *stated]).margin, filter(None, liked)))
    bar = scores[len(scores) // 10] if len(scores) >= 5 else _LOWEST_BAR
    return (max(_LOWEST_BAR, min(_HIGHEST_BAR, bar)), *stated)


class Opinions:
    """What another peer has stated."""

    __slots__ = ("_bar", "_weights")

    def __init__(self, stated: Sequence[int]) -> None:
        self._bar = stated[0]
        self._weights = {number >> 8: (number & 0xFF) - _OFFSET for number in stated[1 : 1 + MOST]}

    def margin(self, tags: Collection[int]) -> int:
        """Below 0 if the peer does not want an item with these tags. One with no tags passes."""
        return sum(map(self._weights.get, tags, repeat(0))) - self._bar if tags else 0
