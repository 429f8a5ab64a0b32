"""The mailing-list model (section 5): tell everybody of what you found and liked. Nobody forwards."""

from collections.abc import Sequence

from tipoff_peer import rules
from tipoff_peer.protocol import Message, Protocol, Verdict
from tipoff_peer.seat import Seat


class MailingList(Protocol):
    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._tellers: dict[int, list[int]] = {}
        """Who told of each item that this user may yet find and announce."""
        self._closed: set[int] = set()
        """Items that are announced or disliked."""

    def on_messages(self, messages: Sequence[Message]) -> None:
        for message in messages:
            item = message.item
            if item in self._tellers:
                self._tellers[item].append(message.sender)
            elif item not in self._closed:
                self._tellers[item] = [message.sender]
                self.sample(item)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        if not rules.announces(verdict):
            self._closed.add(item)
            self._tellers.pop(item, None)

    def on_find(self, item: int, verdict: Verdict) -> None:
        if item not in self._closed:
            self._closed.add(item)
            tellers = self._tellers.pop(item, ())
            if rules.announces(verdict):
                self.tell(item, skip=tellers)
