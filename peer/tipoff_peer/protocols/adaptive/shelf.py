"""What a peer has liked, and who gets it: followers at once, and others when they ask to catch up."""

from dataclasses import dataclass
from itertools import chain, islice
from math import sqrt
from typing import NamedTuple

from tipoff_peer.protocol import Kind, Protocol
from tipoff_peer.protocols.adaptive.contacts import LEASE, Contact, Contacts
from tipoff_peer.protocols.adaptive.memory import Seen, fingerprint
from tipoff_peer.protocols.adaptive.notes import HOP, MARK, NOBODY, NOTHING, TRAIL, Card, Lead, pack_marks

SHELF = 512
"""The liked items kept for those who catch up."""
CARDS = 48
"""The cards kept to make introductions from."""
CARD_LIKES = 128
_MARKS = 32
_NO_TRAIL = (NOBODY,) * TRAIL
_BATCH = 32
_CLOSE_MATCH = 0.6
"""The share of a card's likes that another must have, to be worth an introduction of its own."""
_LEADS = 4
_LEAST_SIMILARITY = 0.09
_UNANSWERED_PROBES = 4
_PROBING_HEAT = 3 * HOP


class Heard(NamedTuple):
    """How a liked item reached the user."""

    heat: int
    likers: list[int]
    marks: list[int]
    """Of those who are known to have been told."""
    old: bool
    """It came on request, so others may have had it long ago."""


@dataclass(slots=True)
class _Liked:
    places: tuple[int, int]
    heat: int
    trail: tuple[int, ...]
    holders: list[int]
    """Who is known to have it. Nobody is sent it twice."""


class Shelf:
    def __init__(self, peer: Protocol, contacts: Contacts) -> None:
        self._peer, self._contacts = peer, contacts
        self._tags = peer.seat.catalogue.tags
        self._liked: dict[int, _Liked] = {}
        self._cards: dict[int, tuple[int, ...]] = {}

    @property
    def latest(self) -> list[int]:
        return list(islice(reversed(self._liked), CARD_LIKES))

    def announce(self, item: int, heard: Heard, audience: int) -> int:
        """Tip off the followers who want it, and return how many were spared by their limits or opinions.

        If fewer than `audience` hear of a young item, the likeliest strangers are probed with it too.
        """
        heat, holders, marks, old = heard
        trail = (*holders[:TRAIL], *_NO_TRAIL)[:TRAIL]
        liked = self._liked[item] = _Liked(fingerprint(item), heat, trail, holders)
        if len(self._liked) > SHELF:
            del self._liked[next(iter(self._liked))]

        tags, informed = set(self._tags.get(item, ())), {user & MARK for user in holders}.union(marks)
        contacts = self._contacts.by_user.values()
        followers = [c for c in contacts if c.limit != NOTHING and c.user & MARK not in informed]
        within = [
            c for c in followers if heat <= c.limit and (not c.opinions or c.opinions.margin(tags) >= 0)
        ]
        told = [
            contact
            for contact in within
            if contact.unanswered < LEASE and not (old and contact.seen and liked.places in contact.seen)
        ]
        probed = []
        if heat <= _PROBING_HEAT and len(told) < audience:
            strangers = [c for c in contacts if not c.may_tip and c.unanswered < _UNANSWERED_PROBES]
            probed = [c for c in strangers if c.user & MARK not in informed]
            probed = self._contacts.likeliest(probed)[: audience - len(told)]

        users = [contact.user for contact in told + probed]
        holders += users
        body = (*trail, *pack_marks([*(user & MARK for user in users), *marks][:_MARKS]))
        for kind, recipients in ((Kind.TIP, told), (Kind.PROBE, probed)):
            for contact in recipients:
                contact.unanswered += 1
                self._contacts.write(contact, kind, item, heat + len(users) * 6 // 5, body)
        return len(followers) - len(within)

    def answer(self, sender: Contact, card: Card, hopeful: bool) -> None:
        """Send what the card's holder has missed, if it asks for that, and name others of its taste."""
        likes = set(card.likes)
        self._cards.pop(sender.user, None)
        leads = self._leads(sender.user, likes)
        introductions = tuple(chain.from_iterable(leads))
        for item in self._missed(sender, likes, Seen(card.seen)) if card.seen else ():
            liked = self._liked[item]
            liked.holders.append(sender.user)
            self._contacts.write(sender, Kind.TIP, item, ~liked.heat, liked.trail + introductions)
            introductions = ()
        if introductions and (hopeful or leads[0].liked >= _CLOSE_MATCH * (len(likes) + 1)):
            self._contacts.write(sender, Kind.INTRODUCE, body=introductions)
        self._cards[sender.user] = tuple(card.likes)
        if len(self._cards) > CARDS:
            del self._cards[next(iter(self._cards))]

    def _missed(self, asker: Contact, likes: set[int], seen: Seen) -> list[int]:
        """The more likes two users share, the more items. With no evidence either way, a few as a trial."""
        asker.seen = seen
        unseen = [item for item, liked in reversed(self._liked.items()) if liked.places not in seen]
        shared = len(likes & self._liked.keys())
        # The cosine, over the items that the asker has judged.
        if (shared + 0.5) / sqrt((len(self._liked) - len(unseen) + 2) * (len(likes) + 2)) < _LEAST_SIMILARITY:
            return []
        missed = [item for item in unseen if asker.user not in self._liked[item].holders]
        if opinions := asker.opinions:
            margins = {item: opinions.margin(self._tags.get(item, ())) for item in missed}
            missed = sorted((item for item in missed if margins[item] >= 0), key=lambda item: -margins[item])
        return missed[: min(_BATCH, 4 + 5 * shared)]

    def _leads(self, asker: int, likes: set[int]) -> list[Lead]:
        """The holders of the cards most like the asker's, or failing that, any neighbour."""
        matches = []
        for user, card in self._cards.items():
            if shared := len(likes.intersection(card)):
                matches.append((shared / sqrt(len(card) + 2), Lead(user, shared, (shared + len(likes)) // 2)))
        if matches:
            return [lead for _, lead in sorted(matches, reverse=True)[:_LEADS]]
        others = [user for user in self._peer.seat.neighbours if user != asker]
        return [Lead(others[(self._peer.tick + asker) % len(others)], 0, 0)] if others else []
