"""Testing the waters: a few members of a list try an item before all of them are told."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from struct import pack
from zlib import crc32

from tipoff_peer.draws import draw
from tipoff_peer.protocol import Kind, Message, Protocol
from tipoff_peer.protocols.adaptive.memory import Memory
from tipoff_peer.protocols.adaptive.model import Model

OPEN_ITEMS = 1024
"""A liked item is dropped once there are this many newer ones, whether or not its testers have answered."""
_TESTERS = 3


@dataclass(slots=True)
class _Offer:
    """What is known of one liked item."""

    told: set[int] = field(default_factory=set)
    """The members who have it."""
    testing: set[int] = field(default_factory=set)
    """The lists from whose testers an answer is awaited."""
    approved: set[int] = field(default_factory=set)
    """The lists for which this user has answered as a tester."""


class Lists:
    """The one number in every message names a list."""

    def __init__(self, peer: Protocol, model: Model[int], memory: Memory, eagerness: float) -> None:
        self._peer, self._model = peer, model
        self._testers = _TESTERS * eagerness**0.5
        self._lists = {_name(members): members for members in peer.seat.circles}
        self._mail: Model[int] = Model()
        """How the user likes what each list has approved."""
        self._offers: dict[int, _Offer] = {}

    def read(self, messages: Sequence[Message]) -> Sequence[Message]:
        """Returns the messages in a fixed order, each naming one of the user's lists or nothing."""
        messages = [
            message
            if len(message.data) == 1 and message.data[0] in self._lists
            else replace(message, data=())
            for message in messages
        ]
        messages.sort(key=lambda message: (message.sender, message.item, message.data))
        for message in messages:
            if offer := self._offers.get(message.item):
                offer.told.add(message.sender)
                if message.kind == Kind.TIP:
                    offer.testing.difference_update(message.data)
        for message in messages:
            offer = self._offers.get(message.item)
            if message.kind == Kind.FEEDBACK and offer and offer.testing.intersection(message.data):
                offer.testing.remove(name := message.data[0])
                self._write(message.item, offer, name, Kind.TIP, self._lists[name])
        return messages

    def found(self, item: int) -> None:
        self._offer(item, [])

    def judged(self, item: int, tips: list[Message], liked: bool) -> None:
        self._mail.credit({name for tip in tips if tip.kind == Kind.TIP for name in tip.data}, (), liked)
        if liked:
            self._offer(item, tips)
        self.repeated(item, tips, liked)

    def repeated(self, item: int, tips: list[Message], liked: bool) -> None:
        """A tester answers only the first who asks, so that one finder writes to the list and not all."""
        self._model.credit(sorted({tip.sender for tip in tips}), (), liked)
        offer = self._offers.get(item)
        for tip in tips:
            if offer and tip.kind == Kind.PROBE and tip.data and tip.data[0] not in offer.approved:
                offer.approved.add(tip.data[0])
                self._peer.send(tip.sender, Kind.FEEDBACK, item, tip.data)

    def settle(self) -> None:
        """Lists are fixed, so there are no links to manage."""

    def _offer(self, item: int, tips: list[Message]) -> None:
        """Start a test on each list from which the item did not come."""
        peer = self._peer
        offer = self._offers[item] = _Offer({peer.seat.user, *(tip.sender for tip in tips)})
        if len(self._offers) > OPEN_ITEMS:
            del self._offers[next(iter(self._offers))]
        for name in sorted(self._lists.keys() - {name for tip in tips for name in tip.data}):
            members = self._lists[name]
            # Where even approved items are seldom liked, a few testers would turn down good ones by chance.
            liked, tried = self._mail.record(name)
            count = ceil(self._testers * (tried + 1) / (liked + 1) - 0.4)
            if 2 * count >= len(members):
                self._write(item, offer, name, Kind.TIP, members)
                continue
            # The draw leaves out the user, so that all who find an item at once turn to the same testers.
            catalogue = peer.seat.catalogue
            first = draw(draw(catalogue.stream("testers"), catalogue.item_key(item)), peer.tick)
            testers = [members[(first + step) % len(members)] for step in range(count + 1)]
            offer.testing.add(name)
            self._write(item, offer, name, Kind.PROBE, [m for m in testers if m != peer.seat.user][:count])

    def _write(self, item: int, offer: _Offer, name: int, kind: Kind, members: Sequence[int]) -> None:
        for member in members:
            if member not in offer.told or kind == Kind.PROBE:
                offer.told.add(member)
                self._peer.send(member, kind, item, (name,))


def _name(members: Sequence[int]) -> int:
    """A number that all members of a list agree on."""
    return crc32(pack(f"<{len(members)}I", *members))
