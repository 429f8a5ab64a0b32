"""What a mechanism is: a schedule that gives each arriving agent a rule, which maps worlds to messages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from tipoff_broker.errors import InputError
from tipoff_planner.events import ALWAYS, B_WINS, NEVER, Event
from tipoff_planner.game import Game
from tipoff_planner.options import A, B

FINAL = "final"
"""The flag that says: the planner has compared both options, and this one is the better."""


class Message(NamedTuple):
    option: int
    flag: str = ""


_PLAIN_A = Message(A)


class Rule:
    """The message of the first case whose event holds, or else `otherwise`.

    After a rule given `forever`, the mechanism is not asked again: every later agent gets the same rule.
    """

    __slots__ = ("events", "forever", "told_b")

    def __init__(
        self, *cases: tuple[Event, Message], otherwise: Message = _PLAIN_A, forever: bool = False
    ) -> None:
        self.forever = forever
        self.events: dict[Message, Event] = {}
        self.told_b = NEVER
        rest = ALWAYS
        for event, message in cases:
            if not event.empty:
                self._add(event & rest, message)
                rest -= event
        self._add(rest, otherwise)

    def _add(self, event: Event, message: Message) -> None:
        if not isinstance(message, Message) or message.option not in (A, B):
            raise InputError(f"a rule's messages are Message(A) or Message(B), not {message!r}")
        if isinstance(message.option, float) or not isinstance(message.flag, str):
            raise InputError(f"a message has the option A or B and a string for its flag, unlike {message!r}")
        self.events[message] = self.events[message] | event if message in self.events else event
        if message.option == B:
            self.told_b |= event


@dataclass
class Past:
    """What a mechanism may know of earlier arrivals, besides V_a."""

    arrived: set[int] = field(default_factory=set)
    """The agents who have asked, the present one included."""
    explored: Event = NEVER
    """The worlds in which somebody has reported on b."""

    @property
    def b_won(self) -> Event:
        """The worlds in which b is known to be the better option."""
        return self.explored & B_WINS

    def exploit(self, flag: str = "") -> Rule:
        """The rule that ends exploration: b if it is known to be better, else a."""
        return Rule((self.b_won, Message(B, flag)), otherwise=Message(A, flag), forever=True)

    def reveal(self, where: Event) -> list[tuple[Event, Message]]:
        """Cases that give the better option, flagged as final, in some of the explored worlds."""
        return [(where & self.b_won, Message(B, FINAL)), (where, Message(A, FINAL))]


TAKE_A = Rule()


class Mechanism(ABC):
    """One round's schedule. Agents are told a until one has reported on it; only then is `advise` called."""

    uses_hubs: ClassVar[bool] = False
    survives_refusals: ClassVar[bool] = False
    """Whether the schedule stays incentive compatible after somebody has disobeyed."""

    def __init__(self, game: Game, hub_degree: int, lossy: bool) -> None:
        self.options, self.graph = game.options, game.graph
        self.hub_degree = hub_degree
        self.lossy = lossy
        """Whether reports are expected to go missing."""
        self.labels = 1 + self.graph.hubs(hub_degree)
        """The private label is uniform on 0 … labels − 1."""

    def is_hub(self, agent: int) -> bool:
        return self.graph.degree(agent) > self.hub_degree

    @abstractmethod
    def advise(self, agent: int, past: Past) -> Rule:
        """The rule for the agent who has just arrived. Reusing a `Rule` object makes the audit faster."""

    def heard(self, agent: int) -> None:  # noqa: B027
        """The agent has reported. That may come after later agents were advised, or never."""
