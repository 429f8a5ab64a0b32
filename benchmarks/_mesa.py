"""Word of mouth as a Mesa model, with simultaneous activation as in Mesa's own examples."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import mesa

Find = tuple[int, Sequence[bool], list[int]]
"""An item, who likes it, and who finds it."""


class User(mesa.Agent):
    def __init__(self, model: "WordOfMouth", node: int) -> None:
        super().__init__(model)
        self.node = node
        self.neighbours: list[User] = []
        self.tried: set[int] = set()
        self.inbox: list[tuple[int, User]] = []
        self.outbox: list[tuple[int, set[User]]] = []

    def read(self) -> None:
        if not self.inbox:
            return
        model, news = self.model, dict[int, set[User]]()
        for item, sender in self.inbox:
            model.spam += not model.likes[item][self.node]
            if item not in self.tried:
                news.setdefault(item, set()).add(sender)
        self.inbox.clear()
        for item, tellers in news.items():
            self.sample(item, tellers)

    def sample(self, item: int, tellers: set["User"]) -> None:
        self.tried.add(item)
        self.model.samples += 1
        if self.model.likes[item][self.node]:
            self.model.reached[item] += 1
            self.outbox.append((item, tellers))

    def tell(self) -> None:
        if not self.outbox:
            return
        for item, tellers in self.outbox:
            for neighbour in self.neighbours:
                if neighbour not in tellers:
                    neighbour.inbox.append((item, self))
            self.model.messages += len(self.neighbours) - len(tellers)
        self.outbox.clear()


class WordOfMouth(mesa.Model):
    def __init__(self, graph: Any) -> None:
        super().__init__(seed=1)
        self.users = [User(self, node) for node in graph]
        for user in self.users:
            user.neighbours = [self.users[node] for node in graph[user.node]]
        self.likes: dict[int, Sequence[bool]] = {}
        self.reached: Counter[int] = Counter()
        self.samples = self.messages = self.spam = 0

    def step(self, find: Find | None = None) -> None:
        before = self.messages
        self.agents.do("read")
        if find:
            item, self.likes[item], finders = find
            for node in finders:
                self.users[node].sample(item, set())
        self.agents.do("tell")
        self.running = self.messages > before

    def spread(self, finds: Iterable[Find]) -> None:
        """Release one item a step, and run until no tip is left."""
        for find in finds:
            self.step(find)
        while self.running:
            self.step()
