"""One round in the world that really is: the schedule's rules, looked up with what agents have reported."""

import hashlib
import math
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import NamedTuple, SupportsFloat

from tipoff_broker.errors import InputError
from tipoff_planner.course import Course
from tipoff_planner.mechanism import Message, Rule
from tipoff_planner.options import A, B
from tipoff_planner.schedule import Design

BEST_KNOWN = "best-known"
"""The flag that says: the schedule has stopped, and this is the best option on what the planner knows."""


class Advice(NamedTuple):
    """All that an agent may be told."""

    option: str
    flag: str = ""


@dataclass(frozen=True)
class Status:
    """For the operator only: agents who saw it would learn what the advice hides."""

    asked: int
    reported: int
    refused: int
    outcomes: dict[str, float]
    """The first outcome reported for each option."""
    void: str | None
    """Why the guarantee no longer holds, if it doesn't."""

    @property
    def guaranteed(self) -> bool:
        return self.void is None


class BadReport(InputError):
    """It was turned away, and changed nothing."""


class AlreadyReported(BadReport):
    pass


def round_secret(secret: bytes, name: str) -> int:
    return int.from_bytes(hashlib.sha256(secret + b"/" + name.encode()).digest())


class Round:
    """No I/O, clock or randomness: the same calls give the same answers. `secret` fixes the private label."""

    def __init__(self, design: Design, secret: int, start: Course | None = None) -> None:
        """Rounds that are played side by side may share their `start`."""
        self._course = start or Course(design)
        self._options, self._ids = design.game.options, design.game.graph.ids
        self._survives_refusals = design.mechanism.survives_refusals
        self._label = secret % self._course.schedule.mechanism.labels
        self._rewards: dict[int, float] = {}
        self._reported: set[int] = set()
        self._refused = 0
        self._stopped = self._settled = False
        self._last: tuple[Rule, Advice] | None = None
        """Most agents get the rule of the one before, and so her advice, unless a new reward has come in."""
        self.void: str | None = None
        self.answers: dict[int, Advice] = {}

    def ask(self, agent: int) -> Advice:
        if agent not in self.answers:
            if not (self._stopped or self._settled):
                self._course = self._course.arrive(agent)
                self._settled = self._course.settled
                self.void = self.void or self._course.temptation
            if self._last is None or self._last[0] is not self._course.rule:
                option, flag = self._message()
                self._last = self._course.rule, Advice(self._options.names[option], flag)
            self.answers[agent] = self._last[1]
        return self.answers[agent]

    def _message(self) -> Message:
        # A mean stands in for what a refusal has left unknown, which makes "better" mean "best known".
        a, b = self._rewards.get(A, self._options.a.mean), self._rewards.get(B, self._options.b.mean)
        if self._stopped:
            return Message(B if b > a else A, BEST_KNOWN)
        events = self._course.rule.events
        return next(told for told, event in events.items() if event.holds(a, self._label, b > a))

    def report(self, agent: int, name: str, outcome: SupportsFloat) -> None:
        who, names = self._ids[agent], self._options.names
        if name not in names:
            raise BadReport(f"unknown option {name!r}; choose {names[A]!r} or {names[B]!r}")
        if not _is_finite_number(outcome):
            raise BadReport(f"agent {who!r} reported {outcome!r:.40}, which is not a finite number")
        if agent not in self.answers:
            raise BadReport(f"agent {who!r} reported without having asked for advice in this round")
        if agent in self._reported:
            raise AlreadyReported(f"agent {who!r} has already reported in this round")
        self._reported.add(agent)
        self._learn(who, names.index(name), self._options.sign * float(outcome))
        if name != self.answers[agent].option:
            self._refused += 1
            if not (self._survives_refusals or self._course.rule.forever):
                self._stopped, self._last = True, None
                self._give_up(f"Agent {who!r} refused her advice, so the schedule stopped.")
        if A in self._rewards and not (self._stopped or self._settled):
            self._course = self._course.hear(agent)

    def _learn(self, who: str, option: int, reward: float) -> None:
        if self._rewards.get(option) == reward:
            return
        options, self._last = self._options, None
        prior, name = (options.a, options.b)[option], options.names[option]
        if abs(self._rewards.setdefault(option, reward) - reward) > options.tolerance:
            self._give_up(f"Agent {who!r} reported a second outcome for {name!r}; the first one stands.")
        elif not prior.low <= reward <= prior.high:
            self._give_up(f"Agent {who!r} reported an outcome for {name!r} that its prior rules out.")

    def _give_up(self, why: str) -> None:
        self.void = self.void or why

    def status(self) -> Status:
        options = self._options
        outcomes = {options.names[option]: options.sign * reward for option, reward in self._rewards.items()}
        return Status(len(self.answers), len(self._reported), self._refused, outcomes, self.void)


def _is_finite_number(given: object) -> bool:
    if isinstance(given, bool) or not isinstance(given, (float, Real, Decimal)):
        return False
    try:
        return math.fabs(given) < 1e308
    except (OverflowError, ValueError):  # The second is for a signalling NaN.
        return False
