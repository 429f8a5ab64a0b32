"""The cards that a peer has been shown, from which it tells others who shares their taste."""

from collections.abc import Sequence
from math import sqrt

from tipoff_peer.protocols.adaptive.notes import LEADS, Lead

CARDS = 48


class Introductions:
    def __init__(self, neighbours: Sequence[int]) -> None:
        self._neighbours = neighbours
        self._cards: dict[int, Sequence[int]] = {}

    def keep(self, user: int, likes: Sequence[int]) -> None:
        self._cards.pop(user, None)
        self._cards[user] = likes
        if len(self._cards) > CARDS:
            del self._cards[next(iter(self._cards))]

    def leads(self, asker: int, likes: set[int], tick: int) -> list[Lead]:
        """The holders of the cards most like the asker's, or failing that, any neighbour."""
        matches = [
            (shared / sqrt(len(card) + 2), user, shared)
            for user, card in self._cards.items()
            if user != asker and (shared := len(likes.intersection(card)))
        ]
        if matches:
            matches.sort(reverse=True)
            return [Lead(user, shared, (shared + len(likes)) // 2) for _, user, shared in matches[:LEADS]]
        others = [user for user in self._neighbours if user != asker]
        return [Lead(others[(tick + asker) % len(others)], 0, 0)] if others else []
