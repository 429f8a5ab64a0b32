"""What one user's own verdicts say about senders and tags: the chance that it will like an unread tip.

The model is a function of the verdicts in their order, so there is nothing to save: to rebuild it, `learn`
the latest `HISTORY` of them again, oldest first.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import exp, fsum, log, sqrt
from typing import Generic, Literal, TypeVar

WINDOW = 30
"""The verdicts kept per sender and per tag. Older ones are forgotten, so the model follows a changing taste."""
CAPACITY = 1024
"""The most senders kept, and the most tags. The one that was longest out of use goes first."""
HISTORY = 2000
_PRIOR_VERDICTS = 3.0

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Evidence(Generic[Name]):
    """The user liked `liked` of the last `tried` items from this sender, or with this tag."""

    about: Literal["sender", "tag"]
    name: Name
    liked: int
    tried: int
    weight: float
    """In log-odds against the user's usual rate: above 0 it speaks for the tip."""


class _Windows(Generic[Name]):
    """Each name's latest verdicts as the bits of one integer, below a leading 1."""

    def __init__(self) -> None:
        self._bits: dict[Name, int] = {}

    def add(self, name: Name, liked: bool) -> None:
        bits = self._bits.pop(name, 1) << 1 | liked
        self._bits[name] = bits if bits < 2 << WINDOW else bits & (1 << WINDOW) - 1 | 1 << WINDOW
        if len(self._bits) > CAPACITY:
            del self._bits[next(iter(self._bits))]

    def record(self, name: Name) -> tuple[int, int]:
        bits = self._bits.get(name, 1)
        return bits.bit_count() - 1, bits.bit_length() - 1


class Model(Generic[Name]):
    """Senders and tags may be any hashable values, such as numbers or strings. Name each once per call."""

    def __init__(self) -> None:
        self._senders: _Windows[Name] = _Windows()
        self._tags: _Windows[Name] = _Windows()
        self._liked, self._tried = 0.0, 0.0

    def learn(self, senders: Iterable[Name], tags: Iterable[Name], liked: bool) -> None:
        """Take in one verdict. An item that the user found itself has no senders."""
        for sender in senders:
            self._senders.add(sender, liked)
        for tag in tags:
            self._tags.add(tag, liked)
        self._liked = 0.995 * self._liked + liked
        self._tried = 0.995 * self._tried + 1

    def score(self, senders: Iterable[Name], tags: Iterable[Name] = ()) -> float:
        """The chance of a like, between 0 and 1."""
        odds = _log_odds(self._usual)
        for windows, names in ((self._senders, senders), (self._tags, tags)):
            weights = [self._weight(*record) for record in map(windows.record, names) if record[1]]
            # Friends pass on the same items and tags overlap, so their evidence is far from independent.
            odds += fsum(weights) / sqrt(len(weights) or 1)
        return 1 / (1 + exp(-max(odds, -700)))

    def evidence(self, senders: Iterable[Name], tags: Iterable[Name] = ()) -> list[Evidence[Name]]:
        """What lies behind a score, the weightiest first. Senders and tags with no verdict are left out."""
        found = [
            *(self._evidence("sender", name, self._senders) for name in senders),
            *(self._evidence("tag", name, self._tags) for name in tags),
        ]
        return sorted((each for each in found if each.tried), key=lambda each: -abs(each.weight))

    def record(self, sender: Name) -> tuple[int, int]:
        """How many of this sender's latest tips the user liked, and out of how many."""
        return self._senders.record(sender)

    @property
    def _usual(self) -> float:
        return (self._liked + 1) / (self._tried + 2)

    def _weight(self, liked: int, tried: int) -> float:
        usual = self._usual
        return _log_odds((liked + _PRIOR_VERDICTS * usual) / (tried + _PRIOR_VERDICTS)) - _log_odds(usual)

    def _evidence(
        self, about: Literal["sender", "tag"], name: Name, windows: _Windows[Name]
    ) -> Evidence[Name]:
        liked, tried = windows.record(name)
        return Evidence(about, name, liked, tried, self._weight(liked, tried))


def _log_odds(chance: float) -> float:
    return log(chance / (1 - chance))
