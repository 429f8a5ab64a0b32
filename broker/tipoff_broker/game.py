"""The planner's game on the wire. docs/game.md describes it.

Rounds are independent, so every packet carries them all: a string or a list has one entry for each round.
Option 0 is the one with the better mean. A reward is an outcome, or the negative of a cost.
"""

from typing import Literal, NamedTuple, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

LETTERS = "ab"
"""The options, in a string of rounds."""
NOTHING = "-"
ASKS = "?"
QUESTION_SEQ, REPORT_SEQ, ACTION_SEQ = 1, 2, 1
"""A question that is asked again takes the next number. Advice has the number of its question."""

Behaviour = Literal["rational", "obedient", "stubborn"]


class Word(BaseModel):
    """A packet of the game: a question, advice, an action or a report."""

    # Whatever else a packet holds is kept, for the check on leaks to find.
    model_config = ConfigDict(extra="allow")

    seq: PositiveInt
    direct: bool = False
    asks: str = ""
    agent: int | None = None
    """Whom the advice is for."""
    messages: list[tuple[int, str]] = Field(default_factory=list)
    """The different pieces of advice, as option and flag."""
    advice: list[int] = Field(default_factory=list)
    """An index into `messages`, or -1."""
    took: str = ""
    rewards: list[float | None] = Field(default_factory=list)

    def encode(self) -> bytes:
        return self.model_dump_json(exclude_unset=True).encode()


Mail = list[tuple[int, Word]]
"""Packets, each with its sender if it was read, or its receiver if it was sent."""


class Belief(NamedTuple):
    """One situation that an agent may be in."""

    message: tuple[int, str] | None
    """None with no advice."""
    saw_b: tuple[int, ...] | None
    """None stands for any sight that has no belief of its own."""
    probability: float
    advantage: float
    """E[V_b − V_a | the situation]"""


class Outlook(NamedTuple):
    """What follows from the priors, the plan and who has come so far, all of which is public."""

    watched: tuple[int, ...] = ()
    """The friends whose actions tell her something."""
    beliefs: tuple[Belief, ...] = ()
    """Advice that is never wrong has none."""


class Choice(BaseModel):
    behaviour: Behaviour
    outlooks: list[Outlook]
    outlook: list[int]
    """An index into `outlooks`, or -1 where she stays away."""
    lost: list[int]
    """The rounds whose reports go missing."""


class Turn(BaseModel):
    """An order: wait for these packets and read them. A peer then asks or chooses, if it is told to."""

    kind: Literal["turn"] = "turn"
    user: int
    packets: list[tuple[int, bool, int]] = Field(default_factory=list)
    ask: tuple[int, str] | None = None
    """The question's number and its rounds."""
    choice: Choice | None = None


class Note(BaseModel):
    """A record of one packet. The harness counts and checks the game from these."""

    arrived: bool
    """Whether the receiver wrote it down, or the sender."""
    sender: int
    receiver: int
    fields: list[str]
    word: Word | None
    """Without its rewards. Of a packet that has arrived, only advice is kept."""

    @classmethod
    def of(cls, sender: int, receiver: int, word: Word, *, arrived: bool) -> Self:
        fields = sorted(word.model_fields_set - {"seq", "direct"})
        kept = word.model_copy(update={"rewards": []}) if word.advice or not arrived else None
        return cls(arrived=arrived, sender=sender, receiver=receiver, fields=fields, word=kept)


class Played(BaseModel):
    """The game's part of a worker's report."""

    taken: bool = False
    """Whether it took a turn. It doesn't if a packet died with its sender."""
    notes: list[Note] = Field(default_factory=list)
    void: dict[str, list[int]] = Field(default_factory=dict)
    """From the planner: the rounds that have just lost the guarantee, by reason."""


class Brief(BaseModel):
    """The plan, as the planner needs it."""

    priors: dict[str, tuple[list[float], list[float]]]
    """The edges and weights of each option's rewards."""
    ids: list[str]
    starts: list[int]
    friends: list[int]
    mechanism: str
    hub_degree: int | None
    lossy: bool
    concedes: bool
    rounds: int
    secret: int


class Part(BaseModel):
    """What a worker needs to play. Peers get the rewards and the planner the plan, and neither gets both."""

    role: str
    """`module:Class` of a `Role`. The planner's needs numpy, which the peers' workers never load."""
    rewards: tuple[list[float], list[float]] = ([], [])
    tolerance: float = 0
    """An expected gain below this is a tie."""
    brief: Brief | None = None


class Role(Protocol):
    """A peer or the planner, with no I/O. The simulator and the cluster run the same."""

    def __init__(self, part: Part) -> None: ...

    def play(self, turn: Turn, read: Mail) -> Mail: ...

    def recall(self, read: Mail, sent: Mail) -> None:
        """Take back a turn from before a restart."""

    def news(self) -> dict[str, list[int]]:
        """See `Played.void`."""
