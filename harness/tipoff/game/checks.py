"""The game's invariants, checked on the notes of senders and receivers alike."""

from collections import Counter

from tipoff.outcome import Check
from tipoff_broker.game import Note, Word
from tipoff_broker.topics import PLANNER
from tipoff_peer.records import EVERYONE
from tipoff_planner import Graph

_ADVICE = {"agent", "messages", "advice"}
_NAMES = ("one-answer", "rewards-private", "advice-private")


class Checks:
    def __init__(self, graph: Graph) -> None:
        self._ids = graph.ids
        self.answers: dict[int, Word] = {}
        """The first advice for each agent."""
        self._violations: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def take(self, note: Note) -> None:
        if note.receiver == PLANNER:
            return
        if note.sender != PLANNER:
            # The action is all that a peer may tell another.
            for field in set(note.fields) - {"took"}:
                self._leak("advice-private" if field in _ADVICE else "rewards-private", note, repr(field))
            return
        for field in set(note.fields) - _ADVICE:
            self._leak("rewards-private", note, repr(field))
        if note.word and note.word.advice:
            if note.word.agent != note.receiver:
                self._leak("advice-private", note, "another's advice")
            else:
                self._compare(note.receiver, note.word)

    def results(self) -> list[Check]:
        return [Check(name, self._violations[name], self._examples.get(name)) for name in _NAMES]

    def _compare(self, agent: int, word: Word) -> None:
        first = self.answers.setdefault(agent, word)
        if (first.messages, first.advice) != (word.messages, word.advice):
            before, now = (
                [told.messages[n] if n >= 0 else None for n in told.advice] for told in (first, word)
            )
            if rounds := [n for n, (one, other) in enumerate(zip(before, now, strict=True)) if one != other]:
                example = f"the planner gave {self._name(agent)} two different answers in round {rounds[0]}"
                self._break("one-answer", example, len(rounds))

    def _leak(self, name: str, note: Note, what: str) -> None:
        self._break(name, f"{self._name(note.sender)} sent {what} to {self._name(note.receiver)}", 1)

    def _break(self, name: str, example: str, times: int) -> None:
        self._violations[name] += times
        self._examples.setdefault(name, example)

    def _name(self, user: int) -> str:
        others = {PLANNER: "the planner", EVERYONE: "all neighbours"}
        return others.get(user) or f"user {self._ids[user]!r}"
