"""The High Visibility mechanism (section 2.3). The paper's flags TRUE and FALSE are "" and "final" here."""

from tipoff_planner.events import NEVER, Event, a_below, label_between
from tipoff_planner.game import Game
from tipoff_planner.mechanism import FINAL, TAKE_A, Mechanism, Message, Past, Rule
from tipoff_planner.mechanisms.slots import Slots
from tipoff_planner.options import B

SPECIAL = "special"
"""The flag that says: nobody has tried b, and on what you know it is the better bet."""


class HighAsPrinted(Mechanism):
    """Not incentive compatible: a hub told a learns that nobody has explored, and may then prefer b."""

    uses_hubs = True

    def __init__(self, game: Game, hub_degree: int, lossy: bool) -> None:
        super().__init__(game, hub_degree, lossy)
        self.slots = Slots(self)
        self.replicas_used: set[int] = set()
        self._replica = 0
        self._replica_of: dict[int, int] = {}
        self._shown = NEVER
        self._revealed: list[tuple[Event, Message]] = []
        self._waiting = TAKE_A
        self._closers: set[int] = set()
        self._over = not self.options.explorable

    def advise(self, agent: int, past: Past) -> Rule:
        if self._over:
            return past.exploit(FINAL)
        hub = self.is_hub(agent)
        if self.slots.full or (hub and self.hub_prefers_b()):
            self._closers.add(agent)
            return Rule(*past.reveal(past.explored), otherwise=Message(B, SPECIAL))
        if hub:
            self._replica += 1
        if hub and past.explored is not self._shown:
            self._shown = past.explored
            self._revealed = past.reveal(past.explored)
            self._waiting = Rule(*self._revealed)
        if hub or self.slots.too_near(agent):
            return self._waiting
        self._replica_of[agent] = self._replica
        replica = a_below(self.options.b.mean) & label_between(self._replica, self._replica + 1)
        return Rule(*self._revealed, (replica | self.slots.offer(agent), Message(B)))

    def hub_prefers_b(self) -> bool:
        return False

    def heard(self, agent: int) -> None:
        self._over |= agent in self._closers
        if self.slots.heard(agent):
            self.replicas_used.add(self._replica_of[agent])


class High(HighAsPrinted):
    """The repair: a hub who would prefer b, on learning that nobody has explored, is told b."""

    def hub_prefers_b(self) -> bool:
        options = self.options
        ruled_out = (self.slots.filled - len(self.replicas_used)) * options.delta / self.labels
        return ruled_out >= options.a.mean - options.b.mean - options.noise
