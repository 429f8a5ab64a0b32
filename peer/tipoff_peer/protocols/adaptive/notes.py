"""What peers in a graph write in a message's `data`: a `Note`, then a `Card` or some `Lead`s.

An item's *heat* grows with each user who passes it on, and with the number that each tells. The hotter it is,
the likelier that a well-connected peer gets it from somebody else too. So a peer gives each of its sources a
*limit*: the hottest item that it still wants from there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

HOP = 10
"""The heat that one more liker adds."""
EVERYTHING = 2**31 - 1
NOTHING = -1
"""The two extreme limits."""
TRAIL = 3
NOBODY = -1


class Note(NamedTuple):
    serial: int = 0
    """Counts the sender's messages, so that a late one cannot undo a newer one."""
    limit: int = EVERYTHING
    """The limit that the sender gives the recipient."""
    percent_liked: int = 0
    """How well the sender is served by its own sources."""
    heat: int = 0
    """Negative, as its complement, on an older item that the recipient asked for."""


NOTE = len(Note._fields)
"""Where the note ends. A tip goes on with its trail: `TRAIL` earlier likers, or `NOBODY` for each one short."""


class Card(NamedTuple):
    """Comes with a request to catch up."""

    likes: Sequence[int]
    tags: Sequence[int]
    """Tags and their weights in tenths, in turns."""
    seen: Sequence[int]
    """See `Memory.summary`."""

    def pack(self) -> tuple[int, ...]:
        return (len(self.likes), len(self.tags), *self.likes, *self.tags, *self.seen)

    @classmethod
    def unpack(cls, numbers: Sequence[int]) -> "Card":
        tags = 2 + numbers[0]
        seen = tags + numbers[1]
        return cls(numbers[2:tags], numbers[tags:seen], numbers[seen:])


class Lead(NamedTuple):
    """An introduction: the recipient might like `liked` in `tried` of this user's tips."""

    user: int
    liked: int
    tried: int


def leads_in(numbers: Sequence[int]) -> Iterator[Lead]:
    return map(Lead, numbers[::3], numbers[1::3], numbers[2::3])
