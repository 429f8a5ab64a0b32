"""The peers that one peer knows of, and the state of the link with each."""

from dataclasses import dataclass

from tipoff_peer.protocol import NO_ITEM, Kind, Protocol
from tipoff_peer.protocols.adaptive.memory import Seen
from tipoff_peer.protocols.adaptive.model import Model
from tipoff_peer.protocols.adaptive.notes import EVERYTHING, NOTHING, Note

STRANGERS = 96
"""The most contacts kept besides the neighbours."""
LEASE = 128
"""The tips that a follower gets without a word in return. Then it is taken for dead, until it writes."""


@dataclass(slots=True)
class Contact:
    user: int
    neighbour: bool
    serial: int = -1
    luck: float = 0.0

    # As a follower.
    may_tip: bool = False
    limit: int = NOTHING
    """The limit that it gave."""
    unanswered: int = 0
    seen: Seen | None = None
    tags: dict[int, int] | None = None

    # As a source.
    given: int = NOTHING
    """The limit that it was last sent."""
    wanted: int = NOTHING
    """The limit that the next message to it will carry."""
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
        self._serial = 0
        self.by_user = {
            user: Contact(user, True, may_tip=True, limit=EVERYTHING, given=EVERYTHING, wanted=EVERYTHING)
            for user in peer.seat.neighbours
        }
        self._room = len(self.by_user) + STRANGERS

    def meet(self, user: int) -> Contact:
        return self.by_user.get(user) or self.by_user.setdefault(user, Contact(user, False))

    def read(self, user: int, kind: Kind, note: Note) -> Contact:
        contact = self.meet(user)
        contact.may_tip |= kind == Kind.FOLLOW
        contact.unanswered, contact.silent = 0, False
        if note.serial > contact.serial:
            contact.serial = note.serial
            contact.limit = note.limit if contact.may_tip else NOTHING
        return contact

    def write(
        self, contact: Contact, kind: Kind, item: int = NO_ITEM, heat: int = 0, rest: tuple[int, ...] = ()
    ) -> None:
        """Every message carries the sender's current limit, so most changes cost no message of their own."""
        self._serial += 1
        contact.given, contact.waste, contact.unacknowledged = contact.wanted, 0.0, 0
        percent_liked = int(100 * self._model.proven)
        self._peer.send(contact.user, kind, item, (self._serial, contact.given, percent_liked, heat, *rest))

    def prune(self) -> None:
        """Make room among the strangers: sources stay, then followers, then the most promising."""
        if len(self.by_user) > self._room:
            strangers = [contact for contact in self.by_user.values() if not contact.neighbour]
            strangers.sort(key=self._standing, reverse=True)
            for contact in strangers[STRANGERS * 3 // 4 :]:
                del self.by_user[contact.user]

    def _standing(self, contact: Contact) -> tuple[bool, bool, float]:
        following = contact.limit != NOTHING and contact.unanswered < LEASE
        return contact.given != NOTHING, following, self._model.chance(contact.user)
