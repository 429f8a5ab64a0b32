"""Ids are text. Everything else works on their numbers, which follow the ids and never the rows of a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse, groupby, repeat
from typing import Self

import numpy as np

from tipoff.arrays import Ints
from tipoff_peer import draws


@dataclass(frozen=True)
class Ids:
    size: int
    written: Sequence[str] | None = None
    """In order: plain numbers by value, then other text. None when the ids are 0, 1, 2…"""

    @classmethod
    def of(cls, *labels: Iterable[str]) -> Self:
        # Readers give their labels sorted as text. This sort only merges them.
        every = [text for text, _ in groupby(sorted(chain(*labels)))]
        numbers = list(filter(draws.is_number, filter(str.isdigit, every)))
        texts = [] if len(numbers) == len(every) else list(filterfalse(set(numbers).__contains__, every))
        return cls(len(every), sorted(numbers, key=len) + texts)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, number: int) -> str:
        return str(number) if self.written is None else self.written[number]

    @property
    def names(self) -> Sequence[str]:
        return list(map(str, range(self.size))) if self.written is None else self.written

    @cached_property
    def keys(self) -> Ints:
        """What stands for each id in random draws."""
        if self.written is None:
            return np.arange(self.size, dtype=np.int64)
        return np.fromiter(map(draws.key, self.written), np.int64, self.size)

    def numbers(self, labels: Sequence[str]) -> Ints:
        """The number of each label, or -1 for one that is not here."""
        if self.written is not None:
            return np.fromiter(map(self._index.get, labels, repeat(-1)), np.int32, len(labels))
        found = (int(text) if draws.is_number(text) and int(text) < self.size else -1 for text in labels)
        return np.fromiter(found, np.int32, len(labels))

    def streams(self, seed: int, purpose: str) -> Ints:
        """Each one's own random stream for a purpose."""
        streams: Ints = draws.draw(draws.stream_for(seed, purpose), self.keys)
        return streams

    def shuffled(self, seed: int, purpose: str) -> Ints:
        return np.argsort(self.streams(seed, purpose))

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.names, range(self.size), strict=True))
