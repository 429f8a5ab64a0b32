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
        self.held: defaultdict[int, dict[int, list[L]]] = defaultdict(dict)
        """By receiver and sender, so that new conditions cost a look at each link, not at each letter."""
        self._released_at, self._cuts = 0, faults.cuts
        self._stalled: set[int] = set()
        """Receivers of held mail that no partition blocks. The others need no look until the cuts change."""
        self._held_owed: tuple[int, bool] | None = None
        """At this version of the conditions, whether any held letter's link will open."""

    def audience(self, sender: int) -> Sequence[int]:
        neighbours = self._neighbours.get(sender)
        if neighbours is None:
            if not isinstance(network := self._world.network, Graph):
                # Keeping these would expand a list into its edges.
                return self._world.seat(sender).neighbours
            neighbours = self._neighbours[sender] = network.neighbours[sender]
        return neighbours

    def tell(self, sender: int, letters: Sequence[L]) -> None:
        fresh = self.fresh
        for receiver in self.audience(sender):
            fresh[receiver] += letters

    def send(self, receiver: int, letters: Sequence[L]) -> None:
        self.fresh[receiver] += letters

    def hold(self, receiver: int, letter: L) -> None:
        self.held[receiver].setdefault(letter.sender, []).append(letter)
        self._held_owed = None
        if not self._faults.apart(letter.sender, receiver):
            self._stalled.add(receiver)

    def hold_blocked(self) -> None:
        faults = self._faults
        if not faults.down and not faults.cuts:
            return
        for receiver in list(self.fresh):
            down = receiver in faults.down
            for letter in self.fresh.pop(receiver) if down or faults.cuts else ():
                if down or faults.apart(letter.sender, receiver):
                    self.hold(receiver, letter)
                else:
                    self.fresh[receiver].append(letter)

    def due(self) -> dict[int, list[L]]:
        """Take out all that can be read under the present conditions."""
        self.hold_blocked()
        faults, inboxes, self.fresh = self._faults, self.fresh, defaultdict(list)
        if self._released_at != faults.version:
            self._released_at, self._held_owed = faults.version, None
            if self._cuts != faults.cuts:
                self._cuts, self._stalled = faults.cuts, set(self.held)
            for receiver in self._stalled - faults.down.keys():
                if letters := self._release(receiver):
                    inboxes[receiver][:0] = letters
        return inboxes

    def _release(self, receiver: int) -> list[L]:
        faults, waiting = self._faults, self.held[receiver]
        connected = [sender for sender in waiting if not faults.apart(sender, receiver)]
        senders = [sender for sender in connected if sender not in faults.down]
        if len(senders) == len(connected):
            self._stalled.remove(receiver)
        if len(senders) == len(waiting):
            del self.held[receiver]
        return [letter for sender in senders for letter in waiting.pop(sender)]

    @property
    def owes(self) -> bool:
        """Whether anything is in flight, or held for a link that will open."""
        faults = self._faults
        if self.fresh:
            return True
        if self._held_owed is None or self._held_owed[0] != faults.version:
            links = ((sender, receiver) for receiver, senders in self.held.items() for sender in senders)
            self._held_owed = faults.version, any(faults.will_open(*link) for link in links)
        return self._held_owed[1]
