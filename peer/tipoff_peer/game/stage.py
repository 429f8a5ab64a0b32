"""The game in one worker. Its packets share each peer's connection, and are numbered and counted apart."""

import pkgutil
from collections.abc import Callable
from dataclasses import replace

from tipoff_broker.game import Mail, Note, Part, Played, Role, Turn, Word
from tipoff_broker.orders import PeerSpec, RawRef
from tipoff_broker.topics import GameTopics
from tipoff_peer.live.journal import Scene
from tipoff_peer.live.node import Port, Surroundings


def _decode(sender: int, payload: bytes) -> tuple[RawRef, list[Word]]:
    word = Word.model_validate_json(payload)
    return (sender, word.direct, word.seq), [word]


def _words(packets: list[tuple[int, bytes]]) -> Mail:
    return [(other, Word.model_validate_json(payload)) for other, payload in packets]


class Stage:
    def __init__(self, part: Part, around: Surroundings, on_packet: Callable[[int, RawRef], None]) -> None:
        self.around = replace(
            around,
            topics=GameTopics(around.topics.run),
            on_packet=self._note,
            decode=_decode,
            wire=type(around.wire)(),
        )
        self.ports: dict[int, Port[Word]] = {}
        self._part, self._on_packet = part, on_packet
        self._role: type[Role] = pkgutil.resolve_name(part.role)
        self._roles: dict[int, Role] = {}
        self._played = Played()

    def seat(self, spec: PeerSpec) -> Port[Word]:
        """With no memory of an earlier life."""
        self._roles[spec.user] = self._role(self._part)
        self.ports[spec.user] = Port(spec, self.around)
        return self.ports[spec.user]

    def play(self, turn: Turn) -> Scene:
        """What it returns is to be journalled, and then published."""
        role, mailbox = self._roles[turn.user], self.ports[turn.user].mailbox
        packets, words = mailbox.take(turn.packets)
        read = [(sender, word) for (sender, _), word in zip(packets, words, strict=True)]
        sent = [(to, word, word.encode()) for to, word in role.play(turn, read)]
        for to, word, payload in sent:
            mailbox.keep(to, word.seq, payload)
            self._played.notes.append(Note.of(turn.user, to, word, arrived=False))
        self._played.taken, self._played.void = True, role.news()
        return {
            "read": [packet for packet, word in zip(packets, words, strict=True) if word.direct],
            "sent": [(to, payload) for to, _, payload in sent],
        }

    def recall(self, user: int, scene: Scene) -> None:
        sent = _words(scene["sent"])
        self._roles[user].recall(_words(scene["read"]), sent)
        for (to, word), (_, payload) in zip(sent, scene["sent"], strict=True):
            self.ports[user].mailbox.keep(to, word.seq, payload)

    def report(self) -> Played:
        played, self._played = self._played, Played()
        return played

    def _note(self, user: int, ref: RawRef) -> None:
        _, (word,) = self.ports[user].mailbox.unread[ref]
        self._played.notes.append(Note.of(ref[0], user, word, arrived=True))
        self._on_packet(user, ref)
