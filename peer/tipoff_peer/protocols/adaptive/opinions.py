"""The content-based step: a peer tells its sources what it thinks of some tags, and they hold back the rest."""

from collections.abc import Collection, Sequence
from math import sqrt

from tipoff_peer.protocols.adaptive.model import Model

MOST = 16
_UNWELCOME = -0.8
"""In log-odds against the peer's usual rate."""
_TENTHS = 128


def state(model: Model[int]) -> tuple[int, ...]:
    """The firmest opinions, each a tag and its weight in one number."""
    return tuple(
        each.name << 8 | max(0, min(255, round(10 * each.weight) + _TENTHS))
        for each in model.telling_tags(MOST)
    )


class Opinions:
    """Another peer's opinions."""

    def __init__(self, stated: Sequence[int]) -> None:
        self._weights = [(number >> 8, ((number & 0xFF) - _TENTHS) / 10) for number in stated]

    def welcome(self, tags: Collection[int]) -> bool:
        weights = [weight for tag, weight in self._weights if tag in tags]
        return sum(weights) >= _UNWELCOME * sqrt(len(weights))
