"""After Kremer, Mansour and Perry: the fastest exploration for agents who see nobody.

Each agent's chance of being told a known winner pays for her chance of being sent into the unknown, so the
explored range grows with every agent.
"""

import math

from tipoff_planner.events import a_between
from tipoff_planner.game import Game
from tipoff_planner.mechanism import Mechanism, Message, Past, Rule
from tipoff_planner.options import B, Options


def next_threshold(options: Options, reached: float) -> float:
    """t_n from t_(n−1). Before anyone has explored, `reached` is −∞."""
    budget = options.delta if reached == -math.inf else options.excess(reached) + options.below(reached).up
    return options.afford(budget, options.top)


class Kremer(Mechanism):
    def __init__(self, game: Game, hub_degree: int, lossy: bool) -> None:
        super().__init__(game, hub_degree, lossy)
        self._reached = -math.inf
        self._offered: dict[int, float] = {}

    def advise(self, agent: int, past: Past) -> Rule:
        if self._reached == self.options.top or not self.options.explorable:
            return past.exploit()
        threshold = self._offered[agent] = next_threshold(self.options, self._reached)
        return Rule((past.b_won | a_between(self._reached, threshold), Message(B)))

    def heard(self, agent: int) -> None:
        self._reached = max(self._reached, self._offered.pop(agent, -math.inf))
