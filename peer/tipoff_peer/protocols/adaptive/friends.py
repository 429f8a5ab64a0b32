"""A peer in a graph. It joins listening (`Sources`) to telling (`Shelf`), and pays for asking out of savings."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from tipoff_peer.protocol import Kind, Message, Protocol
from tipoff_peer.protocols.adaptive.contacts import Contact, Contacts
from tipoff_peer.protocols.adaptive.memory import Memory
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import HOP, NOBODY, NOTE, TRAIL, Card, Note, leads_in
from tipoff_peer.protocols.adaptive.shelf import Shelf
from tipoff_peer.protocols.adaptive.sources import Sources

# What earns a request to catch up. Where nothing is saved and nobody does well, little is earned.
_PER_LIKE = 0.45
_PER_TIP_SPARED = 0.014
_PER_ENVY = 0.5
_PER_HOPEFUL_FIND = 6.0
_MOST_SAVED = 8.0
_HOPEFUL = 0.25
"""A like rate above which somebody must have found peers of its own taste."""
_ASK_EVERY_TICKS = 3
_FOLLOW_AFTER_SPARED = 12
_AUDIENCE = 10
_AUDIENCE_ASKS = 3.4
_NO_TRAIL = (NOBODY,) * TRAIL


class Friends:
    def __init__(self, peer: Protocol, model: Model[int], memory: Memory, eagerness: float) -> None:
        self._peer, self._model, self._memory, self._eagerness = peer, model, memory, eagerness
        self._contacts = Contacts(peer, model)
        self._sources = Sources(self._contacts, model, peer.seat.stream("rank"), eagerness)
        self._shelf = Shelf(peer, self._contacts, model)
        self._askers: dict[int, Card] = {}
        self._tellers: dict[int, float] = {}
        """Who has sent tips since the last `settle`, each with its own like rate."""
        self._budget = 0.0
        self._spared = 0
        self._best_rate = 0.0
        self._next_ask = 0

    def read(self, messages: Sequence[Message]) -> Sequence[Message]:
        messages = sorted(
            (message if message.data else replace(message, data=Note()) for message in messages),
            key=lambda message: (message.sender, message.data[0]),
        )
        for message in messages:
            kind, data = message.kind, message.data
            note = Note._make(data[:NOTE])
            contact = self._contacts.read(message.sender, kind, note)
            contact.heard_at = self._sources.likes
            rate = note.percent_liked / 100
            self._best_rate = max(self._best_rate, rate)
            if kind == Kind.TIP:
                contact.unacknowledged += 1
                self._tellers[contact.user] = rate
                if len(data) > NOTE + TRAIL:
                    self._meet(data[NOTE + TRAIL :])
            elif kind == Kind.INTRODUCE:
                self._meet(data[NOTE:])
                self._envy(rate)
            elif kind == Kind.FOLLOW and len(data) > NOTE:
                self._askers[contact.user] = Card.unpack(data[NOTE:])
        return messages

    def found(self, item: int) -> None:
        self._earn(_PER_HOPEFUL_FIND * (max(self._best_rate, self._model.proven) - _HOPEFUL))
        self._announce(item, 0, [], old=False)

    def judged(self, item: int, tips: list[Message], liked: bool) -> None:
        likers = self._learn(tips, liked, fresh=True)
        if liked:
            # A user who likes most of what it gets has little left to gain.
            self._earn(_PER_LIKE * (1 - self._model.usual) ** 2)
            heats = [tip.data[NOTE - 1] for tip in tips]
            heat = max(max(heats), ~min(heats)) + HOP * len(tips)
            self._announce(item, heat, likers, old=max(heats) < 0)

    def repeated(self, item: int, tips: list[Message], liked: bool) -> None:
        self._shelf.note_holders(item, self._learn(tips, liked, fresh=False))

    def settle(self) -> None:
        """Answer those who wrote, and ask somebody if the budget allows."""
        contacts, sources, model = self._contacts, self._sources, self._model
        for user, card in self._askers.items():
            known = [liked for liked in map(self._memory.verdicts.get, card.likes) if liked is not None]
            model.assume(user, sum(known), len(known))
            self._shelf.catch_up(contacts.meet(user), card, self._best_rate > _HOPEFUL)
        for user, rate in self._tellers.items():
            sources.answer(contacts.meet(user), rate)
        self._askers.clear()
        self._tellers.clear()
        if self._budget >= 1 and self._peer.tick >= self._next_ask:
            self._ask()
        contacts.prune()

    def _learn(self, tips: list[Message], liked: bool, fresh: bool) -> list[int]:
        """Credit the senders and those on their trails, and return them, the senders first."""
        meet = self._contacts.meet
        likers = dict.fromkeys(tip.sender for tip in tips)
        unasked: list[tuple[Contact, int]] = []
        for tip in tips:
            data = tip.data
            if data[NOTE - 1] >= 0:
                unasked.append((meet(tip.sender), data[NOTE - 1]))
            for user in data[NOTE : NOTE + TRAIL]:
                if user != NOBODY and user != self._peer.seat.user:
                    likers[meet(user).user] = None
            if not liked:
                self._envy(data[2] / 100)
        self._model.credit(likers, (), liked)
        self._sources.heard(unasked, fresh)
        return list(likers)

    def _announce(self, item: int, heat: int, likers: list[int], old: bool) -> None:
        self._sources.likes += 1
        audience = ceil(_AUDIENCE * _AUDIENCE_ASKS / (_AUDIENCE_ASKS + self._sources.asks))
        trail = (*likers[:TRAIL], *_NO_TRAIL)[:TRAIL]
        spared = self._shelf.announce(item, heat, trail, likers, old, audience)
        self._spared += spared
        self._earn(_PER_TIP_SPARED * spared)

    def _meet(self, introductions: Sequence[int]) -> None:
        for lead in leads_in(introductions):
            self._contacts.meet(lead.user)
            self._model.assume(*lead)

    def _envy(self, rate: float) -> None:
        """A useless message from a peer that is far better served shows that a search would pay."""
        self._earn(_PER_ENVY * (rate - self._model.usual - 0.1))

    def _earn(self, asks: float) -> None:
        if asks > 0:
            self._budget = min(_MOST_SAVED, self._budget + asks * self._eagerness)

    def _ask(self) -> None:
        self._next_ask = self._peer.tick + _ASK_EVERY_TICKS
        card = Card(self._shelf.latest, (), self._memory.summary()).pack()
        for _ in range(min(2, int(self._budget))):
            if contact := self._sources.most_promising():
                self._budget -= 1
                # A new source brings repeats as well. They must be paid for, in likes or by savings.
                follow = self._spared >= _FOLLOW_AFTER_SPARED or self._model.chance(contact.user) >= 0.5
                self._sources.ask(contact, card, follow)
