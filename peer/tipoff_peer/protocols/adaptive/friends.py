"""A peer in a graph: it joins listening (`Sources`) to telling (`Shelf`), within a `Budget`."""

from collections.abc import Sequence
from dataclasses import replace

from tipoff_peer.protocol import Kind, Message, Protocol
from tipoff_peer.protocols.adaptive import notes, opinions
from tipoff_peer.protocols.adaptive.budget import Budget
from tipoff_peer.protocols.adaptive.contacts import Contact, Contacts
from tipoff_peer.protocols.adaptive.memory import Memory
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import ABOUT, BODY, HEAT, HOP, HOTTEST, SERIAL, TRAIL, Card
from tipoff_peer.protocols.adaptive.shelf import Shelf
from tipoff_peer.protocols.adaptive.sources import Sources

_ASK_EVERY_TICKS = 3
"""Time for an answer to come, so that the next card covers it."""
_AFTER_TRAIL = BODY + TRAIL
_TIP = Kind.TIP


class Friends:
    def __init__(self, peer: Protocol, model: Model[int], memory: Memory, eagerness: float) -> None:
        self._peer, self._model, self._memory = peer, model, memory
        self._contacts = Contacts(peer, model)
        self._shelf = Shelf(peer, self._contacts)
        self._budget = Budget(model, self._contacts, eagerness)
        self._sources = Sources(self._contacts, model, self._shelf, self._budget, eagerness)
        self._cards: dict[int, Card] = {}
        self._tellers: dict[int, Contact] = {}
        """Who has sent a card, and who has sent tips, since the last `settle`."""
        self._next_ask = 0
        self._verdicts = 0
        self._next_opinions = 12

    def read(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Returns the messages in a fixed order, each with a note and a body and no more."""
        noted = [
            message
            if len(data := message.data) >= BODY and len(data) >= BODY + (data[ABOUT] & 0xFF)
            else replace(message, data=notes.BARE)
            for message in messages
        ]
        if len(noted) > 1:
            noted.sort(key=lambda message: (message.sender, message.data[SERIAL]))
        for place, message in enumerate(noted):
            contact = self._contacts.read(message)
            contact.heard_at = self._sources.likes
            kind, data = message.kind, message.data
            if stated := data[ABOUT] & 0xFF:
                data = data[:-stated]
                noted[place] = Message(message.sender, kind, message.item, data, message.skip)
            self._budget.heard(contact, kind == _TIP)
            if kind == _TIP:
                contact.unacknowledged += 1
                self._tellers[contact.user] = contact
                if data[HEAT] < 0 and len(data) > _AFTER_TRAIL:
                    self._meet(data[_AFTER_TRAIL:])
            elif kind == Kind.INTRODUCE:
                self._meet(data[BODY:])
                self._budget.disappointed(contact)
            elif kind in (Kind.FOLLOW, Kind.UNFOLLOW) and len(data) > BODY:
                self._cards[contact.user] = Card.unpack(data[BODY:])
                if kind == Kind.UNFOLLOW:
                    self._budget.dropped_by(contact)
        return noted

    def found(self, item: int) -> None:
        self._budget.found()
        self._announce(item, 0, [], [], old=False)

    def judged(self, item: int, tips: list[Message], liked: bool) -> None:
        likers = self._learn(tips, liked, fresh=True)
        self._budget.judged(liked)
        self._verdicts += 1
        if self._verdicts >= self._next_opinions and (catalogue := self._peer.seat.catalogue).tags:
            self._next_opinions += min(self._verdicts // 2, 100)
            tags = (opinions.tags_of(catalogue, latest) for latest in self._shelf.latest)
            self._contacts.opinions = opinions.state(self._model, tags)
        if liked:
            hottest, old = 0, True
            marks: list[int] = []
            for tip in tips:
                heat = tip.data[HEAT]
                if heat >= 0:
                    old = False
                    marks += notes.unpack_marks(tip.data[_AFTER_TRAIL:])
                hottest = max(hottest, heat, ~heat)
            if old:
                self._budget.caught_up()
            heat = min(hottest + HOP * len(tips), HOTTEST)
            self._announce(item, heat, likers, list(dict.fromkeys(marks)), old)

    def repeated(self, item: int, tips: list[Message], liked: bool) -> None:
        self._learn(tips, liked, fresh=False)

    def settle(self) -> None:
        """Answer those who wrote, and ask somebody if the budget allows."""
        for user, card in self._cards.items():
            verdicts = list(map(self._memory.verdicts.get, card.likes))
            self._model.assume(user, verdicts.count(True), len(verdicts) - verdicts.count(None))
            self._shelf.answer(self._contacts.meet(user), card, self._budget.hopeful)
        for contact in self._tellers.values():
            self._sources.answer(contact)
        self._cards.clear()
        self._tellers.clear()
        if self._budget.asks >= 1 and self._peer.tick >= self._next_ask:
            self._ask()
        self._contacts.prune()

    def _learn(self, tips: list[Message], liked: bool, fresh: bool) -> list[int]:
        """Credit the senders and those on their trails, and return them, the senders first."""
        contacts = self._contacts
        likers = [tip.sender for tip in tips]
        unasked: list[tuple[Contact, int]] = []
        # A sender may have been pruned while the verdict was pending.
        for tip in tips:
            data, sender = tip.data, contacts.meet(tip.sender)
            if data[HEAT] >= 0:
                unasked.append((sender, data[HEAT]))
            for user in data[BODY:_AFTER_TRAIL]:
                if contacts.hear_of(user):
                    likers.append(user)
            if not liked:
                self._budget.disappointed(sender)
        likers = list(dict.fromkeys(likers))
        self._model.credit(likers, (), liked)
        self._sources.heard(unasked, fresh)
        contacts.count(len(tips), fresh, liked)
        return likers

    def _announce(self, item: int, heat: int, likers: list[int], marks: list[int], old: bool) -> None:
        self._sources.likes += 1
        self._shelf.announce(item, heat, likers, marks, old, self._budget.audience)

    def _meet(self, introductions: Sequence[int]) -> None:
        for lead in notes.leads_in(introductions):
            if self._contacts.hear_of(lead.user):
                self._model.assume(*lead)

    def _ask(self) -> None:
        self._next_ask = self._peer.tick + _ASK_EVERY_TICKS
        card = Card(self._shelf.latest, self._memory.summary()).pack()
        # Two at once, since one who has died or has nothing to offer gives no occasion to ask again.
        for contact in self._sources.most_promising(min(2, int(self._budget.asks))):
            self._sources.ask(contact, card)
