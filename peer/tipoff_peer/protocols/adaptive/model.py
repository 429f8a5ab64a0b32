"""What one user's own verdicts say about senders and tags: the chance that it will like an unread tip.

The model is a function of the verdicts in their order, so there is nothing to save: to rebuild it, `learn`
the latest `HISTORY` of them again, oldest first.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from math import exp, fsum, log, sqrt
from typing import Generic, Literal, TypeVar

WINDOW = 30
"""The verdicts kept per sender and per tag. Forgetting the older ones follows a changing taste."""
CAPACITY = 1024
"""The most senders kept, and the most tags. The one that was longest out of use goes first."""
HISTORY = 2000
_FULL = 1 << WINDOW
_PRIOR_VERDICTS = 5.0
_SURPRISE = 1.5
_MEMORY = 0.99
"""What is left of an old verdict's part in the usual rate after each new one."""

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

    def add(self, names: Iterable[Name], liked: bool) -> None:
        table = self._bits
        for name in names:
            bits = table.pop(name, 1) << 1 | liked
            table[name] = bits if bits < 2 * _FULL else bits & _FULL - 1 | _FULL
        while len(table) > CAPACITY:
            del table[next(iter(table))]

    def replace(self, name: Name, liked: int, tried: int) -> None:
        bits = _evenly_mixed(liked, tried)
        self._bits[name] = bits >> 1
        self.add((name,), bool(bits & 1))

    def among(self, names: Iterable[Name]) -> list[Name]:
        return [name for name in names if name in self._bits]

    def chances(self, names: Iterable[Name], usual: float) -> list[float]:
        """The mean of a Beta posterior that starts at the usual rate, less the window's leading bit."""
        liked, tried = _PRIOR_VERDICTS * usual - 1, _PRIOR_VERDICTS - 1
        windows = map(self._bits.get, names, repeat(1))
        return [(bits.bit_count() + liked) / (bits.bit_length() + tried) for bits in windows]

    def with_at_least(self, verdicts: int) -> list[tuple[Name, int, int]]:
        """Each name with its record."""
        least, windows = 1 << verdicts, self._bits.items()
        return [
            (name, bits.bit_count() - 1, bits.bit_length() - 1) for name, bits in windows if bits >= least
        ]

    def record(self, name: Name) -> tuple[int, int]:
        bits = self._bits.get(name, 1)
        return bits.bit_count() - 1, bits.bit_length() - 1


class Model(Generic[Name]):
    """Senders and tags may be any hashable values, such as numbers or strings. Name each once per call."""

    def __init__(self) -> None:
        self._senders: _Windows[Name] = _Windows()
        self._tags: _Windows[Name] = _Windows()
        self._liked, self._tried = 0.0, 0.0
        self.usual = 1 / 8
        """The chance of liking a tip of which nothing is known."""

    def learn(self, senders: Iterable[Name], tags: Iterable[Name], liked: bool) -> None:
        """Take in one verdict. An item that the user found itself has no senders."""
        self.credit(senders, tags, liked)
        self._liked = _MEMORY * self._liked + liked
        self._tried = _MEMORY * self._tried + 1
        self.usual = (self._liked + 1) / (self._tried + 8)

    def credit(self, senders: Iterable[Name], tags: Iterable[Name], liked: bool) -> None:
        """Like `learn`, for a verdict that says nothing new about the usual rate, such as one on a repeat."""
        if senders:
            self._senders.add(senders, liked)
        if tags:
            self._tags.add(tags, liked)

    def assume(self, sender: Name, liked: int, tried: int) -> None:
        """Take a record from elsewhere, such as an introduction, if it is longer than the user's own."""
        kept = min(tried, WINDOW)
        if kept > self.record(sender)[1]:
            self._senders.replace(sender, round(liked * kept / tried), kept)

    @property
    def proven(self) -> float:
        """A cautious `usual`: it starts at 0, and a few lucky tips do not raise it far."""
        return self._liked / (self._tried + 16)

    def chances(self, senders: Iterable[Name]) -> list[float]:
        """For each sender, the score of a tip with no tags from it alone."""
        return self._senders.chances(senders, self.usual)

    def score(self, senders: Iterable[Name], tags: Iterable[Name] = ()) -> float:
        """The chance of a like, between 0 and 1."""
        odds = _log_odds(self.usual)
        for windows, names in ((self._senders, senders), (self._tags, tags)):
            if names and (weights := self._weights(windows, windows.among(names))):
                # Friends pass on the same items and tags overlap, so their evidence is far from independent.
                odds += fsum(weights) / sqrt(len(weights))
        return 1 / (1 + exp(-max(odds, -700)))

    def evidence(self, senders: Iterable[Name], tags: Iterable[Name] = ()) -> list[Evidence[Name]]:
        """What lies behind a score, the weightiest first. Senders and tags with no verdict are left out."""
        found = self._evidence("sender", senders) + self._evidence("tag", tags)
        return sorted(found, key=lambda each: -abs(each.weight))

    def telling_tags(self, most: int) -> list[Evidence[Name]]:
        """The tags whose records are least likely to be chance, the most telling first."""
        usual = self.usual
        surprises = {
            tag: surprise
            for tag, liked, tried in self._tags.with_at_least(4)
            if (surprise := (liked - tried * usual) ** 2 / (tried * usual * (1 - usual))) > _SURPRISE
        }
        telling = sorted(surprises, key=surprises.__getitem__, reverse=True)
        return self._evidence("tag", telling[:most])

    def record(self, sender: Name) -> tuple[int, int]:
        """How many of this sender's latest tips the user liked, and out of how many."""
        return self._senders.record(sender)

    def _weights(self, windows: _Windows[Name], names: Iterable[Name]) -> list[float]:
        usual = _log_odds(self.usual)
        return [_log_odds(chance) - usual for chance in windows.chances(names, self.usual)]

    def _evidence(self, about: Literal["sender", "tag"], names: Iterable[Name]) -> list[Evidence[Name]]:
        windows = self._senders if about == "sender" else self._tags
        known = windows.among(names)
        weights = zip(known, self._weights(windows, known), strict=True)
        return [Evidence(about, name, *windows.record(name), weight) for name, weight in weights]


@cache
def _evenly_mixed(liked: int, tried: int) -> int:
    """A window in which forgetting the oldest verdicts keeps the rate."""
    return 1 << tried | sum(1 << turn * tried // liked for turn in range(liked))


def _log_odds(chance: float) -> float:
    return log(chance / (1 - chance))
