"""The cells D_1 … D_K as slots, handed out in turn to explorers who stand apart."""

from tipoff_planner.events import Event, a_between
from tipoff_planner.mechanism import Mechanism


class Slots:
    def __init__(self, mechanism: Mechanism) -> None:
        self._mechanism = mechanism
        self._count = mechanism.options.cells(mechanism.labels)
        self._offered: dict[int, int] = {}
        self._beside: set[int] = set()
        self.filled = 0

    @property
    def full(self) -> bool:
        return self.filled == self._count

    def too_near(self, agent: int) -> bool:
        """Whether she is within two steps of an explorer, by way of agents who are no hubs."""
        return agent in self._beside or not self._beside.isdisjoint(self._mechanism.graph.friends(agent))

    def offer(self, agent: int) -> Event:
        """Make her an explorer of the next cell. It is offered again until somebody reports on it."""
        mechanism, options = self._mechanism, self._mechanism.options
        self._offered[agent] = self.filled
        self._beside.update(
            friend for friend in mechanism.graph.friends(agent) if not mechanism.is_hub(friend)
        )
        low, high = (options.cut(k, mechanism.labels) for k in (self.filled, self.filled + 1))
        if mechanism.lossy and self.filled + 1 == self._count:
            # The last cell is short, so whoever sees its explorer take b prefers b. If her report is lost
            # they are still told a. Padding the cell makes them indifferent, as they are for the other cells.
            low = options.afford(options.excess() - options.delta / mechanism.labels)
        return a_between(low, high)

    def heard(self, agent: int) -> bool:
        """Whether her report filled a slot."""
        filled = self._offered.pop(agent, None) == self.filled
        self.filled += filled
        return filled
