"""The exact audit: would any agent, in any situation, do better to disobey?"""

import heapq
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tipoff_planner.options import A, B
from tipoff_planner.priors import Floats
from tipoff_planner.schedule import Design, Schedule, Situation

VIOLATIONS_KEPT = 100


@dataclass(frozen=True)
class Violation:
    """A situation in which an agent does better to disobey."""

    agent: str
    position: int
    advice: str
    flag: str
    other: str
    saw_b: list[str]
    """The earlier friends whom she saw take `b`. The rest took the option with the better mean."""
    b: str
    probability: float
    gain: float
    """Her expected gain, given that she is in this situation."""

    @classmethod
    def of(cls, schedule: Schedule, agent: int, situation: Situation) -> "Violation":
        names, (option, flag), weight = schedule.options.names, situation.message, situation.weight
        return cls(
            agent=schedule.graph.ids[agent],
            position=len(schedule.past.arrived),
            advice=names[option],
            flag=flag,
            other=names[1 - option],
            saw_b=schedule.names(agent, situation.saw_b),
            b=names[B],
            probability=weight.probability,
            gain=weight.gain(option) / weight.probability,
        )

    def __str__(self) -> str:
        told = repr(self.advice) + (f" ({self.flag})" if self.flag else "")
        seen = ", ".join(map(repr, self.saw_b[:5])) or "no friend"
        if len(self.saw_b) > 5:
            seen += f" and {len(self.saw_b) - 5:,} more"
        return (
            f"Agent {self.agent!r} (position {self.position:,}), told {told} after seeing {seen} take "
            f"{self.b!r}, expects to gain {self.gain:.4g} by taking {self.other!r}. "
            f"That happens with probability {self.probability:.4g}."
        )


@dataclass(frozen=True)
class Audit:
    design: Design = field(repr=False)
    order: Sequence[int] = field(repr=False)
    gap: float
    """The largest E[other option − advised option; situation], or 0 if none is above the tolerance."""
    regret: float
    """E Σ (the better reward − her reward), if everybody obeys."""
    finish: int
    """The last position with any expected regret."""
    missed: float
    """The probability that b is better and nobody reports on it."""
    tempted: int
    """How many agents would disobey in some situation."""
    violations: list[Violation] = field(repr=False)
    """The worst ones, worst first."""
    regrets: Floats = field(repr=False)
    """The expected regret at each position."""
    explorers: dict[str, float] = field(repr=False)
    """Each agent who may be the first to try b, in order of arrival, with the probability that she is."""

    @property
    def mechanism(self) -> str:
        return self.design.name

    @property
    def incentive_compatible(self) -> bool:
        return not self.violations

    @property
    def live_design(self) -> Design:
        """What is carried out. It differs only where another order or a missing report tempts somebody.

        A plan that fails is played as it stands, to show who disobeys.
        """
        return replace(self.design, concedes=self.incentive_compatible)


class Auditor:
    """An audit that can pause, so that several can race."""

    def __init__(
        self, design: Design, order: Sequence[int], lost: Collection[int] = (), most_work: float = math.inf
    ) -> None:
        self.design, self._order, self._lost = design, order, lost
        self.schedule = Schedule(design, most_work)
        self._arrivals = iter(order)
        self._regrets: list[float] = []
        self._worst: list[tuple[float, int, int, Violation]] = []
        self._explorers: dict[str, float] = {}
        self.regret = 0.0
        self.tempted = 0
        self.done = False

    def advance(self, regret_limit: float = math.inf) -> None:
        """Go on until the last agent, or until the regret passes the limit."""
        schedule = self.schedule
        for agent in self._arrivals:
            regret, doubtful = schedule.arrive(agent)
            self._regrets.append(regret)
            self.regret += regret
            if temptations := schedule.temptations(agent):
                self._record(agent, temptations)
            first = None if agent in self._lost else schedule.hear(agent)
            if first is not None and (probability := schedule.weigh(first).probability) > 1e-15:
                self._explorers[schedule.graph.ids[agent]] = probability
            # From here on all agents are alike, if the rule is never wrong or nobody has anything to see.
            if schedule.rule.forever and not temptations and not (doubtful and schedule.may_take_b):
                self.regret += regret * (len(self._order) - len(self._regrets))
                break
            if self.regret > regret_limit:
                return
        self.done = True

    def _record(self, agent: int, temptations: list[Situation]) -> None:
        self.tempted += 1
        for index, situation in enumerate(temptations):
            gap = situation.weight.gain(situation.message.option)
            if len(self._worst) < VIOLATIONS_KEPT or gap > self._worst[0][0]:
                violation = Violation.of(self.schedule, agent, situation)
                heapq.heappush(self._worst, (gap, -violation.position, index, violation))
                if len(self._worst) > VIOLATIONS_KEPT:
                    heapq.heappop(self._worst)

    def result(self) -> Audit:
        if not self.done:
            self.advance()
        schedule = self.schedule
        regrets = np.pad(self._regrets, (0, len(self._order) - len(self._regrets)), mode="edge")
        missed = schedule.unexplored()
        worst = sorted(self._worst, reverse=True)
        return Audit(
            self.design,
            self._order,
            gap=worst[0][0] if worst else 0.0,
            regret=float(regrets.sum()),
            finish=int(np.flatnonzero(regrets).max(initial=-1)) + 1,
            missed=missed.probability if missed.regrets[A] > schedule.options.noise else 0.0,
            tempted=self.tempted,
            violations=[violation for *_, violation in worst],
            regrets=regrets,
            explorers=self._explorers,
        )
