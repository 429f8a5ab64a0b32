"""The No Visibility and Medium Visibility mechanisms (sections 2.1 and 2.2), and no mechanism at all."""

from tipoff_planner.events import a_below
from tipoff_planner.game import Game
from tipoff_planner.mechanism import TAKE_A, Mechanism, Message, Past, Rule
from tipoff_planner.mechanisms.slots import Slots
from tipoff_planner.options import B


class Herd(Mechanism):
    """Without a planner nobody learns anything, so everybody takes the option with the better mean."""

    survives_refusals = True

    def advise(self, agent: int, past: Past) -> Rule:
        return Rule(forever=True)


class NoVisibility(Mechanism):
    survives_refusals = True

    def __init__(self, game: Game, hub_degree: int, lossy: bool) -> None:
        super().__init__(game, hub_degree, lossy)
        self.slots = Slots(self)

    def advise(self, agent: int, past: Past) -> Rule:
        if self.slots.full:
            return past.exploit()
        return Rule((a_below(self.options.b.mean) | self.slots.offer(agent), Message(B)))

    def heard(self, agent: int) -> None:
        self.slots.heard(agent)


class Medium(NoVisibility):
    def advise(self, agent: int, past: Past) -> Rule:
        if not self.slots.full and self.slots.too_near(agent):
            return TAKE_A
        return super().advise(agent, past)
