"""How much a peer may spend on looking for better sources. It has to earn it.

Where word of mouth wastes little and nobody is well served, nothing can be gained and little is earned, so
the protocol stays close to plain word of mouth.
"""

from tipoff_peer.protocols.adaptive.contacts import Contact
from tipoff_peer.protocols.adaptive.model import Model

# In requests to catch up.
_PER_LIKE, _PER_DENSE_LIKE = 0.48, 0.27
_PER_TIP_SPARED = 0.004
_PER_NOVICE_TIP = 0.4
_PER_ENVY = 0.7
_PER_FIND = 6.0
_MOST = 8.0

_HOPEFUL = 0.25
"""A like rate above which a peer has probably found others of its taste."""
_SPARSE, _DENSE = 1.0, 2.7
"""The likers among a neighbour's own neighbours, per item. When they are many, repeats abound."""
_AUDIENCE, _AUDIENCE_ASKS = 16, 3.0
_FOLLOW_DENSITY, _FOLLOW_CHANCE = 0.3, 0.4


class Budget:
    def __init__(self, model: Model[int], eagerness: float) -> None:
        self._model, self._eagerness = model, eagerness
        self.asks = 0.0
        self._spent = 0
        self._likes_since_find: int | None = None
        self._best_rate = 0.0
        self._branching, self._tips = 0.0, 0
        self.density = 0.0
        """From 0 to 1: how much plain word of mouth would waste on repeats around here."""

    @property
    def hopeful(self) -> bool:
        return self._best_rate > _HOPEFUL

    @property
    def audience(self) -> int:
        """How many should hear of a young item. Probes stand in for the followers that are yet to come."""
        novice = _AUDIENCE_ASKS / (_AUDIENCE_ASKS + self._spent)
        return round(_AUDIENCE * novice * min(1, 2 * self.density) * self._eagerness)

    def affords(self, source: Contact) -> bool:
        """Whether to follow a new source. It brings repeats too, which savings or likes must pay for."""
        if self.hopeful or self.density >= _FOLLOW_DENSITY:
            return True
        return self._model.chances([source.user])[0] >= _FOLLOW_CHANCE

    def heard(self, sender: Contact, tip: bool) -> None:
        if sender.rate > self._best_rate:
            self._best_rate = sender.rate
        if tip and sender.neighbour:
            self._tips += 1
            self._branching += (sender.branching - self._branching) / min(self._tips, 16)
            density = (self._branching - _SPARSE) / (_DENSE - _SPARSE)
            self.density = 0 if density < 0 else 1 if density > 1 else density

    def judged(self, liked: bool) -> None:
        if liked and self._likes_since_find is not None:
            self._likes_since_find += 1
        # A user who likes most of what it gets has little left to gain.
        reward = liked * (_PER_LIKE + _PER_DENSE_LIKE * self.density) * (1 - self._model.usual) ** 2
        self._earn(reward + _PER_NOVICE_TIP * self.density / (1 + self._spent) ** 2)

    def spared(self, tips: int) -> None:
        self._earn(_PER_TIP_SPARED * tips * self.density)

    def disappointed(self, sender: Contact) -> None:
        """A useless message from a peer that is far better served shows that a search would pay."""
        self._earn(_PER_ENVY * (sender.rate - self._model.usual - 0.1))

    def found(self) -> None:
        """A peer that has liked next to nothing since its last find has lost its sources, or never had any."""
        if self._likes_since_find is not None and self._likes_since_find <= 2:
            self._earn(_PER_FIND * (max(self._best_rate, self._model.proven) - _HOPEFUL))
        self._likes_since_find = 0

    def spend(self) -> None:
        self.asks -= 1
        self._spent += 1

    def _earn(self, asks: float) -> None:
        if asks > 0:
            self.asks = min(_MOST, self.asks + asks * self._eagerness)
