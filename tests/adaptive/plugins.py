"""`Adaptive` under conditions that a simulated user and the simulator's post never create."""

import random

from tipoff_peer.protocols.adaptive.peer import Adaptive


class Shuffled(Adaptive):
    def on_messages(self, messages):
        super().on_messages(random.Random(self.tick).sample(messages, len(messages)))


class Late(Adaptive):
    """Each verdict comes at the first event at least five ticks after it was asked for."""

    def __init__(self, seat):
        super().__init__(seat)
        self.held = []

    def on_verdict(self, item, verdict):
        self.held.append((self.tick + 5, item, verdict))

    def on_messages(self, messages):
        super().on_messages(messages)
        while self.held and self.held[0][0] <= self.tick:
            super().on_verdict(*self.held.pop(0)[1:])
