"""Protocols with a planted bug, or a trick that a test needs."""

import base64
import enum
import json
import os
import signal
import sys
import time

from tipoff_broker.delivery import Line
from tipoff_peer import Kind, Protocol
from tipoff_peer.protocols.word_of_mouth import WordOfMouth
from tipoff_peer.records import ROW


class TriesTwice(WordOfMouth):
    def sample(self, item):
        super().sample(item)
        super().sample(item)


class Peeks(WordOfMouth):
    def on_find(self, item, verdict):
        self.sample((item + 1) % self.seat.catalogue.items)


class AnnouncesTwice(WordOfMouth):
    def on_find(self, item, verdict):
        self.tell(item)
        self.tell(item)


class AnnouncesTwoWays(Protocol):
    def on_find(self, item, verdict):
        self.tell(item)
        self.send(self.seat.neighbours[0], Kind.TIP, item)


class TipsStrangers(Protocol):
    def on_find(self, item, verdict):
        strangers = set(range(self.seat.catalogue.users)) - {self.seat.user, *self.seat.neighbours}
        self.send(min(strangers), Kind.TIP, item)


class RepliesUnasked(Protocol):
    def on_find(self, item, verdict):
        self.send(self.seat.neighbours[0], Kind.REPLY, item)


class Crashes(Protocol):
    def on_find(self, item, verdict):
        raise KeyError("planted")


class Errs(Protocol):
    def __init__(self, seat, *, mistake: str):
        super().__init__(seat)
        self.mistake = mistake

    def on_find(self, item, verdict):
        {
            "sample": lambda: self.sample(999),
            "skip": lambda: self.tell(item, skip=[-1]),
            "float": lambda: self.tell(item, data=(1, 0.5)),
            "text": lambda: self.tell(item, data="ab"),
            "wide": lambda: self.send(self.seat.neighbours[0], Kind.FEEDBACK, data=(2**32,)),
            "exit": lambda: sys.exit(0),
        }[self.mistake]()


class Misreports(WordOfMouth):
    """Makes the worker that hosts it err as one in another language might."""

    def __init__(self, seat, *, mistake: str):
        super().__init__(seat)

        def post(line, message):
            report = json.loads(message)
            if "sent" in report:
                report |= MISREPORTS[mistake](base64.urlsafe_b64decode(report["records"]))
            POST(line, json.dumps(report).encode())

        Line.post = post


def _encoded(records):
    return {"records": base64.b64encode(records).decode()}


POST = Line.post
MISREPORTS = {
    "short": lambda records: _encoded(records[:-4]),
    "none": lambda records: _encoded(b""),
    "late": lambda records: _encoded(ROW.pack(2 * 10**9, *ROW.unpack_from(records)[1:]) + records),
    "item": lambda records: _encoded(ROW.pack(*ROW.unpack_from(records)[:5], 999, 0) + records),
    "stranger": lambda records: {"satisfied": [999]},
    "misspelt": lambda records: {"sends": []},
    "unanswered": lambda records: {"done": False},
}


class Gossip(WordOfMouth):
    """Correct, with an option of its own, direct messages, data and an inbox order that matters."""

    def __init__(self, seat, *, thanks: int = 1):
        super().__init__(seat)
        self.thanks = thanks

    def on_messages(self, messages):
        tips = [message for message in messages if message.kind == Kind.TIP]
        for tip in tips[: self.thanks]:
            self.send(tip.sender, Kind.FEEDBACK, tip.item, data=(self.tick, 7))
        super().on_messages(tips)


class Mood(enum.Enum):
    QUIET = "quiet"
    LOUD = "loud"


class Moody(Protocol):
    """Options that plain data cannot carry as they are."""

    def __init__(
        self,
        seat: "OnlyForTypeCheckers",  # noqa: F821
        *,
        mood: Mood = Mood.QUIET,
        limit: float = float("inf"),
        floor: int | None = None,
        pick=max,
    ):
        super().__init__(seat)
        self.talks = mood is Mood.LOUD and pick(limit, 0) > 1e9 and floor is None

    def on_find(self, item, verdict):
        if self.talks:
            self.tell(item)


class Ponders(WordOfMouth):
    def __init__(self, seat, *, seconds: float):
        super().__init__(seat)
        self.seconds = seconds

    def on_find(self, item, verdict):
        time.sleep(self.seconds)
        super().on_find(item, verdict)


class NeverAsks(WordOfMouth):
    """Switches off the repair of gaps in the worker that hosts it."""

    def __init__(self, seat):
        from tipoff_peer.live.node import Node

        super().__init__(seat)
        Node.ask = lambda node, refs: None


class DiesMidTick(WordOfMouth):
    """One peer's process is killed from outside the harness, with mail half read."""

    def __init__(self, seat, *, victim: int, at_tick: int, marker: str):
        super().__init__(seat)
        self.doom, self.marker = (victim, at_tick), marker

    def on_caught_up(self):
        if (
            self.seat.user == self.doom[0]
            and self.tick >= self.doom[1]
            and not os.access(self.marker, os.F_OK)
        ):
            os.close(os.open(self.marker, os.O_CREAT))
            os.kill(os.getpid(), signal.SIGKILL)


class Witness(WordOfMouth):
    """Writes down which process each peer runs in, and what that process has imported."""

    def __init__(self, seat, *, log: str):
        super().__init__(seat)
        heavy = [name for name in ("numpy", "scipy", "numba", "networkx", "pandas") if name in sys.modules]
        file = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.write(file, f"{seat.user} {os.getpid()} {','.join(heavy) or '-'}\n".encode())
        os.close(file)
