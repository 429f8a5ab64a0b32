"""The records sorted by event, with every send matched against its receipts."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tipoff.arrays import Bools, Ints, pack, surplus
from tipoff.outcome import Records
from tipoff.world import Network
from tipoff_peer import Kind
from tipoff_peer.records import EVERYONE, Event


@dataclass(frozen=True)
class Table:
    """Records as columns. `row` is each one's place among all records."""

    row: Ints
    tick: Ints
    user: Ints
    kind: Ints
    other: Ints
    item: Ints
    value: Ints

    @classmethod
    def of(cls, records: Records, chosen: Bools) -> Self:
        rows = np.flatnonzero(chosen)
        taken = records.take(rows)
        return cls(rows, *(np.ascontiguousarray(taken[field.name]) for field in fields(cls)[1:]))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Ints | Bools | slice) -> Self:
        return type(self)(*(column[index] for column in vars(self).values()))

    def __add__(self, more: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(more).values(), strict=True)))

    def of_kind(self, *kinds: Kind) -> Self:
        wanted = np.zeros(len(Kind), bool)
        wanted[list(kinds)] = True
        chosen = wanted[self.kind]
        return self if chosen.all() else self[chosen]


class Traffic:
    def __init__(self, records: Records, network: Network) -> None:
        events = np.ascontiguousarray(records["event"])
        tables = [Table.of(records, events == event) for event in Event]
        self.explored, self.suggested, self.satisfied, sent, skipped, self.received, self.echoes = tables
        self.told, self.direct = sent[sent.other == EVERYONE], sent[sent.other != EVERYONE]
        self.skipped = skipped[network.adjacent(skipped.user, skipped.other)]

        positions, audience = network.audience(self.told.user)
        sends, read, marked = self.told + self.direct, self.received, self.skipped
        positions = np.concatenate([positions, np.arange(len(self.told), len(sends))])
        receivers = np.concatenate([audience, self.direct.other])
        # Every copy of a send must be cancelled by a receipt, or by its sender marking it as an echo.
        keys = pack(
            np.concatenate([sends.user[positions], marked.user, read.other, self.echoes.other]),
            np.concatenate([receivers, marked.other, read.user, self.echoes.user]),
            np.concatenate([sends.item[positions], marked.item, read.item, self.echoes.item]),
            np.concatenate([sends.kind[positions], marked.kind, read.kind, self.echoes.kind]),
        )
        copies, cancelling, echoes = np.split(keys, [len(positions), len(keys) - len(self.echoes)])
        unread, unsent = surplus(copies, cancelling)

        self.unread = sends[positions[unread]]
        """The messages that nobody read, one row per recipient."""
        self.unread.other[:] = receivers[unread]
        self.unsent = (
            read[unsent[unsent >= len(marked)] - len(marked)]
            + self.echoes[surplus(cancelling[: len(marked)], echoes)[1]]
        )
        """The receipts that no send accounts for."""
