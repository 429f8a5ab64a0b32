"""What peers publish to each other. docs/wire.md describes it."""

from typing import NamedTuple

from pydantic import BaseModel, PositiveInt


class Ref(NamedTuple):
    """Names a packet, from its receiver's side."""

    sender: int
    direct: bool
    seq: int


class Packet(BaseModel):
    """One step's messages for all neighbours, or for one user. The topic names the sender."""

    seq: PositiveInt
    """From 1. Packets for all neighbours are numbered in one series, and those for each user in another."""
    direct: bool = False
    messages: list[tuple[int, int, tuple[int, ...], frozenset[int]]]
    """Kind, item, data, and the neighbours for whom it is an echo."""


class Ask(BaseModel):
    """Asks for packets again, each as (direct, seq)."""

    packets: list[tuple[bool, PositiveInt]]
