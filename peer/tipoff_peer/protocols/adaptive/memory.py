"""Which items a peer has met, and the summary of them that it shows to others."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from struct import pack, unpack

from tipoff_peer.draws import mix
from tipoff_peer.protocol import Message

ITEMS = 100_000
"""An item is forgotten, and so could be tried and announced again, once this many newer ones have come."""
_SUMMARISED = 1024
_BITS_PER_ITEM = 8
_MOST_BITS = _SUMMARISED * _BITS_PER_ITEM


class Memory:
    def __init__(self) -> None:
        self.verdicts: OrderedDict[int, bool] = OrderedDict()
        """Whether the user likes each item, oldest first. False while the verdict is pending."""
        self.unread: dict[int, list[Message]] = {}
        """The tips of each item whose verdict is pending."""
        self._filter = 0
        self._in_filter = 0
        self._new = 0

    def remember(self, item: int, liked: bool) -> None:
        self._new += item not in self.verdicts
        self.verdicts[item] = liked
        if len(self.verdicts) > ITEMS:
            self.unread.pop(self.verdicts.popitem(last=False)[0], None)

    def summary(self) -> tuple[int, ...]:
        """A Bloom filter of the latest items, at one or two bytes each, for `Seen` to read."""
        if self._in_filter + self._new > _SUMMARISED:
            self._filter, self._in_filter, self._new = 0, 0, _SUMMARISED * 3 // 4
        for item in islice(reversed(self.verdicts), self._new):
            one, other = fingerprint(item)
            self._filter |= 1 << one | 1 << other
        self._in_filter, self._new = self._in_filter + self._new, 0
        bits, size = self._filter, _MOST_BITS
        while size // 2 >= max(32, self._in_filter * _BITS_PER_ITEM):
            size //= 2
            bits = bits >> size | bits & (1 << size) - 1
        return unpack(f"<{size // 32}I", bits.to_bytes(size // 8, "little"))


@lru_cache(maxsize=8192)
def fingerprint(item: int) -> tuple[int, int]:
    """The item's two places in a filter of the largest size."""
    bits: int = mix(item + 1)
    return divmod(bits % _MOST_BITS**2, _MOST_BITS)


class Seen:
    """Another peer's summary. It errs only by claiming an item that the peer has not met, at most 1 in 20."""

    def __init__(self, summary: Sequence[int]) -> None:
        self._bytes = pack(f"<{len(summary)}I", *summary)
        self._last = len(self._bytes) - 1

    def __contains__(self, places: tuple[int, int]) -> bool:
        (one, other), table, last = places, self._bytes, self._last
        return table[one >> 3 & last] >> (one & 7) & table[other >> 3 & last] >> (other & 7) & 1 == 1
