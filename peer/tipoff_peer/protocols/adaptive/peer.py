"""The protocol class: it has each item tried once, and leaves whom to tell to `Friends` or `Lists`."""

from collections.abc import Sequence
from typing import Annotated
from weakref import proxy

from annotated_types import Interval

from tipoff_peer.protocol import BRINGS_ITEM, Message, Protocol, Verdict
from tipoff_peer.protocols.adaptive.friends import Friends
from tipoff_peer.protocols.adaptive.lists import Lists
from tipoff_peer.protocols.adaptive.memory import Memory
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.opinions import tags_of
from tipoff_peer.seat import Seat


class Adaptive(Protocol):
    def __init__(self, seat: Seat, *, reach: Annotated[float, Interval(ge=0, le=1)] = 0.5) -> None:
        """`reach` runs from 0, the quietest, to 1, which misses the least."""
        super().__init__(seat)
        self._model: Model[int] = Model()
        self._memory = Memory()
        self._catalogue = seat.catalogue
        ties = Lists if any(seat.user in circle for circle in seat.circles) else Friends
        # With no cycle, a run's peers are freed as it ends, and not after the collector has scanned them all.
        self._ties = ties(proxy(self), self._model, self._memory, 4 ** (2 * reach - 1))

    def on_messages(self, messages: Sequence[Message]) -> None:
        messages = self._ties.read(messages)
        by_item: dict[int, list[Message]] = {}
        for message in messages:
            if message.kind in BRINGS_ITEM and 0 <= message.item < self._catalogue.items:
                by_item.setdefault(message.item, []).append(message)
        memory, new = self._memory, []
        for item in sorted(by_item):
            if item in memory.unread:
                memory.hold(item, by_item[item])
            elif item in memory.verdicts:
                self._ties.repeated(item, by_item[item], memory.verdicts[item])
            else:
                new.append(item)
        if len(new) > 1:
            new.sort(key=lambda item: -self._score(item, by_item[item]))
        for item in new:
            memory.remember(item, False)
            memory.hold(item, by_item[item])
            self.sample(item)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        tips = self._memory.unread.pop(item, None)
        if tips is not None:  # Else the user found the item while the verdict was pending.
            liked = self._memory.verdicts[item] = verdict > 0
            self._model.learn((), tags_of(self._catalogue, item), liked)
            self._ties.judged(item, tips, liked)

    def on_caught_up(self) -> None:
        self._ties.settle()

    def on_find(self, item: int, verdict: Verdict) -> None:
        if item in self._memory.unread:
            self.on_verdict(item, verdict)
        elif item not in self._memory.verdicts:
            self._memory.remember(item, verdict > 0)
            self._model.credit((), tags_of(self._catalogue, item), verdict > 0)
            if verdict > 0:
                self._ties.found(item)
                self._ties.settle()

    def _score(self, item: int, tips: list[Message]) -> float:
        return self._model.score({tip.sender for tip in tips}, tags_of(self._catalogue, item))
