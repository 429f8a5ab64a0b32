"""End-to-end delivery, without I/O: number what you send, drop repeats, notice gaps, ask again.

Brokers and clients lose and repeat messages at every QoS, so nothing rests on them.
"""

from collections import deque
from collections.abc import Callable

from pydantic import BaseModel, ValidationError

MAX_GAP = 10_000
"""How many missing numbers one arrival may reveal. Any before those are asked for when they fall due."""


class Series:
    """Which numbers of one sender's series have arrived. Its size grows only with those out of order."""

    __slots__ = ("_beyond", "_highest", "whole")

    def __init__(self, whole: int = 0) -> None:
        self.whole = whole
        """Every number up to this one has arrived."""
        self._highest = whole
        self._beyond: set[int] | None = None

    def __contains__(self, seq: int) -> bool:
        return seq <= self.whole or (self._beyond is not None and seq in self._beyond)

    def add(self, seq: int) -> range:
        """Note a number that is new. Returns the numbers that its arrival shows to be missing."""
        gap = range(max(self._highest + 1, seq - MAX_GAP), seq)
        self._highest = max(self._highest, seq)
        if seq == self.whole + 1:
            self.whole = seq
            while self._beyond and self.whole + 1 in self._beyond:
                self.whole += 1
                self._beyond.remove(self.whole)
        elif self._beyond is None:
            self._beyond = {seq}
        else:
            self._beyond.add(seq)
        return gap


class Header(BaseModel):
    """The first line of a frame on a `Line`."""

    run: str | None
    seq: int
    """This frame's number. In a beat, which has no body, the last number used."""
    ack: int
    more: bool = False
    """The message goes on in the next frame."""
    again: bool = False
    """Send again everything after `ack`."""


def read_frame(frame: bytes) -> tuple[Header, bytes] | None:
    line, _, body = frame.partition(b"\n")
    try:
        return Header.model_validate_json(line), body
    except ValidationError:
        return None


class Line:
    """Messages in order and exactly once, both ways, between the harness and one worker.

    Each end calls `beat` now and then, which shows the other a lost last frame, and after every reconnection.
    """

    FRAME_BYTES = 100_000
    """Under the packet limit of common hosted brokers."""

    def __init__(self, send: Callable[[bytes], object], run: str | None = None) -> None:
        self.run = run
        self._send = send
        self._sent = 0
        self._unacknowledged: deque[tuple[int, bool, bytes]] = deque()
        self._received = 0
        self._parts: list[bytes] = []
        self._asked_after: int | None = None

    def post(self, message: bytes) -> None:
        for start in range(0, len(message), self.FRAME_BYTES):
            self._sent += 1
            end = start + self.FRAME_BYTES
            self._unacknowledged.append((self._sent, end < len(message), message[start:end]))
            self._send(self._frame(*self._unacknowledged[-1]))

    def beat(self, *, again: bool = False) -> None:
        self._send(self.beat_frame(again=again))

    def beat_frame(self, *, again: bool = False) -> bytes:
        return self._frame(self._sent, False, b"", again)

    def receive(self, header: Header, body: bytes) -> bytes | None:
        """Returns a message when this frame completes one."""
        while self._unacknowledged and self._unacknowledged[0][0] <= header.ack:
            self._unacknowledged.popleft()
        if header.again:
            for entry in self._unacknowledged:
                self._send(self._frame(*entry))
        if body and header.seq == self._received + 1:
            self._received += 1
            self._parts.append(body)
            if not header.more:
                message, self._parts = b"".join(self._parts), []
                return message
        elif header.seq > self._received and (not body or self._asked_after != self._received):
            self._asked_after = self._received  # A burst behind one gap asks once; a beat always does.
            self.beat(again=True)
        return None

    def _frame(self, seq: int, more: bool, body: bytes, again: bool = False) -> bytes:
        header = Header(run=self.run, seq=seq, ack=self._received, more=more, again=again)
        return header.model_dump_json(exclude_defaults=True).encode() + b"\n" + body
