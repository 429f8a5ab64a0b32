"""What the harness and its workers say to each other. Only packet numbers pass here, never tips on their way.

A worker carries out its orders in turn, and answers each with a report that has `done` set.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from tipoff_broker.game import Part, Played, Turn
from tipoff_broker.packets import Ref

BEAT_SECONDS = 1.0
Cause = Literal["kill", "pause", "disconnect"]
"""Why a peer is down."""
RawRef = tuple[int, bool, int]
"""A `Ref` as a plain tuple, which equals it and is several times quicker to parse."""
Cue = tuple[int, Sequence[RawRef], list[int], bool]
"""User, the packets that it must have and read, its finds, and whether it explores."""


class PeerSpec(BaseModel):
    user: int
    key: int
    neighbours: list[int] = []
    lists: list[int] = []
    likes: list[int]
    loves: list[int]
    password: str | None = None
    """Of the peer's own account. Without one it logs in as its worker does."""


class Noise(BaseModel):
    """Packets to or from these users, or everybody, are dropped at `rate` or held up to `delay_ms`."""

    users: frozenset[int] | None
    rate: float = 0
    delay_ms: float = 0


class Conditions(BaseModel):
    kind: Literal["conditions"] = "conditions"
    down: dict[int, Cause] = {}
    """Of this worker's peers."""
    cuts: list[frozenset[int]] = []
    noise: list[Noise] = []
    steps: dict[int, int] = {}
    """For each peer that now comes back from the dead, how many of its steps the harness has."""


class Assign(BaseModel):
    kind: Literal["assign"] = "assign"
    seed: int
    users: int
    items: int
    item_keys: list[int] | None
    tags: dict[int, list[int]]
    protocol: str
    options: dict[str, Any]
    goal: int
    free: bool
    timeout_seconds: float
    rosters: dict[int, list[int]]
    """The members of each list that these peers are on."""
    peers: list[PeerSpec]
    conditions: Conditions
    game: Part | None = None


class Tick(BaseModel):
    kind: Literal["tick"] = "tick"
    tick: int
    cues: list[Cue]


class Expect(BaseModel):
    """Packets that are owed to these peers. In lockstep, the worker answers once they have all arrived."""

    kind: Literal["expect"] = "expect"
    owed: dict[int, list[RawRef]]


class Hold(BaseModel):
    """On the free clock: read no mail until the next order of any other kind."""

    kind: Literal["hold"] = "hold"


class Gone(BaseModel):
    """All who died unplanned, whose packets may never come. It jumps the queue and gets no answer."""

    kind: Literal["gone"] = "gone"
    users: list[int]
    game: bool = False
    """It is for the game's turn in progress, and not for tips."""


class Finish(BaseModel):
    """Jumps the queue too."""

    kind: Literal["finish"] = "finish"


Order = Assign | Conditions | Tick | Expect | Hold | Turn | Gone | Finish
ORDER: TypeAdapter[Order] = TypeAdapter(Annotated[Order, Field(discriminator="kind")])


class Report(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")

    version: str | None = None
    """Only in a worker's first report."""
    done: bool = False
    stepped: list[int] = []
    """The user of each step."""
    sent: list[tuple[int, int, int]] = []
    """Sender, receiver or -1 for all neighbours, and the packet's number."""
    read: list[tuple[int, RawRef]] = []
    """On the free clock only."""
    unread: list[tuple[int, Ref]] = []
    """Packets that were due and died with their sender."""
    satisfied: list[int] = []
    records: bytes = b""
    game: Played | None = None
    wire: dict[str, int] = {}
    """Totals since this worker started."""
    refusal: str | None = None
    """The user's input is at fault."""
    failure: str | None = None
