"""The word-of-mouth model (section 6): tell your neighbours of every liked item, found or heard, once."""

from collections.abc import Sequence
from typing import Annotated

from annotated_types import Interval

from tipoff_peer import rules
from tipoff_peer.protocol import Message, Protocol, Verdict
from tipoff_peer.seat import Seat


class WordOfMouth(Protocol):
    def __init__(self, seat: Seat, *, forward_disliked: Annotated[float, Interval(ge=0, le=1)] = 0.0) -> None:
        super().__init__(seat)
        self._forward_disliked = forward_disliked
        self._stream = seat.stream(rules.FORWARD) if forward_disliked else 0
        self._tellers: dict[int, list[int]] = {}
        """Who told of each item that is not yet passed on or dropped."""
        self._closed: set[int] = set()
        self._rejected: set[int] = set()
        """Disliked finds. One needs no second try, but may still be forwarded when somebody tells of it."""
        self._retold: list[int] = []

    def on_messages(self, messages: Sequence[Message]) -> None:
        closed, tellers = self._closed, self._tellers
        for message in messages:
            item = message.item
            if item in closed:
                continue
            if item in tellers:
                tellers[item].append(message.sender)
            else:
                tellers[item] = [message.sender]
                if item in self._rejected:
                    self._retold.append(item)
                else:
                    self.sample(item)
        while self._retold:
            self.on_verdict(self._retold.pop(), Verdict.DISLIKE)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        tellers = self._tellers.pop(item, None)
        if tellers is None:  # The user found it, and told of it, while the verdict was pending.
            return
        self._closed.add(item)
        item_key = self.seat.catalogue.item_key(item) if self._forward_disliked else 0
        if rules.forwards(verdict, self._stream, item_key, self._forward_disliked):
            self.tell(item, tellers)

    def on_find(self, item: int, verdict: Verdict) -> None:
        if item in self._closed:
            return
        if rules.announces(verdict):
            self._closed.add(item)
            self.tell(item, self._tellers.pop(item, ()))
        else:
            self._rejected.add(item)
