"""A protocol of your own, after the idea of WhatsUp: listen to the users whose likes are most like yours.

Peers swap profiles, and each follows the `view` others with the highest cosine similarity. A liked item goes
to all followers; a disliked one goes to a single follower, for at most `dislike_hops` dislikes in a row.

    tipoff run examples/adaptive.toml --on sim --set protocol.kind=whatsup:WhatsUp
"""

from collections.abc import Sequence
from math import sqrt
from typing import Annotated

from annotated_types import Ge

from tipoff_peer import Kind, Message, Protocol, Seat, Verdict
from tipoff_peer.draws import draw

PROFILE = 64
"""The latest likes that stand for a user's taste."""


class WhatsUp(Protocol):
    def __init__(
        self, seat: Seat, *, view: Annotated[int, Ge(1)] = 10, dislike_hops: Annotated[int, Ge(0)] = 1
    ) -> None:
        super().__init__(seat)
        self.view, self.dislike_hops = view, dislike_hops
        self.stream = seat.stream("whatsup")
        self.likes: list[int] = []
        self.done: set[int] = set()
        self.unread: dict[int, list[Message]] = {}
        self.followers, self.sources = set(seat.neighbours), set(seat.neighbours)
        self.similarity: dict[int, float] = {}
        self.candidates = set(seat.neighbours)

    def on_messages(self, messages: Sequence[Message]) -> None:
        # An inbox has no order of its own, so give it one.
        for message in sorted(messages, key=lambda m: (m.sender, m.kind, m.item, m.data)):
            if message.kind == Kind.FOLLOW:
                self.followers.add(message.sender)
            elif message.kind == Kind.UNFOLLOW:
                self.followers.discard(message.sender)
            elif message.kind != Kind.TIP:
                self.compare(message)
            elif message.item in self.unread:
                self.unread[message.item].append(message)
            elif message.item not in self.done:
                self.unread[message.item] = [message]
                self.sample(message.item)

    def on_verdict(self, item: int, verdict: Verdict) -> None:
        if item in self.done:  # The user found it while the verdict was pending.
            return
        self.done.add(item)
        tips = self.unread.pop(item, [])
        audience = sorted(self.followers - {tip.sender for tip in tips})
        if verdict > Verdict.DISLIKE:
            self.likes = [*self.likes[1 - PROFILE :], item]
            for follower in audience:
                self.send(follower, Kind.TIP, item, (0,))
            if self.candidates and self.pick(range(2 + len(self.likes) // 8), ~item) == 0:
                self.show_profile(self.pick(sorted(self.candidates), item), Kind.INTRODUCE)
        elif tips and audience and (dislikes := min(tip.data[0] for tip in tips)) < self.dislike_hops:
            self.send(self.pick(audience, item), Kind.TIP, item, (dislikes + 1,))

    def on_find(self, item: int, verdict: Verdict) -> None:
        self.on_verdict(item, verdict)

    def pick(self, choices: Sequence[int], occasion: int) -> int:
        """Randomness comes only from draws, so that a run can be repeated."""
        bits: int = draw(self.stream, occasion % 2**32)
        return choices[bits % len(choices)]

    def show_profile(self, to: int, kind: Kind) -> None:
        nearest = self.nearest()
        self.send(to, kind, data=(len(nearest), *nearest, *self.likes))

    def nearest(self) -> list[int]:
        return sorted(self.similarity, key=lambda user: (-self.similarity[user], user))[: self.view]

    def compare(self, message: Message) -> None:
        """Score the sender's profile, note its nearest users, and follow the best of all those seen."""
        split = 1 + message.data[0]
        its_nearest, its_likes = message.data[1:split], message.data[split:]
        if message.kind == Kind.INTRODUCE:
            self.show_profile(message.sender, Kind.FEEDBACK)
        self.candidates |= set(its_nearest) - {self.seat.user}
        if shared := len(set(its_likes) & set(self.likes)):
            self.similarity[message.sender] = shared / sqrt(len(its_likes) * len(self.likes))
        wanted = set(self.nearest())
        if len(wanted) < self.view:  # Until the view is full, the neighbours stay.
            wanted |= self.sources
        for user in sorted(wanted ^ self.sources):
            self.send(user, Kind.FOLLOW if user in wanted else Kind.UNFOLLOW)
        self.sources = wanted
