"""The word-of-mouth model (section 6): tell your neighbours of every liked item, found or heard, once."""

from collections.abc import Sequence
from typing import Annotated

from annotated_types import Interval

from tipoff_peer import rules
from tipoff_peer.protocol import Message, Protocol, Verdict
from tipoff_peer.seat import Seat

_CLOSED: list[int] = []
_REJECTED: list[int] = []


class WordOfMouth(Protocol):
    __slots__ = ("_forward_disliked", "_items", "_stream")

    def __init__(self, seat: Seat, *, forward_disliked: Annotated[float, Interval(ge=0, le=1)] = 0.0) -> None:
        super().__init__(seat)
        self._forward_disliked = forward_disliked
        self._stream = seat.stream(rules.FORWARD) if forward_disliked else 0
        self._items: dict[int, list[int]] = {}
        """Who told of an item, while its verdict is pending; `_CLOSED` once it is passed on or dropped;
        `_REJECTED` for a disliked find, which needs no second try but may yet be forwarded."""

    def on_messages(self, messages: Sequence[Message]) -> None:
        items, retold = self._items, []
        for message in messages:
            item = message.item
            tellers = items.get(item)
            if tellers is None:
                items[item] = [message.sender]
                self.sample(item)
            elif tellers:
                tellers.append(message.sender)
            elif tellers is _REJECTED:
                items[item] = [message.sender]
                retold.append(item)
        for item in retold:
            self.on_verdict(item, Verdict.DISLIKE)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        tellers = self._items.get(item)
        if not tellers:  # The user found it, and told of it, while the verdict was pending.
            return
        self._items[item] = _CLOSED
        item_key = self.seat.catalogue.item_key(item) if self._forward_disliked else 0
        if rules.forwards(verdict, self._stream, item_key, self._forward_disliked):
            self.tell(item, tellers)

    def on_find(self, item: int, verdict: Verdict) -> None:
        tellers = self._items.setdefault(item, _REJECTED)
        if tellers is not _CLOSED and rules.announces(verdict):
            self._items[item] = _CLOSED
            self.tell(item, tellers)
