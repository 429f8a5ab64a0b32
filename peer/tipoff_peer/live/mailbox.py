"""One peer's numbered packets, in and out, without I/O."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from tipoff_broker.delivery import Series
from tipoff_broker.orders import RawRef
from tipoff_broker.packets import Packet
from tipoff_peer.protocol import Kind, Message
from tipoff_peer.records import EVERYONE

M = TypeVar("M")
"""What packets hold: a protocol's messages, or the game's words."""

_KINDS = {kind.value: kind for kind in Kind}


@lru_cache(maxsize=8192)
def decode(sender: int, payload: bytes) -> tuple[RawRef, list[Message]]:
    """Neighbours in one process get the same bytes, and parse them once. Raises ValueError or KeyError."""
    packet = Packet.model_validate_json(payload)
    messages = [Message(sender, _KINDS[kind], item, data, skip) for kind, item, data, skip in packet.messages]
    return (sender, packet.direct, packet.seq), messages


class Mailbox(Generic[M]):
    __slots__ = ("_sent", "_series", "unread")

    def __init__(self) -> None:
        self.unread: dict[RawRef, tuple[bytes, list[M]]] = {}
        self._series: dict[int, Series] = {}
        self._sent: dict[int, list[bytes]] = {}

    def has(self, ref: RawRef) -> bool:
        """Whether the packet has ever arrived."""
        series = self._series.get(2 * ref[0] + ref[1])
        return series is not None and ref[2] in series

    def accept(self, ref: RawRef, payload: bytes, messages: list[M]) -> range | None:
        """None for a repeat. Otherwise the numbers before it that now prove missing."""
        sender, direct, seq = ref
        series = self._series.get(2 * sender + direct)
        if series is None:
            series = self._series[2 * sender + direct] = Series()
        elif seq in series:
            return None
        self.unread[ref] = payload, messages
        return series.add(seq)

    def take(self, refs: Iterable[RawRef]) -> tuple[list[tuple[int, bytes]], list[M]]:
        """Those of these packets that are unread, as (sender, payload), and their messages."""
        packets, inbox = [], []
        for ref in refs:
            if entry := self.unread.pop(ref, None):
                packets.append((ref[0], entry[0]))
                inbox += entry[1]
        return packets, inbox

    def pack(
        self, told: Sequence[Message], sent: Mapping[int, Sequence[Message]]
    ) -> list[tuple[int, int, bytes]]:
        """Number one step's messages and keep them. Returns (receiver or EVERYONE, seq, payload)."""
        packed = []
        for to, messages in {EVERYONE: told, **sent}.items():
            if messages:
                series = self._sent.setdefault(to, [])
                rows = [(message.kind, message.item, message.data, message.skip) for message in messages]
                packet = Packet(seq=len(series) + 1, direct=to != EVERYONE, messages=rows)
                series.append(packet.model_dump_json(exclude_defaults=True).encode())
                packed.append((to, packet.seq, series[-1]))
        return packed

    def keep(self, to: int, seq: int, payload: bytes) -> None:
        """Keep a packet that has its number already."""
        series = self._sent.setdefault(to, [])
        series += [b""] * (seq - len(series))
        series[seq - 1] = payload

    def sent_before(self, to: int, seq: int) -> bytes | None:
        series = self._sent.get(to, ())
        return series[seq - 1] if seq <= len(series) else None
