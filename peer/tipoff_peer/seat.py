"""What a peer knows before anything happens. Its user's taste is not part of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tipoff_peer.draws import draw, stream_for


@dataclass(frozen=True)
class Catalogue:
    """What is public. Users and items are numbered from 0, in the order of their ids."""

    seed: int
    users: int
    items: int
    item_keys: Sequence[int] | None = None
    """What stands for each item in draws. None when the items' ids are their numbers."""
    tags: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """The tags of the items that have any."""

    def item_key(self, item: int) -> int:
        return item if self.item_keys is None else self.item_keys[item]

    @cached_property
    def _streams(self) -> dict[str, int]:
        return {}

    def stream(self, purpose: str) -> int:
        if purpose not in self._streams:
            self._streams[purpose] = stream_for(self.seed, purpose)
        return self._streams[purpose]


@dataclass
class Seat:
    """One user's place in the network."""

    catalogue: Catalogue
    user: int
    key: int
    circles: Sequence[Sequence[int]]
    """The members of each of its lists, shared among them; in a graph, one circle of its neighbours."""

    @cached_property
    def neighbours(self) -> list[int]:
        return sorted(set[int]().union(*self.circles) - {self.user})

    def stream(self, purpose: str) -> int:
        """This user's own random stream for a purpose, to pass to `draws.draw` with a tick or an item key."""
        stream: int = draw(self.catalogue.stream(purpose), self.key)
        return stream
