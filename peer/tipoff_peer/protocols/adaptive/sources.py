"""Whom a peer listens to, and how closely: it narrows those who repeat, and drops those who miss."""

from itertools import islice
from math import exp

from tipoff_peer.protocol import Kind
from tipoff_peer.protocols.adaptive.budget import Budget
from tipoff_peer.protocols.adaptive.contacts import LEASE, Contact, Contacts, ranked
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import EVERYTHING, HOP, NOTHING, Card
from tipoff_peer.protocols.adaptive.shelf import Shelf

FOLLOWED = 24
"""The most sources besides the neighbours."""
_WIDEST, _NARROWEST = 260.0, 1.5
_REPEATS = 0.13
"""The share of repeats among its tips at which a peer's width comes to rest."""
_STEP = 0.15
"""How far one repeat narrows the width, as a logarithm."""
_STRANGER_WIDTH = 0.1
_FAIR_RATE = 0.15
_COPIES = 5.0
"""With no lift, a peer leaves enough neighbours unlimited to bring this many copies of a widespread item."""
_NOVICE_MARGIN, _NOVICE_ASKS = 12.0, 0.25
_WASTE_WORTH_A_MESSAGE = 1.7
_ASKED_BELOW = 2.5 * HOP
_NEIGHBOUR_PROMISE = 2.5
"""A limited neighbour in a dense graph holds back items that are likely to please."""
_REVIEW_EVERY = 24
_PATIENCE = 64
"""The likes after which a silent source counts for half."""
_LEAST_EXPECTED = 0.08


class Sources:
    """The peer's *width*, in hops, is shared out by rank: the k-th best source gets the limit width / k."""

    def __init__(
        self, contacts: Contacts, model: Model[int], shelf: Shelf, budget: Budget, eagerness: float
    ) -> None:
        self._contacts, self._model, self._shelf, self._budget = contacts, model, shelf, budget
        self._repeats, self._hop = _REPEATS * eagerness, HOP * eagerness
        self._copies = _COPIES * eagerness
        self._width = self._reviewed_width = _WIDEST
        self._until_review = _REVIEW_EVERY
        self.likes = 0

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
            self._width = _WIDEST if width > _WIDEST else _NARROWEST if width < _NARROWEST else width
        self._until_review -= 1
        if self._until_review <= 0 or not 0.82 < self._width / self._reviewed_width < 1.22:
            self._review()

    def answer(self, source: Contact) -> None:
        """Write to a source that has just sent tips, if that is worth a message."""
        if source.given == NOTHING:
            return
        # Set against what the user, or the source itself, gets from others. Where tastes have no structure
        # all sources are alike, and few are dropped however seldom they hit.
        liked, tried = self._model.record(source.user)
        expected = tried * max(self._model.usual, source.rate - 0.1, _LEAST_EXPECTED)
        if liked < 0.55 * expected and (expected - liked) ** 2 > 2 * expected:
            self._budget.divided |= liked <= expected / 5
            self._drop(source)
        elif source.waste >= _WASTE_WORTH_A_MESSAGE or source.unacknowledged >= LEASE // 2:
            self._contacts.write(source, Kind.FOLLOW)

    def most_promising(self, count: int) -> list[Contact]:
        """Whom to ask for what the user has missed: like-minded peers who do not send much unasked."""
        likes = self.likes
        quiet = [c for c in self._contacts.by_user.values() if c.given < _ASKED_BELOW and c.asked_at != likes]
        promises = self._model.chances([contact.user for contact in quiet])
        for place, contact in enumerate(quiet):
            if contact.neighbour:
                promises[place] *= 1 + _NEIGHBOUR_PROMISE * self._budget.density
            if contact.asked_at is not None:
                since = likes - contact.asked_at
                promises[place] *= since / (since + 6) * (0.3 if contact.silent else 1)
        return ranked(quiet, promises)[:count]

    def ask(self, contact: Contact, card: tuple[int, ...]) -> None:
        self._budget.spend()
        contact.asked_at = contact.heard_at = self.likes
        if contact.given != NOTHING or self._budget.affords(contact):
            contact.wanted = 0
            self._review()
        contact.silent = True
        self._contacts.write(contact, Kind.FOLLOW, body=card)

    def _drop(self, source: Contact) -> None:
        """The card lets a hub that is dropped by many introduce them to each other."""
        source.wanted = NOTHING
        if source.given != NOTHING:  # Else it was about to be followed, and does not know.
            self._contacts.write(source, Kind.UNFOLLOW, body=Card(self._shelf.latest, ()).pack())

    def _review(self) -> None:
        self._reviewed_width = self._width
        # A review costs a hub as much as it has links, and its items come as much faster.
        self._until_review = max(_REVIEW_EVERY, len(self._contacts.by_user) // 4)
        sources = [contact for contact in self._contacts.by_user.values() if contact.wanted != NOTHING]
        chances = list(zip(sources, self._model.chances([source.user for source in sources]), strict=True))
        # A source that has died sinks as the user goes on liking what others send.
        sources = ranked(sources, [chance / (_PATIENCE + self.likes - s.heard_at) for s, chance in chances])
        # Repeats cost a user who likes little the same, and buy it less.
        width = self._hop * self._width * min(1, self._model.usual / _FAIR_RATE) ** 2
        # Until catching up has begun to make good what the limits cost, they are kept loose.
        margin = self._hop * _NOVICE_MARGIN * _NOVICE_ASKS / (_NOVICE_ASKS + self._budget.spent)
        unlimited = len(sources) if self._width == _WIDEST else 1
        for source in sources[:unlimited]:
            source.wanted = EVERYTHING
        for rank, source in enumerate(sources[unlimited:], unlimited + 1):
            source.wanted = int(width / rank * (source.neighbour or _STRANGER_WIDTH) + margin)
        # The best few sources do for hot items only if those are the popular ones. With no such lift, repeats
        # come from the sheer number of links, and each neighbour brings an item at just the usual rate.
        copies = self._copies * self._contacts.doubt
        neighbours = (source for source in sources if source.neighbour)
        for source in islice(neighbours, int(copies / self._model.usual)):
            source.wanted = EVERYTHING
        if not self._budget.dense:
            # In a graph that is nearly a tree, one link may be all that feeds a branch.
            for source, chance in chances:
                if source.neighbour and (chance > 0.6 or not self._budget.spent):
                    source.wanted = EVERYTHING
        if len(sources) > FOLLOWED:
            for source in [source for source in sources if not source.neighbour][FOLLOWED:]:
                self._drop(source)
