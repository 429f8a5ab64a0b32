"""How much a peer may spend on looking for better sources. It has to earn it.

A search can pay in two places: in a *dense* graph, where word of mouth repeats itself, and among *divided*
tastes. A peer that sees signs of neither earns little, and so stays close to plain word of mouth.
"""

from tipoff_peer.protocols.adaptive.contacts import Contact, Contacts
from tipoff_peer.protocols.adaptive.model import Model

# In requests to catch up.
_PER_LIKE, _PER_DENSE_LIKE = 0.48, 0.22
_UNPROMISING_SHARE = 0.24
_PER_REQUESTED_LIKE = 1.1
_PER_NOVICE_TIP = 0.2
_PER_ENVY = 1.3
"""Low enough that no answer earns a whole request, so every search ends."""
_PER_FIND = 6.0
_MOST = 8.0

_HOPEFUL = 0.25
"""A like rate above which a peer has probably found others of its taste."""
_SPARSE, _DENSE = 8, 21
"""The neighbours' mean `crowd` at which density is 0, and 1."""
_AUDIENCE, _AUDIENCE_ASKS = 8, 3.0


class Budget:
    def __init__(self, model: Model[int], contacts: Contacts, eagerness: float) -> None:
        self._model, self._contacts, self._eagerness = model, contacts, eagerness
        self.asks = 0.0
        self.density = 0.0
        """From 0 to 1: how much plain word of mouth would waste on repeats around here."""
        self.divided = False
        """The peer has met somebody whose taste is nothing like its own."""
        self.spent = 0
        self._best_rate = 0.0
        self._crowd, self._tips = 0.0, 0

    @property
    def dense(self) -> bool:
        return self.density > 0.3

    @property
    def hopeful(self) -> bool:
        return self.divided and self._best_rate > _HOPEFUL

    @property
    def audience(self) -> int:
        """How many should hear of a young item. Probes stand in for the followers that are yet to come."""
        novice = _AUDIENCE_ASKS / (_AUDIENCE_ASKS + self.spent)
        return round(_AUDIENCE * novice * min(1, 2 * self.density) * self._eagerness)

    @property
    def _limited(self) -> float:
        """From 0 to 1: how much the limits hold back around here, which catching up has to make good."""
        return self.density * (1 - self._contacts.doubt)

    def affords(self, source: Contact) -> bool:
        """Whether to follow a new source. It brings repeats too, which savings or likes must pay for."""
        outstanding = max(0.4, 2 * self._model.usual)
        return self.hopeful or self.dense or self._model.chances([source.user])[0] >= outstanding

    def heard(self, sender: Contact, tip: bool) -> None:
        if sender.rate > self._best_rate:
            self._best_rate = sender.rate
        if tip and sender.neighbour:
            self._tips += 1
            self._crowd += (sender.crowd - self._crowd) / min(self._tips, 16)
            density = (self._crowd - _SPARSE) / (_DENSE - _SPARSE)
            self.density = 0 if density < 0 else 1 if density > 1 else density

    def dropped_by(self, follower: Contact) -> None:
        self.divided |= follower.rate < self._model.proven / 4

    def judged(self, liked: bool) -> None:
        self._earn(_PER_NOVICE_TIP * self.density / (1 + self.spent) ** 2)
        if liked:
            limited = self._limited
            share = 1 if self.divided else _UNPROMISING_SHARE + (1 - _UNPROMISING_SHARE) * limited
            # A user who likes most of what it gets has little left to gain.
            self._earn((_PER_LIKE * share + _PER_DENSE_LIKE * limited) * (1 - self._model.usual) ** 2)

    def caught_up(self) -> None:
        """The user likes an item that came on request."""
        self._earn(_PER_REQUESTED_LIKE * self._limited)

    def disappointed(self, sender: Contact) -> None:
        """A useless message from a peer that is far better served shows that a search would pay."""
        if self.divided:
            self._earn(_PER_ENVY * (sender.rate - self._model.usual - 0.1))

    def found(self) -> None:
        """A peer that has lost its sources, or never had any, has no other occasion to look for some."""
        if self.divided:
            self._earn(_PER_FIND * (max(self._best_rate, self._model.proven) - _HOPEFUL))

    def spend(self) -> None:
        self.asks -= 1
        self.spent += 1

    def _earn(self, asks: float) -> None:
        if asks > 0:
            # Finding one's own taste is also the way to quiet, so the dial does not hold that search back.
            eagerness = max(1, self._eagerness) if self.hopeful else self._eagerness
            self.asks = min(_MOST, self.asks + asks * eagerness)
