"""What peers in a graph write in a message's `data`: a note, a body, and now and then the sender's opinions.

| Message            | Body                                      |
| a tip or a probe   | its trail, then marks of who else is told |
| a tip on request   | its trail, then any leads                 |
| INTRODUCE          | leads                                     |
| FOLLOW             | a card, if the sender wants to catch up   |
| UNFOLLOW           | a card with only its likes                |

An item's *heat* grows with each user who passes it on, and with the number that each tells. The hotter it is,
the likelier that a well-connected peer gets it from somebody else too. So a peer gives each of its sources a
*limit*: the hottest item that it still wants from there.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

HOP = 10
"""The heat that one more liker adds."""
EVERYTHING = 2**31 - 1
NOTHING = -1
"""The two extreme limits."""

SERIAL, LIMIT, ABOUT, HEAT, BODY = range(5)
"""The places in a note. The serial keeps a late message from undoing a newer one. A tip on request carries
the complement of its heat, which is negative."""
TRAIL = 2
"""A trail names this many earlier likers, with `NOBODY` for each that is lacking."""
NOBODY = -1
BARE = (0, EVERYTHING, 0, 0)
"""Stands for the note on a message that has none."""
MARK = 0xFFFF
"""A user's mark is its number cut to these bits. Two fit in one number."""


def pack_about(crowd: int, rate: float, opinions: int) -> int:
    """Two facts about the sender (see `Contact`), and how many opinions end the message."""
    return min(crowd, 0x7FFF) << 16 | int(100 * rate) << 8 | opinions


@lru_cache(maxsize=8192)
def unpack_about(about: int) -> tuple[int, float, int]:
    return about >> 16, (about >> 8 & 0xFF) / 100, about & 0xFF


def pack_marks(marks: Sequence[int]) -> list[int]:
    return [one << 16 | other for one, other in zip(marks[::2], [*marks[1::2], *marks[-1:]], strict=False)]


def unpack_marks(numbers: Iterable[int]) -> list[int]:
    return [mark for number in numbers for mark in (number >> 16, number & MARK)]


class Card(NamedTuple):
    likes: Sequence[int]
    seen: Sequence[int]
    """See `Memory.summary`."""

    def pack(self) -> tuple[int, ...]:
        return (len(self.likes), *self.likes, *self.seen)

    @classmethod
    def unpack(cls, numbers: Sequence[int]) -> "Card":
        return cls(numbers[1 : 1 + numbers[0]], numbers[1 + numbers[0] :])


class Lead(NamedTuple):
    """An introduction: the recipient might like `liked` in `tried` of this user's tips."""

    user: int
    liked: int
    tried: int


def leads_in(numbers: Sequence[int]) -> Iterator[Lead]:
    return map(Lead, numbers[::3], numbers[1::3], numbers[2::3])
