"""Whom a peer listens to, and how closely: it narrows those who repeat, and drops those who miss."""

from heapq import nlargest
from math import exp
from operator import itemgetter

from tipoff_peer.draws import draw
from tipoff_peer.protocol import Kind
from tipoff_peer.protocols.adaptive.contacts import LEASE, Contact, Contacts
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import EVERYTHING, HOP, NOTHING

FOLLOWED = 32
"""The most sources besides the neighbours."""
_WIDEST, _NARROWEST = 115.0, 1.6
_REPEATS = 0.12
"""The share of repeats among its tips at which a peer's width comes to rest."""
_FAIR_RATE = 0.12
_STEEPNESS = 1.1
_STEP = 0.16
_STRANGER_WIDTH = 0.2
_NOVICE_MARGIN = 1.2
_NOVICE_ASKS = 1.5
_WASTE_WORTH_A_MESSAGE = 2.6
_ASKED_BELOW = 2 * HOP
_NEIGHBOUR_PROMISE = 2.0
_REVIEW_EVERY = 16
_LEAST_EXPECTED = 0.08


class Sources:
    """The peer's *width*, in hops, is shared out by rank: the k-th best source gets the limit width / k."""

    def __init__(self, contacts: Contacts, model: Model[int], stream: int, eagerness: float) -> None:
        self._contacts, self._model, self._stream = contacts, model, stream
        self._repeats = _REPEATS * eagerness
        self._width = self._reviewed_width = _WIDEST
        self._since_review = 0
        self.likes = 0
        self.asks = 0

    def heard(self, tips: list[tuple[Contact, int]], fresh: bool) -> None:
        """One item has come unasked from these sources, each with its heat."""
        welcome = 0
        for source, heat in tips:
            if heat <= source.wanted + HOP:
                welcome += 1
            else:  # The width is narrow enough already. The source just has not heard yet.
                source.waste += 1 - fresh / len(tips)
        if welcome:
            width = self._width * exp(_STEP * (self._repeats * welcome - (welcome - fresh)))
            self._width = min(_WIDEST, max(_NARROWEST, width))
        self._since_review += 1
        if self._since_review >= _REVIEW_EVERY or not 0.82 < self._width / self._reviewed_width < 1.22:
            self._review()

    def answer(self, source: Contact) -> None:
        """Write to a source that has just sent tips, if that is worth a message."""
        if source.given == NOTHING:
            return
        if self._misses(source):
            self._drop(source)
        elif source.waste >= _WASTE_WORTH_A_MESSAGE or source.unacknowledged >= LEASE // 2:
            self._contacts.write(source, Kind.FOLLOW)

    def most_promising(self, count: int) -> list[Contact]:
        """Whom to ask for what the user has missed: like-minded peers who do not send much unasked."""
        promises = []
        for contact in self._contacts.by_user.values():
            if contact.given < _ASKED_BELOW and contact.asked_at != self.likes:
                promise = self._model.chance(contact.user) * (_NEIGHBOUR_PROMISE if contact.neighbour else 1)
                if contact.asked_at is not None:
                    since = self.likes - contact.asked_at
                    promise *= since / (since + 6) * (0.3 if contact.silent else 1)
                promises.append((promise, contact))
        return [contact for _, contact in nlargest(count, promises, key=itemgetter(0))]

    def ask(self, contact: Contact, card: tuple[int, ...], follow: bool) -> None:
        self.asks += 1
        contact.asked_at = contact.heard_at = self.likes
        if follow or contact.given != NOTHING:
            contact.wanted = 0
            self._review()
        contact.silent = True
        self._contacts.write(contact, Kind.FOLLOW, body=card)

    def _misses(self, source: Contact) -> bool:
        """Whether the source falls well short of what the user, or the source itself, gets from others.

        Where tastes have no structure all sources are alike, and few are dropped however seldom they hit.
        """
        liked, tried = self._model.record(source.user)
        expected = tried * max(self._model.usual, source.rate - 0.1, _LEAST_EXPECTED)
        return liked < 0.55 * expected and (expected - liked) ** 2 > 2 * expected

    def _drop(self, source: Contact) -> None:
        source.wanted = NOTHING
        self._contacts.write(source, Kind.UNFOLLOW)

    def _review(self) -> None:
        self._reviewed_width, self._since_review = self._width, 0
        ranked = [contact for contact in self._contacts.by_user.values() if contact.wanted != NOTHING]
        ranked.sort(key=self._worth, reverse=True)
        # Until catching up has begun to make good what the limits cost, they are kept loose.
        margin = _NOVICE_MARGIN * _NOVICE_ASKS / (_NOVICE_ASKS + self.asks)
        width = self._width * min(1, self._model.usual / _FAIR_RATE) ** 2
        for rank, source in enumerate(ranked, 1):
            if rank == 1 or self._width == _WIDEST:
                source.wanted = EVERYTHING
            else:
                share = width / rank**_STEEPNESS * (1 if source.neighbour else _STRANGER_WIDTH)
                source.wanted = int(HOP * (share + margin))
        for source in [source for source in ranked if not source.neighbour][FOLLOWED:]:
            self._drop(source)

    def _worth(self, source: Contact) -> float:
        """A source that has died sinks as the user goes on liking what others send."""
        if not source.luck:
            source.luck = draw(self._stream, source.user) % 10007 * 1e-9
        return self._model.chance(source.user) / (1 + (self.likes - source.heard_at) / 64) + source.luck
