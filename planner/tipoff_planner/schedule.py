"""A mechanism at work, in all worlds at once: who was given which rule, and what each agent can infer."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from tipoff_broker import blame
from tipoff_broker.errors import InputError
from tipoff_planner.events import B_WINS, Event, Weight
from tipoff_planner.game import Game
from tipoff_planner.mechanism import TAKE_A, Mechanism, Message, Past, Rule
from tipoff_planner.mechanisms import name_of
from tipoff_planner.options import B

MOST_LABEL_BITS = 10**9
"""The limit on distinct rules times labels. It keeps their masks within about a gigabyte."""
CONCEDED = "conceded"
"""The flag that says: the plan said otherwise, but on what you have seen, this is the better bet."""


@dataclass(frozen=True)
class Design:
    """A mechanism with its settings."""

    game: Game
    mechanism: type[Mechanism]
    hub_degree: int | None = None
    lossy: bool = False
    concedes: bool = False
    """Whether an agent who would disobey is told what she prefers. See `Audit.live_design`."""

    @property
    def name(self) -> str:
        return name_of(self.mechanism)

    @property
    def hubs(self) -> int:
        return 0 if self.hub_degree is None else self.game.graph.hubs(self.hub_degree)


class TooLarge(InputError):
    pass


class Situation(NamedTuple):
    """An information set: the worlds that an agent can't tell apart."""

    message: Message
    saw_b: frozenset[Rule]
    """The friends whom she saw take b are those who had these rules."""
    weight: Weight
    event: Event


class Judged(NamedTuple):
    regret: float
    doubtful: list[tuple[Message, Event, Weight]]
    """The messages that are wrong in some world. Nothing that she sees can speak against the others."""


def _start(design: Design, hub_degree: int) -> Mechanism:
    try:
        mechanism = design.mechanism(design.game, hub_degree, design.lossy)
        if not hasattr(mechanism, "labels"):
            raise TypeError("__init__ must call super().__init__(game, hub_degree, lossy)")
        if not isinstance(mechanism.labels, Integral) or mechanism.labels < 1:
            raise ValueError(f"labels must be a whole number, at least 1, not {mechanism.labels!r:.60}")
    except blame.FAULTS as error:
        raise blame.failed("mechanism", design.mechanism, error) from error
    mechanism.labels = int(mechanism.labels)  # numpy's would overflow in the masks.
    return mechanism


class Schedule:
    """It sees a mechanism only through the rules that it gives, and assumes that everybody obeys."""

    def __init__(self, design: Design, most_work: float = math.inf) -> None:
        self.options, self.graph = design.game.options, design.game.graph
        hub_degree = self.graph.largest_degree if design.hub_degree is None else design.hub_degree
        self.mechanism = _start(design, hub_degree)
        self.past = Past()
        self.rule = TAKE_A
        """The rule of the latest arrival."""
        self.may_take_b: dict[int, Rule] = {}
        self.work = 0
        """A count that grows like the time spent, and unlike the time is the same on every machine."""
        self._most_work, self._concedes = most_work, design.concedes
        self._rules = 0
        self._openers: set[int] = set()
        self._spared: set[int] = set()
        """They explore less than the mechanism asked. To it their reports are lost, so it asks another."""
        self._a_known = False
        self._judged: dict[Rule, Judged] = {}
        self._reported: set[Rule] = set()
        self._temptations: dict[tuple[Rule, frozenset[Rule]], list[Situation]] = {}

    def arrive(self, agent: int) -> Judged:
        self.past.arrived.add(agent)
        self.work += 1
        if not self._a_known:
            self._openers.add(agent)
        elif not self.rule.forever:
            try:
                self.rule = self.mechanism.advise(agent, self.past)
                if not isinstance(self.rule, Rule):
                    raise TypeError(f"advise must return a Rule, not {self.rule!r:.60}")
            except blame.FAULTS as error:
                raise blame.failed("mechanism", type(self.mechanism), error) from error
            if self._concedes and not self.rule.forever:
                self._concede(agent)
        if self.rule is not TAKE_A and not self.rule.told_b.empty:
            self.may_take_b[agent] = self.rule
        return self._judge(self.rule)

    def _concede(self, agent: int) -> None:
        """She is told what she would take anyway, so that later agents can reckon with it."""
        if temptations := self.temptations(agent):
            cases = [(each.event, Message(1 - each.message.option, CONCEDED)) for each in temptations]
            self.rule = Rule(*cases, *((event, message) for message, event in self.rule.events.items()))
            if any(each.message.option == B for each in temptations):
                self._spared.add(agent)

    def hear(self, agent: int) -> Event | None:
        """Take her report. Returns the worlds in which it is the first on b, if there may be any."""
        if agent in self._openers:
            self._a_known = True
            return None
        if not self.rule.forever and agent not in self._spared:
            try:
                self.mechanism.heard(agent)
            except blame.FAULTS as error:
                raise blame.failed("mechanism", type(self.mechanism), error) from error
        rule = self.may_take_b.get(agent)
        if rule is None or rule in self._reported:
            return None
        self._reported.add(rule)
        first = rule.told_b - self.past.explored
        self.past.explored |= first
        return first

    def unexplored(self) -> Weight:
        """The worlds in which b is better and nobody has reported on it."""
        return self.weigh(B_WINS - self.past.explored)

    def weigh(self, event: Event) -> Weight:
        return event.weigh(self.options, self.mechanism.labels)

    def _judge(self, rule: Rule) -> Judged:
        if judged := self._judged.get(rule):
            return judged
        self._rules += 1
        if self.work > self._most_work:
            raise TooLarge("the audit would take longer than it was allowed")
        if len(self._judged) > 10_000:
            self._judged.clear()
        if self._rules * self.mechanism.labels > MOST_LABEL_BITS:
            raise TooLarge(f"{self.mechanism.labels - 1:,} hubs are too many to audit; raise hub_degree")
        self.work += 40 + self.mechanism.labels // 300
        unexplored = ~self.past.explored
        if not all(event.blind or (event & unexplored).blind for event in rule.events.values()):
            raise InputError("the mechanism's advice depends on V_b where nobody has tried b")
        weighed = [(message, event, self.weigh(event)) for message, event in rule.events.items()]
        doubtful = [case for case in weighed if case[2].regrets[case[0].option] > self.options.noise]
        regret = sum(weight.regrets[message.option] for message, _, weight in doubtful)
        judged = self._judged[rule] = Judged(regret, doubtful)
        return judged

    def watched(self, agent: int) -> frozenset[Rule]:
        """The rules of her earlier friends, but for those who take a in every world."""
        return frozenset(filter(None, map(self.may_take_b.get, self.graph.friends(agent))))

    def temptations(self, agent: int) -> list[Situation]:
        """The situations in which the latest arrival would do better to disobey."""
        doubtful = self._judge(self.rule).doubtful
        if not doubtful:
            return []
        watched = self.watched(agent)
        found = self._temptations.get((self.rule, watched))
        if found is None:
            if len(self._temptations) > 10_000:
                self._temptations.clear()
            found = self._temptations[self.rule, watched] = [
                situation
                for message, event, weight in doubtful
                for situation in self.situations(message, event, weight, watched)
                if situation.weight.gain(message.option) > self.options.tolerance
            ]
        return found

    def situations(
        self, message: Message, event: Event, weight: Weight, watched: Iterable[Rule]
    ) -> list[Situation]:
        """Split the worlds in which she gets a message by which of her friends take b."""
        parts: list[tuple[Event, frozenset[Rule]]] = [(event, frozenset())]
        for rule in watched:
            self.work += len(parts)
            for index, (part, saw) in enumerate(parts.copy()):
                if not (inside := part & rule.told_b).empty:
                    parts[index] = (inside, saw | {rule})
                    if not (outside := part - inside).empty:
                        parts.append((outside, saw))
        if len(parts) == 1:
            return [Situation(message, parts[0][1], weight, event)]
        return [Situation(message, saw, self.weigh(part), part) for part, saw in parts]

    def names(self, agent: int, rules: frozenset[Rule]) -> list[str]:
        """Her friends who had these rules."""
        friends = self.graph.friends(agent)
        return sorted(self.graph.ids[friend] for friend in friends if self.may_take_b.get(friend) in rules)
