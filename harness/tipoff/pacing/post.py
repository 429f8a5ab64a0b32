"""Which mail each user reads at a tick.

Mail is read in the tick after it was sent. If its recipient is down or cut off at either moment it is held,
until both ends are up and connected: only the sender can send it again.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

from tipoff.pacing.faults import Faults
from tipoff.world import Graph, World


class Letter(Protocol):
    """In the simulator a message; in a cluster only the number of the packet that carries it."""

    @property
    def sender(self) -> int: ...


L = TypeVar("L", bound=Letter)


class Post(Generic[L]):
    def __init__(self, world: World, faults: Faults) -> None:
        self._world = world
        self._faults = faults
        self._neighbours: dict[int, Sequence[int]] = {}
        self.fresh: defaultdict[int, list[L]] = defaultdict(list)
        self.held: defaultdict[int, list[L]] = defaultdict(list)
        self._version = 0

    def audience(self, sender: int) -> Sequence[int]:
        neighbours = self._neighbours.get(sender)
        if neighbours is None:
            if not isinstance(network := self._world.network, Graph):
                return self._world.seat(
                    sender
                ).neighbours  # Keeping these would expand a list into its edges.
            neighbours = self._neighbours[sender] = network.neighbours[sender]
        return neighbours

    def tell(self, sender: int, letters: Sequence[L]) -> None:
        fresh = self.fresh
        for receiver in self.audience(sender):
            fresh[receiver] += letters

    def send(self, receiver: int, letters: Sequence[L]) -> None:
        self.fresh[receiver] += letters

    def hold_blocked(self) -> None:
        faults = self._faults
        if not faults.down and not faults.cuts:
            return
        for receiver in list(self.fresh):
            if receiver in faults.down:
                self.held[receiver] += self.fresh.pop(receiver)
            elif faults.cuts:
                for letter in self.fresh.pop(receiver):
                    (self.held if faults.apart(letter.sender, receiver) else self.fresh)[receiver].append(
                        letter
                    )

    def due(self) -> dict[int, list[L]]:
        """Take out all that can be read under the present conditions."""
        self.hold_blocked()
        faults, inboxes, self.fresh = self._faults, self.fresh, defaultdict(list)
        if self._version != faults.version:
            self._version = faults.version
            for receiver in self.held.keys() - faults.down.keys():
                released: list[L] = []
                for letter in self.held.pop(receiver):
                    (released if faults.open(letter.sender, receiver) else self.held[receiver]).append(letter)
                if released:
                    inboxes[receiver][:0] = released
        return inboxes

    @property
    def owes(self) -> bool:
        """Whether anything is in flight, or held for a link that will open."""
        faults = self._faults
        return bool(self.fresh) or any(
            faults.will_open(letter.sender, receiver)
            for receiver, letters in self.held.items()
            if not faults.gone(receiver)
            for letter in letters
        )
