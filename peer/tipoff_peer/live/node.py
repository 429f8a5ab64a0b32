"""One live peer: its agent, its mailbox and its own connection."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from tipoff_broker import topics
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.game import Word
from tipoff_broker.orders import Conditions, PeerSpec, RawRef
from tipoff_broker.packets import Ask
from tipoff_peer import draws
from tipoff_peer.agent import Agent
from tipoff_peer.live.mailbox import M, Mailbox, decode
from tipoff_peer.protocol import Message
from tipoff_peer.records import EVERYONE


@dataclass
class Surroundings:
    """What the peers of one worker have in common."""

    address: Address
    topics: topics.PeerTopics
    noise_stream: int
    on_packet: Callable[[int, RawRef], None]
    conditions: Conditions = field(default_factory=Conditions)
    wire: Counter[str] = field(default_factory=Counter)
    decode: Callable[[int, bytes], tuple[RawRef, list[Any]]] = field(default_factory=lambda: decode)


class Port(Generic[M]):
    """One peer's end of one kind of mail: tips, or the planner's game."""

    def __init__(self, spec: PeerSpec, around: Surroundings) -> None:
        self.user = spec.user
        self.mailbox: Mailbox[M] = Mailbox()
        self.connection: Connection | None = None
        self.backlog: list[tuple[str, bytes]] | None = None
        """What arrives while the peer is paused. None when it is not."""
        self._spec, self._around = spec, around
        self._arrivals = 0
        on_lists = [around.topics.on_list(spec.user, number) for number in spec.lists]
        self._own_topics = on_lists or [around.topics.own(spec.user)] * bool(spec.neighbours)

    @property
    def filters(self) -> list[str]:
        """For what the neighbours publish."""
        spec, names = self._spec, self._around.topics
        return [*map(names.own, spec.neighbours), *(names.on_list(None, number) for number in spec.lists)]

    def resume(self) -> None:
        backlog, self.backlog = self.backlog, None
        for topic, payload in backlog or ():
            self._read(topic, payload)

    def publish(self, to: int, payload: bytes) -> None:
        for topic in self._own_topics if to == EVERYONE else [self._around.topics.mail(self.user, to)]:
            self._send(topic, payload)

    def ask(self, refs: Iterable[RawRef]) -> None:
        by_sender: dict[int, list[tuple[bool, int]]] = {}
        for sender, direct, seq in refs:
            by_sender.setdefault(sender, []).append((direct, seq))
        for sender, packets in by_sender.items():
            payload = Ask(packets=packets).model_dump_json().encode()
            self._send(self._around.topics.ask(self.user, sender), payload, "asks")

    def _send(self, topic: str, payload: bytes, repair: str | None = None) -> None:
        if self.connection and self.connection.send(topic, payload):
            wire = self._around.wire
            wire["publishes"] += 1
            wire["bytes"] += len(payload)
            if repair:
                wire[repair] += 1
                wire["repair_bytes"] += len(payload)

    def arrive(self, topic: str, payload: bytes) -> None:
        """Partitions, drops and delays strike here, between the socket and the peer."""
        around = self._around
        around.wire["arrivals"] += 1
        if not around.conditions.cuts and not around.conditions.noise:
            self._read(topic, payload)
        elif (delay_seconds := self._fate(topic)) is None:
            around.wire["dropped"] += 1
        elif delay_seconds:
            asyncio.get_running_loop().call_later(delay_seconds, self._read, topic, payload)
        else:
            self._read(topic, payload)

    def _fate(self, topic: str) -> float | None:
        """How long a packet is held up, or None if it is lost."""
        around, sender = self._around, topics.sender_of(topic)
        if any((sender in side) != (self.user in side) for side in around.conditions.cuts):
            return None
        noises = [n for n in around.conditions.noise if n.users is None or {sender, self.user} & n.users]
        self._arrivals += 1
        luck = draws.unit(draws.draw(draws.draw(around.noise_stream, self._spec.key), self._arrivals))
        # A repair takes an ask and a resend. Were both lost at a rate of 0.9, it would need 100 tries.
        if luck < max((noise.rate for noise in noises), default=0) / (2 if topics.is_ask(topic) else 1):
            return None
        return float(luck * sum(noise.delay_ms for noise in noises) / 1000)

    def _read(self, topic: str, payload: bytes) -> None:
        if self.connection is None:
            return
        if self.backlog is not None:
            self.backlog.append((topic, payload))
            return
        try:
            sender = topics.sender_of(topic)
            if sender == self.user:  # MQTT 3.1.1 gives a list's members their own publishes too.
                return
            if topics.is_ask(topic):
                self._answer(sender, Ask.model_validate_json(payload))
                return
            ref, messages = self._around.decode(sender, payload)
        except (ValueError, KeyError):
            self._around.wire["malformed"] += 1
            return
        gap = self.mailbox.accept(ref, payload, messages)
        if gap is None:
            self._around.wire["repeats"] += 1
            return
        if gap:
            self.ask((sender, ref[1], seq) for seq in gap)
        self._around.on_packet(self.user, ref)

    def _answer(self, asker: int, ask: Ask) -> None:
        for direct, seq in ask.packets:
            if payload := self.mailbox.sent_before(asker if direct else EVERYONE, seq):
                self._send(self._around.topics.mail(self.user, asker), payload, "resent")


class Node(Port[Message]):
    def __init__(self, spec: PeerSpec, agent: Agent, around: Surroundings, game: Port[Word] | None) -> None:
        super().__init__(spec, around)
        self.agent = agent
        self._game = game

    @property
    def ports(self) -> list[Port[Any]]:
        return [self, self._game] if self._game else [self]

    async def connect(self, patience_seconds: float) -> None:
        spec, around, game = self._spec, self._around, self._game
        filters = [around.topics.all_to(spec.user), *self.filters, *(game.filters if game else ())]
        account = topics.peer_account(spec.user)
        address = (
            replace(around.address, username=account, password=spec.password)
            if spec.password
            else around.address
        )
        self.connection = Connection(
            address,
            f"{around.topics.run}-{account}",
            filters,
            self._sort if game else self.arrive,
            self._count_connect,
        )
        for port in self.ports:
            port.connection = self.connection
        await self.connection.open(patience_seconds)

    async def disconnect(self, *, abruptly: bool) -> None:
        connection = self.connection
        for port in self.ports:
            port.connection = None
        if connection:
            await connection.close(abruptly=abruptly)

    def _sort(self, topic: str, payload: bytes) -> None:
        (self._game if self._game and topics.is_game(topic) else self).arrive(topic, payload)

    def _count_connect(self) -> None:
        self._around.wire["connects"] += 1
