"""Kremer's growth, among explorers whom no ordinary agent can compare.

A hub may see several explorers. She then starts a new epoch: all that has been explored is revealed to
everyone from there on, and growth starts again from a fresh replica of D₀. There is no proof that this is
incentive compatible, which is why every plan and every piece of advice is audited.
"""

from typing import NamedTuple

from tipoff_planner.events import Event, a_below, a_between, label_between
from tipoff_planner.game import Game
from tipoff_planner.mechanism import FINAL, TAKE_A, Mechanism, Message, Past, Rule
from tipoff_planner.options import B


class Reach(NamedTuple):
    """The worlds with V_a < μ_b and a label below `replicas`, or with μ_b ≤ V_a < `cut`."""

    replicas: int
    cut: float


class Shielded(Mechanism):
    uses_hubs = True

    def __init__(self, game: Game, hub_degree: int, lossy: bool) -> None:
        super().__init__(game, hub_degree, lossy)
        self._now = self._base = Reach(0, self.options.b.mean)
        self._everything = Reach(self.labels, self.options.top)
        self._revealed: list[tuple[Event, Message]] = []
        self._waiting = TAKE_A
        self._hubs_arrived: int | None = None
        self._offered: dict[int, Reach] = {}
        self._sees: dict[int, list[Reach]] = {}
        """For each friend of this epoch's explorers, the reach just after each one that she sees."""

    def advise(self, agent: int, past: Past) -> Rule:
        if self._now == self._everything or not self.options.explorable:
            return past.exploit(FINAL)
        if self._hubs_arrived is None:
            self._hubs_arrived = sum(map(self.is_hub, past.arrived))
        else:
            self._hubs_arrived += self.is_hub(agent)
        if len(self._sees.get(agent, ())) > 1:
            self._base, self._sees = self._now, {}
            self._revealed = past.reveal(self._event(self._base))
            self._waiting = Rule(*self._revealed)
        reach = self._reach(agent, past, replicas=1 + self._hubs_arrived)
        if reach is None:
            return self._waiting
        self._offered[agent] = reach
        for friend in self.graph.friends(agent):
            self._sees.setdefault(friend, []).append(reach)
        return Rule(*self._revealed, (past.b_won | (self._event(reach) - past.explored), Message(B)))

    def _reach(self, agent: int, past: Past, replicas: int) -> Reach | None:
        """How far she can be asked to explore, if at all."""
        options, now = self.options, self._now
        slack = self._upside(now) - self._upside(self._sees.get(agent, [self._base])[0])

        def furthest(replicas: int) -> Reach:
            fresh = (replicas - now.replicas) * options.delta / self.labels
            return Reach(replicas, options.afford(options.excess(now.cut) + slack + fresh, options.top))

        if furthest(self.labels) == self._everything:
            return self._everything
        if self.is_hub(agent) or agent in self._sees:
            return None
        for friend in self.graph.friends(agent):
            if friend in self._sees and friend not in past.arrived and not self.is_hub(friend):
                return None
        return furthest(replicas)

    def _upside(self, reach: Reach) -> float:
        """E[(V_b − V_a)⁺; reach]"""
        poor = self.options.below(self.options.b.mean).up
        return self.options.below(reach.cut).up - poor * (1 - reach.replicas / self.labels)

    def _event(self, reach: Reach) -> Event:
        mean = self.options.b.mean
        return (a_below(mean) & label_between(0, reach.replicas)) | a_between(mean, reach.cut)

    def heard(self, agent: int) -> None:
        replicas, cut = self._offered.pop(agent, self._now)
        self._now = Reach(max(replicas, self._now.replicas), max(cut, self._now.cut))
