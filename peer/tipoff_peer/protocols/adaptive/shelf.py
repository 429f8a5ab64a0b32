"""What a peer has liked, and who gets it: followers at once, and others when they ask to catch up."""

from dataclasses import dataclass
from itertools import chain, islice
from math import sqrt

from tipoff_peer.protocol import Kind, Protocol
from tipoff_peer.protocols.adaptive.contacts import LEASE, Contact, Contacts
from tipoff_peer.protocols.adaptive.introductions import Introductions
from tipoff_peer.protocols.adaptive.memory import Fingerprint, Seen, fingerprint
from tipoff_peer.protocols.adaptive.notes import (
    CARD_LIKES,
    HOP,
    MARK,
    NOBODY,
    TRAIL,
    Card,
    pack_marks,
)
from tipoff_peer.protocols.adaptive.opinions import tags_of

SHELF = 512
"""The liked items kept for those who catch up."""
HOLDERS = 1024
"""An item is offered to nobody else once this many, beyond the peer's degree, are known to have it."""
_NO_TRAIL = (NOBODY,) * TRAIL
_BATCH = 32
_TIP, _PROBE = Kind.TIP, Kind.PROBE
_CLOSE_MATCH = 0.6
"""The share of a card's likes that another must have, to be worth an introduction of its own."""
_LEAST_SIMILARITY = 0.2
_SIMILARITY_FOR_FINDS = 0.5
"""The user's own finds have no heat and no second liker, and please others less than half as often."""
_UNANSWERED_PROBES = 4
_PROBING_HEAT = 3 * HOP


@dataclass(slots=True)
class _Liked:
    heat: int
    """0 for the user's own find."""
    trail: tuple[int, ...]
    holders: list[int]
    """Who is known to have it. Nobody is sent it twice."""


class Shelf:
    def __init__(self, peer: Protocol, contacts: Contacts) -> None:
        self._peer, self._contacts = peer, contacts
        self._catalogue = peer.seat.catalogue
        self._introductions = Introductions(peer.seat.neighbours)
        self._most_holders = len(peer.seat.neighbours) + HOLDERS
        self._liked: dict[int, _Liked] = {}
        self._fingerprints: dict[int, Fingerprint] = {}

    @property
    def latest(self) -> list[int]:
        return list(islice(reversed(self._liked), CARD_LIKES))

    def announce(
        self, item: int, heat: int, likers: list[int], marks: list[int], old: bool, audience: int
    ) -> None:
        """Tip off the followers who want it.

        `marks` are of those who are told already. An `old` item came on request, so others may have had it
        long ago. If fewer than `audience` hear of a young item, the likeliest strangers are probed with it.
        """
        holders, trail = likers, (*likers[:TRAIL], *_NO_TRAIL)[:TRAIL]
        self._liked[item] = _Liked(heat, trail, holders)
        places = self._fingerprints[item] = fingerprint(item)
        if len(self._liked) > SHELF:
            oldest = next(iter(self._liked))
            del self._liked[oldest], self._fingerprints[oldest]

        informed = {user & MARK for user in holders}
        informed.update(marks)
        contacts, tags = self._contacts.by_user.values(), tags_of(self._catalogue, item)
        recipients = [
            c
            for c in contacts
            if heat <= c.limit
            and c.user & MARK not in informed
            and c.unanswered < LEASE
            and (not c.opinions or c.opinions.margin(tags) >= 0)
            and (not old or not c.seen or c.seen.lacks([places]))
        ]
        if heat <= _PROBING_HEAT and len(recipients) < audience:
            strangers = [
                c
                for c in contacts
                if not c.may_tip and c.unanswered < _UNANSWERED_PROBES and c.user & MARK not in informed
            ]
            recipients += self._contacts.likeliest(strangers)[: audience - len(recipients)]

        if recipients:
            users = [contact.user for contact in recipients]
            holders += users
            body = trail + pack_marks([user & MARK for user in users] + marks)
            heat, write = heat + len(users) * 6 // 5, self._contacts.write
            for contact in recipients:
                contact.unanswered += 1
                write(contact, _TIP if contact.may_tip else _PROBE, item, heat, body)

    def answer(self, sender: Contact, card: Card, hopeful: bool) -> None:
        """Send what the card's holder has missed, if it asks for that, and name others of its taste."""
        likes = set(card.likes)
        leads = self._introductions.leads(sender.user, likes, self._peer.tick)
        self._introductions.keep(sender.user, card.likes)
        introductions = tuple(chain.from_iterable(leads))
        for item in self._missed(sender, likes, Seen(card.seen)) if card.seen and sender.may_tip else ():
            liked = self._liked[item]
            liked.holders.append(sender.user)
            self._contacts.write(sender, _TIP, item, ~liked.heat, liked.trail + introductions)
            introductions = ()
        if introductions and (hopeful or leads[0].liked >= _CLOSE_MATCH * (len(likes) + 1)):
            self._contacts.write(sender, Kind.INTRODUCE, body=introductions)

    def _missed(self, asker: Contact, likes: set[int], seen: Seen) -> list[int]:
        """The more likes two users share, the more items. With no evidence either way, a few as a trial."""
        asker.seen = seen
        liked, unseen = self._liked, seen.lacks(reversed(self._fingerprints.values()))
        shared = len(liked.keys() & likes)
        # The cosine, over the items that the asker has judged.
        similarity = (shared + 0.5) / sqrt((len(liked) - len(unseen) + 2) * (len(likes) + 2))
        if similarity < _LEAST_SIMILARITY:
            return []
        if similarity < _SIMILARITY_FOR_FINDS:
            unseen = [item for item in unseen if liked[item].heat]
        if opinions := asker.opinions:
            margins = {item: opinions.margin(tags_of(self._catalogue, item)) for item in unseen}
            unseen = sorted((item for item in unseen if margins[item] >= 0), key=lambda item: -margins[item])
        missed = (
            item
            for item in unseen
            if len(holders := liked[item].holders) < self._most_holders and asker.user not in holders
        )
        return list(islice(missed, min(_BATCH, 4 + 5 * shared)))
