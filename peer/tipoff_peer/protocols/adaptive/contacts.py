"""The peers that one peer knows of, and the state of the link with each."""

from dataclasses import dataclass

from tipoff_peer.draws import draw
from tipoff_peer.protocol import NO_ITEM, Kind, Message, Protocol
from tipoff_peer.protocols.adaptive.memory import Seen
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import (
    ABOUT,
    EVERYTHING,
    LIMIT,
    NOTHING,
    SERIAL,
    pack_about,
    unpack_about,
)
from tipoff_peer.protocols.adaptive.opinions import Opinions

STRANGERS = 64
"""The most contacts kept besides the neighbours."""
LEASE = 128
"""The tips that a follower gets without a word in return. Then it is taken for dead, until it writes."""
_NO_LIFT, _FULL_LIFT = 0.05, 0.13
_HEARSAY = 0.2
"""How far one message moves a peer's `lift` toward the sender's."""


@dataclass(slots=True)
class Contact:
    user: int
    neighbour: bool
    serial: int = -1
    rate: float = 0.0
    """The share of its own tips that it likes."""
    crowd: int = 0
    """Its degree, or less if it gets few repeats, as a hub among leaves does."""

    # As a follower.
    may_tip: bool = False
    limit: int = NOTHING
    """The limit that it gave."""
    unanswered: int = 0
    seen: Seen | None = None
    opinions: Opinions | None = None

    # As a source.
    given: int = NOTHING
    """The limit that it was last sent."""
    wanted: int = NOTHING
    """The limit that the next message to it will carry."""
    stated: tuple[int, ...] = ()
    """The opinions that it was last sent."""
    waste: float = 0.0
    """The repeats that it has sent for not knowing `wanted`."""
    unacknowledged: int = 0
    heard_at: int = 0
    asked_at: int | None = None
    """Both in likes: a peer's clock is the number of items that its user has liked."""
    silent: bool = False
    """Nothing has come since it was last asked."""


class Contacts:
    def __init__(self, peer: Protocol, model: Model[int]) -> None:
        self._peer, self._model = peer, model
        self._myself, self._users = peer.seat.user, peer.seat.catalogue.users
        self._serial = 0
        self._crowd = 0
        self.lift = 0.0
        """How much more often repeats are liked than other tips. One peer sees too few, so all pool this."""
        self._items = self._likes = self._repeats = 0
        self._degree = len(peer.seat.neighbours)
        self.opinions: tuple[int, ...] = ()
        # Ties in rank go by this order. Were it the same for all, the first would do all the telling.
        stream = peer.seat.stream("rank")
        self.by_user = {
            user: Contact(user, True, may_tip=True, limit=EVERYTHING, given=EVERYTHING, wanted=EVERYTHING)
            for user in sorted(peer.seat.neighbours, key=lambda user: draw(stream, user))
        }

    @property
    def doubt(self) -> float:
        """From 0 to 1: how little the `lift` shows that the items which come again are the popular ones."""
        return min(1, max(0, (_FULL_LIFT - self.lift) / (_FULL_LIFT - _NO_LIFT)))

    def meet(self, user: int) -> Contact:
        return self.by_user.get(user) or self.by_user.setdefault(user, Contact(user, False))

    def hear_of(self, user: int) -> bool:
        """Meet a user whom another peer names, unless that is nobody else."""
        if user not in self.by_user:
            if user == self._myself or not 0 <= user < self._users:
                return False
            self.by_user[user] = Contact(user, False)
        return True

    def read(self, message: Message) -> Contact:
        """Take in the note, and any opinions."""
        contact, data = self.meet(message.sender), message.data
        contact.unanswered, contact.silent = 0, False
        if not contact.may_tip:
            contact.may_tip = message.kind == Kind.FOLLOW
        if data[SERIAL] > contact.serial:
            contact.serial = data[SERIAL]
            contact.limit = data[LIMIT] if contact.may_tip else NOTHING
            contact.crowd, lift, contact.rate, opinions = unpack_about(data[ABOUT])
            self.lift += _HEARSAY * (lift - self.lift)
            if opinions:
                contact.opinions = Opinions(data[-opinions:])
        return contact

    def count(self, copies: int, fresh: bool, liked: bool) -> None:
        """One item has come in this many copies."""
        self._items += fresh
        self._likes += fresh and liked
        for _ in range(copies - fresh):
            self._repeats += 1
            surprise = liked - self._likes / max(1, self._items)
            self.lift += (surprise - self.lift) / min(16, 3 + self._repeats)
        crowded = 2 * self._repeats / (self._items + 4)
        self._crowd = round(self._degree * crowded) if crowded < 1 else self._degree

    def write(
        self, contact: Contact, kind: Kind, item: int = NO_ITEM, heat: int = 0, body: tuple[int, ...] = ()
    ) -> None:
        """Every message carries the sender's current limit, so most changes cost no message of their own."""
        self._serial += 1
        contact.given, contact.waste, contact.unacknowledged = contact.wanted, 0.0, 0
        news: tuple[int, ...] = ()
        if contact.stated != self.opinions and (contact.given != NOTHING or kind == Kind.FOLLOW):
            news = contact.stated = self.opinions
        about = pack_about(self._crowd, self.lift, self._model.proven, len(news))
        self._peer.send(contact.user, kind, item, (self._serial, contact.given, about, heat, *body, *news))

    def likeliest(self, contacts: list[Contact]) -> list[Contact]:
        """These contacts, starting with the one whose tips the user is likeliest to like."""
        return ranked(contacts, self._model.chances([contact.user for contact in contacts]))

    def prune(self) -> None:
        """Make room among the strangers: sources stay, then followers, then the most promising."""
        if len(self.by_user) > self._degree + STRANGERS:
            strangers = self.likeliest(
                [contact for contact in self.by_user.values() if not contact.neighbour]
            )
            strangers.sort(key=lambda c: (c.given == NOTHING, c.limit == NOTHING or c.unanswered >= LEASE))
            for contact in strangers[STRANGERS * 3 // 4 :]:
                del self.by_user[contact.user]


def ranked(contacts: list[Contact], scores: list[float]) -> list[Contact]:
    """The highest score first."""
    return [contacts[place] for place in sorted(range(len(scores)), key=scores.__getitem__, reverse=True)]
