"""What each user has done with each item, in two bits.

The bits of 16 consecutive users share a word. Words live in a hash table while few are in use, and in a plain
array once that is the smaller, so memory follows what happened and not users × items.
"""

from typing import NamedTuple, Self

import numpy as np

from tipoff.arrays import Array
from tipoff.compiled.jit import inlined, kernel
from tipoff.compiled.machine import prefetch
from tipoff.footprint import require
from tipoff_peer import draws

UNTRIED, TRIED, TOLD, SPENT = range(4)
"""A tip is spent once it has been read. Whoever tells later heard it, so what comes then is an echo."""

_LOW_BITS = 0x55555555
_SLOT_WORDS = 3
"""A slot of the hash table takes as much room as this many words."""


class Marks(NamedTuple):
    keys: Array
    """Each slot's word number, plus one. Empty if `words` is a plain array."""
    words: Array
    used: Array
    """One number: the slots that are taken."""
    first_user: int
    words_per_item: int
    items: int

    @classmethod
    def of(cls, users: range, items: int) -> Self:
        nothing = np.zeros(1, np.int64), np.zeros(1, np.uint32), np.zeros(1, np.int64)
        return cls(*nothing, users.start, -(-len(users) // 16), items)

    def enlarged(self, more: int) -> Self:
        """With room for this many more marks."""
        slots, plain = 1 << (3 * (int(self.used[0]) + more)).bit_length(), self.words_per_item * self.items
        keys, words = (slots, slots) if slots * _SLOT_WORDS < plain else (0, plain)
        require(8 * keys + 4 * words, "remembering which items its users have tried")
        larger = self._replace(
            keys=np.zeros(keys, np.int64), words=np.zeros(words, np.uint32), used=np.zeros(1, np.int64)
        )
        _move(self, larger)
        return larger

    def totals(self) -> tuple[int, int]:
        """How many (user, item) pairs are tried, and how many told."""
        tried = told = 0
        for words in np.array_split(self.words, 1 + len(self.words) // 2**16):
            tried += int(np.bitwise_count((words | words >> 1) & _LOW_BITS).sum())
            told += int(np.bitwise_count(words >> 1 & _LOW_BITS).sum())
        return tried, told


@inlined
def has_room(marks: Marks, more: int) -> bool:
    return bool(len(marks.keys) == 0 or 3 * (marks.used[0] + more) < 2 * len(marks.keys))


@inlined
def _slot(marks: Marks, word: int) -> int:
    if len(marks.keys) == 0:
        return word
    last = len(marks.keys) - 1
    slot: int = draws.mix(word) & last
    while marks.keys[slot] != word + 1:
        if marks.keys[slot] == 0:
            marks.keys[slot] = word + 1
            marks.used[0] += 1
        else:
            slot = (slot + 1) & last
    return slot


@inlined
def _word(marks: Marks, user: int, item: int) -> int:
    return item * marks.words_per_item + ((user - marks.first_user) >> 4)


@inlined
def expect_mark(marks: Marks, user: int, item: int) -> None:
    slot = _word(marks, user, item)
    if len(marks.keys):
        slot = draws.mix(slot) & (len(marks.keys) - 1)
        prefetch(marks.keys, slot)
    prefetch(marks.words, slot)


@inlined
def raise_mark(marks: Marks, user: int, item: int, mark: int) -> int:
    """Raise a mark to at least this, and return what it was."""
    slot, shift = _slot(marks, _word(marks, user, item)), 2 * ((user - marks.first_user) & 15)
    old = int(np.int64(marks.words[slot])) >> shift & 3
    marks.words[slot] += (max(old, mark) - old) << shift
    return old


@kernel
def _move(old: Marks, new: Marks) -> None:
    for slot in range(len(old.keys)):
        if old.keys[slot]:
            new.words[_slot(new, old.keys[slot] - 1)] = old.words[slot]
