"""What every protocol is: events in, effects out, with no I/O, clock or global randomness."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from tipoff_peer.seat import Seat


class Verdict(IntEnum):
    DISLIKE = 0
    LIKE = 1
    LOVE = 2
    """A liked item of the user's own group."""


class Kind(IntEnum):
    TIP = 0
    POLL = 1
    REPLY = 2
    """Answers a poll, and is counted with it."""
    FOLLOW = 3
    """Lets the recipient send the sender tips, though they are not neighbours."""
    UNFOLLOW = 4
    INTRODUCE = 5
    PROBE = 6
    FEEDBACK = 7


CONTROL = (Kind.FOLLOW, Kind.UNFOLLOW, Kind.INTRODUCE, Kind.PROBE, Kind.FEEDBACK)
BRINGS_ITEM = (Kind.TIP, Kind.REPLY, Kind.PROBE)
NO_ITEM = -1
_TIP, _KINDS, _NOBODY = Kind.TIP, {kind: kind for kind in Kind}, frozenset[int]()


@dataclass(slots=True)
class Message:
    """Read it and leave it as it is: all its recipients may share one object."""

    sender: int
    kind: Kind
    item: int
    data: tuple[int, ...]
    """Whatever else the protocol has to say. Each number counts as four `payload` bytes."""
    skip: frozenset[int]
    """The neighbours for whom this copy is only an echo."""


class Protocol:
    """Override the `on_` methods, and act through `sample`, `tell` and `send`.

    Keyword-only arguments of `__init__` become keys of the scenario's `[protocol]` table.
    """

    __slots__ = ("queued_mail", "queued_samples", "queued_tips", "seat", "tick")

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.tick = 0
        # The effects, which whoever runs the protocol drains. Short names are left to subclasses.
        self.queued_samples: list[int] = []
        self.queued_tips: list[Message] = []
        self.queued_mail: dict[int, list[Message]] = {}

    def on_messages(self, messages: Sequence[Message]) -> None:
        """Everything that has arrived since the last call, echoes left out."""

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        """The answer to `sample`. It may come at once or days later."""

    def on_caught_up(self) -> None:
        """The messages are read, and the verdicts that were to be had at once are given."""

    def on_find(self, item: int, verdict: Verdict) -> None:
        """The user came across an item by itself, perhaps not for the first time."""

    def on_unsatisfied(self) -> None:
        """The user has just explored, and its search goes on."""

    def sample(self, item: int) -> None:
        """Ask for the user's verdict on an item that it was told of. At most once per item."""
        self.queued_samples.append(item)

    def tell(self, item: int, skip: Iterable[int] = (), data: tuple[int, ...] = ()) -> None:
        """Tip off all neighbours but those in `skip`, from whom the item came. At most once per item."""
        self.queued_tips.append(Message(self.seat.user, _TIP, item, tuple(data), frozenset(skip)))

    def send(self, to: int, kind: Kind, item: int = NO_ITEM, data: tuple[int, ...] = ()) -> None:
        """Write to one user. A tip may go only to a neighbour or a follower."""
        message = Message(self.seat.user, _KINDS[kind], item, tuple(data), _NOBODY)
        self.queued_mail.setdefault(to, []).append(message)
