"""Awerbuch et al.'s algorithm: sample, then ask a random user for the best item it holds."""

from collections.abc import Sequence

from tipoff_peer import rules
from tipoff_peer.protocol import NO_ITEM, Kind, Message, Protocol, Verdict
from tipoff_peer.seat import Seat


class Polling(Protocol):
    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._stream = seat.stream(rules.POLL)
        self._tried: set[int] = set()
        self._best_verdict, self._best_item = Verdict.DISLIKE, NO_ITEM
        self._pollers: list[int] = []

    def on_messages(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if message.kind == Kind.POLL:
                self._pollers.append(message.sender)
            elif message.item not in self._tried:
                self._tried.add(message.item)
                self.sample(message.item)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        if rules.better(verdict, item, self._best_verdict, self._best_item):
            self._best_verdict, self._best_item = verdict, item

    def on_caught_up(self) -> None:
        if self._best_item != NO_ITEM:
            for poller in self._pollers:
                self.send(poller, Kind.REPLY, self._best_item)
        self._pollers.clear()

    def on_find(self, item: int, verdict: Verdict) -> None:
        self._tried.add(item)
        self.on_verdict(item, verdict)

    def on_unsatisfied(self) -> None:
        users = self.seat.catalogue.users
        if users > 1:
            self.send(rules.polled_user(self._stream, self.tick, self.seat.user, users), Kind.POLL)
