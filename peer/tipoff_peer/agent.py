"""A protocol joined to a simulated user: one step in, messages and records out.

The simulator and the cluster both run this, and differ only in how the messages travel.
"""

import reprlib
from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

from tipoff_broker import blame
from tipoff_peer import rules
from tipoff_peer.protocol import BRINGS_ITEM, NO_ITEM, Kind, Message, Protocol, Verdict
from tipoff_peer.records import EVERYONE, ROW, Event
from tipoff_peer.seat import Seat

# Looking up an enum's member costs as much as packing the row.
_EXPLORED, _SUGGESTED, _SATISFIED, _SENT, _SKIPPED, _RECEIVED, _ECHO = map(int, Event)
_DISLIKE, _POLL = Verdict.DISLIKE, Kind.POLL
_row = ROW.pack


class Agent:
    __slots__ = ("_explore_stream", "_goal", "_items", "_records", "_taste", "_user", "protocol", "satisfied")

    def __init__(
        self,
        protocol: type[Protocol],
        options: Mapping[str, Any],
        seat: Seat,
        taste: Mapping[int, Verdict],
        goal: int,
        records: bytearray,
    ) -> None:
        """`taste` holds the liked items, `goal` is as in `rules.satisfies`, and rows go to `records`."""
        try:
            self.protocol = protocol(seat, **options)
            if not hasattr(self.protocol, "queued_mail"):
                raise TypeError("__init__ must call super().__init__(seat)")
        except blame.FAULTS as error:
            raise blame.failed("protocol", protocol, error) from error
        self.satisfied = False
        self._taste = taste
        self._goal = goal
        self._records = records
        self._user = seat.user
        self._items = seat.catalogue.items
        self._explore_stream = seat.stream(rules.EXPLORE) if goal else 0

    def step(
        self, tick: int, inbox: Sequence[Message], finds: Sequence[int], explore: bool
    ) -> tuple[Sequence[Message], Mapping[int, Sequence[Message]]] | None:
        """Read, sample what is new, forward, then explore if still unsatisfied.

        Returns the tips for all neighbours and the messages for single users, or None if there are neither.
        """
        protocol = self.protocol
        protocol.tick = tick
        try:
            if inbox:
                records, user = self._records, self._user
                news, pollers = [], []
                for message in inbox:
                    if user in message.skip:
                        records += _row(tick, user, _ECHO, message.kind, message.sender, message.item, 0)
                        continue
                    news.append(message)
                    if message.kind is _POLL:
                        pollers.append(message)
                    else:
                        records += _row(tick, user, _RECEIVED, message.kind, message.sender, message.item, 0)
                if news:
                    protocol.on_messages(news)
                    if protocol.queued_samples:
                        self._sample(tick)
                    # A poll is recorded when it is answered, so the rows before it show what the user held.
                    for message in pollers:
                        records += _row(tick, user, _RECEIVED, _POLL, message.sender, message.item, 0)
                    protocol.on_caught_up()
            for item in finds:
                protocol.on_find(item, self._try(tick, _EXPLORED, item))
            if explore and not self.satisfied:
                item = rules.explored_item(self._explore_stream, tick, self._items)
                protocol.on_find(item, self._try(tick, _EXPLORED, item))
                if not self.satisfied:
                    protocol.on_unsatisfied()
            if protocol.queued_samples:
                self._sample(tick)
            return self._drain(tick) if protocol.queued_tips or protocol.queued_mail else None
        except blame.FAULTS as error:
            raise blame.failed("protocol", type(protocol), error) from error

    def _sample(self, tick: int) -> None:
        protocol = self.protocol
        for item in protocol.queued_samples:  # A verdict may lengthen the list.
            if not 0 <= item < self._items:
                raise ValueError(f"there is no item {item} to sample")
            protocol.on_verdict(item, self._try(tick, _SUGGESTED, item))
        protocol.queued_samples.clear()

    def _try(self, tick: int, event: int, item: int) -> Verdict:
        verdict = self._taste.get(item, _DISLIKE)
        self._records += _row(tick, self._user, event, -1, -1, item, verdict)
        if self._goal and not self.satisfied and rules.satisfies(verdict, self._goal):
            self.satisfied = True
            self._records += _row(tick, self._user, _SATISFIED, -1, -1, item, 0)
        return verdict

    def _drain(self, tick: int) -> tuple[Sequence[Message], Mapping[int, Sequence[Message]]]:
        protocol, records, user = self.protocol, self._records, self._user
        told, sent, users = protocol.queued_tips, protocol.queued_mail, protocol.seat.catalogue.users
        protocol.queued_tips, protocol.queued_mail = [], {}
        for tip in told:
            if not 0 <= tip.item < self._items:
                raise ValueError(f"there is no item {tip.item} to tell of")
            size = _size(tip.data) if tip.data else 0
            records += _row(tick, user, _SENT, tip.kind, EVERYONE, tip.item, size)
            for other in tip.skip:
                if not 0 <= other < users:
                    raise ValueError(f"there is no user {other} to skip")
                records += _row(tick, user, _SKIPPED, tip.kind, other, tip.item, size)
        for to, messages in sent.items():
            if to == user or not 0 <= to < users:
                raise ValueError(f"there is no other user {to} to write to")
            for message in messages:
                if not 0 <= message.item < self._items and (
                    message.item != NO_ITEM or message.kind in BRINGS_ITEM
                ):
                    raise ValueError(f"there is no item {message.item} to send")
                size = _size(message.data) if message.data else 0
                records += _row(tick, user, _SENT, message.kind, to, message.item, size)
        return told, sent


def _size(data: tuple[int, ...]) -> int:
    """Anything but 32-bit integers would be miscounted in `payload`, or pass only in the simulator."""
    try:
        index(sum(data))  # One float makes the sum a float.
        if min(data) >= -(2**31) and max(data) < 2**32:
            return len(data)
    except TypeError:
        pass
    raise ValueError(f"a message's data must be integers of 32 bits, not {reprlib.repr(data)}")
