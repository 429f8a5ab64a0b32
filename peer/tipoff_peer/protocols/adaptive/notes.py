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

Another peer may write anything. The readers here take what is sound, up to a bound, and leave the rest.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from struct import Struct, error, unpack
from typing import NamedTuple

HOP = 10
"""The heat that one more liker adds."""
EVERYTHING = 2**31 - 1
NOTHING = -1
"""The two extreme limits."""
HOTTEST = 2**30
"""Heat stops growing here, so that it always fits in a number."""

SERIAL, LIMIT, ABOUT, HEAT, BODY = range(5)
"""The places in a note. The serial keeps a late message from undoing a newer one. A tip on request carries
the complement of its heat, which is negative."""
TRAIL = 2
"""A trail names this many earlier likers, with `NOBODY` for each that is lacking."""
NOBODY = -1
BARE = (0, EVERYTHING, 0, 0)
"""Stands for the note on a message that has none, or a broken one."""
MARK = 0xFFFF
"""A user's mark is its number cut to these bits. Two fit in one number."""
MARKS, CARD_LIKES, LEADS = 32, 64, 4
"""The most of each in one message."""
_MARK_NUMBERS = [Struct(f">{count}I") for count in range(MARKS // 2 + 1)]
_MARK_PAIRS = [Struct(f">{2 * count}H") for count in range(MARKS // 2 + 1)]


def pack_about(crowd: int, lift: float, rate: float, opinions: int) -> int:
    """A byte for each: three facts about the sender (see `Contacts`), and how many opinions end the data."""
    return min(crowd, 0xFF) << 24 | (round(100 * lift) & 0xFF) << 16 | int(100 * rate) << 8 | opinions


@lru_cache(maxsize=2**15)
def unpack_about(about: int) -> tuple[int, float, float, int]:
    crowd, lift, rate, opinions = unpack(">BbBB", (about & 0xFFFFFFFF).to_bytes(4, "big"))
    return crowd, max(-100, min(100, lift)) / 100, min(100, rate) / 100, opinions


def pack_marks(marks: list[int]) -> tuple[int, ...]:
    """The first `MARKS` of them. An odd one out is given twice."""
    count = (min(len(marks), MARKS) + 1) // 2
    return _MARK_NUMBERS[count].unpack(_MARK_PAIRS[count].pack(*(marks + marks[-1:])[: 2 * count]))


def unpack_marks(numbers: Sequence[int]) -> tuple[int, ...]:
    try:
        return _MARK_PAIRS[len(numbers)].unpack(_MARK_NUMBERS[len(numbers)].pack(*numbers))
    except (IndexError, error):
        return ()


class Card(NamedTuple):
    likes: Sequence[int]
    seen: Sequence[int]
    """See `Memory.summary`."""

    def pack(self) -> tuple[int, ...]:
        return (len(self.likes), *self.likes, *self.seen)

    @classmethod
    def unpack(cls, numbers: Sequence[int]) -> "Card":
        likes = max(0, numbers[0])
        return cls(numbers[1 : 1 + min(likes, CARD_LIKES)], numbers[1 + likes :])


class Lead(NamedTuple):
    """An introduction: the recipient might like `liked` in `tried` of this user's tips."""

    user: int
    liked: int
    tried: int


def leads_in(numbers: Sequence[int]) -> Iterator[Lead]:
    for lead in map(Lead, numbers[: 3 * LEADS : 3], numbers[1::3], numbers[2::3]):
        if 0 <= lead.liked <= lead.tried:
            yield lead
