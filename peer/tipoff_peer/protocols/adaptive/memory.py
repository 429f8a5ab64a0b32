"""Which items a peer has met, and the summary of them that it shows to others."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from struct import error, pack, unpack

from tipoff_peer.draws import mix
from tipoff_peer.protocol import Message

ITEMS = 100_000
"""An item may be forgotten, and so be tried and announced again, once this many newer ones have come."""
COPIES = 1024
"""The most tips kept of one item while its verdict is pending."""
_SUMMARISED = 1024
_BITS_PER_ITEM = 8
_MOST_BITS = _SUMMARISED * _BITS_PER_ITEM

Fingerprint = tuple[int, int, int, int, int]
"""An item and its two places in a filter of the largest size, each as a byte's index and a mask."""


class Memory:
    def __init__(self) -> None:
        self.verdicts: dict[int, bool] = {}
        """Whether the user likes each item, oldest first. False while the verdict is pending."""
        self.unread: dict[int, list[Message]] = {}
        """The tips of each item whose verdict is pending."""
        self._filter = bytearray(_MOST_BITS // 8)
        self._in_filter = 0
        self._new = 0

    def remember(self, item: int, liked: bool) -> None:
        self._new += item not in self.verdicts
        self.verdicts[item] = liked
        # Many at a time, since a dict is slow to find its oldest key after that was removed.
        if len(self.verdicts) > ITEMS + ITEMS // 64:
            for old in list(islice(self.verdicts, len(self.verdicts) - ITEMS)):
                del self.verdicts[old]
                self.unread.pop(old, None)

    def hold(self, item: int, tips: list[Message]) -> None:
        """Keep an item's tips until its verdict comes."""
        held = self.unread.setdefault(item, [])
        held += tips[: COPIES - len(held)]

    def summary(self) -> tuple[int, ...]:
        """A Bloom filter of the latest items, at one or two bytes each, for `Seen` to read."""
        if self._in_filter + self._new > _SUMMARISED:
            self._filter, self._in_filter, self._new = bytearray(_MOST_BITS // 8), 0, _SUMMARISED * 3 // 4
        table, new = self._filter, islice(reversed(self.verdicts), self._new)
        for _, one, one_bit, other, other_bit in map(fingerprint, new):
            table[one] |= one_bit
            table[other] |= other_bit
        self._in_filter, self._new = self._in_filter + self._new, 0
        bits, size = int.from_bytes(table, "little"), _MOST_BITS
        while size // 2 >= max(32, self._in_filter * _BITS_PER_ITEM):
            size //= 2
            bits = bits >> size | bits & (1 << size) - 1
        return unpack(f"<{size // 32}I", bits.to_bytes(size // 8, "little"))


@lru_cache(maxsize=8192)
def fingerprint(item: int) -> Fingerprint:
    one, other = divmod(mix(item + 1) % _MOST_BITS**2, _MOST_BITS)
    return item, one >> 3, 1 << (one & 7), other >> 3, 1 << (other & 7)


class Seen:
    """Another peer's summary. It errs only by claiming an item that the peer has not met, at most 1 in 20."""

    __slots__ = ("_bytes",)

    def __init__(self, summary: Sequence[int]) -> None:
        """One that `Memory.summary` cannot have made claims every item, so its sender is offered none."""
        size, self._bytes = len(summary), b"\xff"
        if size.bit_count() == 1 and 32 * size <= _MOST_BITS:
            with suppress(error):
                self._bytes = pack(f"<{size}I", *summary)

    def lacks(self, fingerprints: Iterable[Fingerprint]) -> list[int]:
        """Those of the items that the peer has surely not met."""
        table = self._bytes * (_MOST_BITS // 8 // len(self._bytes))
        return [
            item
            for item, one, one_bit, other, other_bit in fingerprints
            if not (table[one] & one_bit and table[other] & other_bit)
        ]
