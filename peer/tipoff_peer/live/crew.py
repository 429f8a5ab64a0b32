"""The peers of one worker: bringing them up and down, and stepping them."""

import asyncio
from collections.abc import Iterable
from typing import Any

from tipoff_broker.game import Turn
from tipoff_broker.orders import Assign, Conditions, RawRef, Report
from tipoff_broker.topics import PLANNER
from tipoff_peer import protocols
from tipoff_peer.agent import Agent
from tipoff_peer.game.stage import Stage
from tipoff_peer.live.journal import Journal, Scene, Step
from tipoff_peer.live.mailbox import decode
from tipoff_peer.live.node import Node, Port, Surroundings
from tipoff_peer.options import arguments
from tipoff_peer.protocol import Verdict
from tipoff_peer.seat import Catalogue, Seat

_CONNECTING_AT_ONCE = 32
"""More would overflow a broker's listen queue, and each refused attempt costs a second."""


class Crew:
    def __init__(self, assign: Assign, around: Surroundings, journal: Journal, stage: Stage | None) -> None:
        self.nodes: dict[int, Node] = {}
        """A killed peer has none."""
        self._assign, self._around, self._journal, self._stage = assign, around, journal, stage
        self._specs = {spec.user: spec for spec in assign.peers}
        self._protocol = protocols.load(assign.protocol)
        self._options = arguments(assign.protocol, assign.options)
        self._catalogue = Catalogue(assign.seed, assign.users, assign.items, assign.item_keys, assign.tags)
        self._records = bytearray()
        self._report = Report()
        self._unjournalled: list[tuple[int, Step | Scene]] = []
        self._unpublished: list[tuple[Port[Any], int, bytes]] = []

    async def obey(self, conditions: Conditions) -> None:
        """Kill, pause, disconnect and bring back peers until they are as the conditions say."""
        changed = (
            (self._around.conditions.down.keys() | conditions.down.keys()) if self.nodes else self._specs
        )
        self._around.conditions = conditions
        if self._stage:
            self._stage.around.conditions = conditions
        connecting, leaving = [], []
        for user in changed:
            cause = conditions.down.get(user)
            if cause == "kill":
                leaving += [self.nodes.pop(user)] if user in self.nodes else []
                continue
            node = self.nodes.get(user) or await self._create(user, conditions.steps.get(user))
            if cause == "disconnect":
                leaving.append(node)
            elif node.connection is None:
                connecting.append(node)
            for port in node.ports:
                if cause != "pause":
                    port.resume()
                elif port.backlog is None:
                    port.backlog = []
        await asyncio.gather(*(node.disconnect(abruptly=True) for node in leaving))
        await self._connect(connecting)

    def is_up(self, user: int) -> bool:
        return user not in self._around.conditions.down

    def step(self, user: int, tick: int, refs: Iterable[RawRef], finds: list[int], explore: bool) -> None:
        node = self.nodes[user]
        self._unjournalled.append((user, self._run(node, tick, list(refs), finds, explore)))

    def play(self, turn: Turn) -> None:
        assert self._stage
        scene = self._stage.play(turn)
        self._unjournalled.append((turn.user, scene))
        self._report.stepped.append(turn.user)
        self._unpublished += [(self._stage.ports[turn.user], to, payload) for to, payload in scene["sent"]]

    def report(self) -> Report:
        """Journal the steps since the last report, and describe them. `publish` may follow."""
        if self._unjournalled:
            self._journal.append(self._unjournalled)
            self._unjournalled = []
        report, self._report = self._report, Report()
        report.records = bytes(self._records)
        self._records.clear()
        if self._stage:
            report.game = self._stage.report()
        return report

    def publish(self) -> None:
        unpublished, self._unpublished = self._unpublished, []
        for node, to, payload in unpublished:
            node.publish(to, payload)

    async def dismiss(self) -> None:
        await asyncio.gather(*(node.disconnect(abruptly=False) for node in self.nodes.values()))
        self._journal.discard()

    def _run(self, node: Node, tick: int, refs: list[RawRef], finds: list[int], explore: bool) -> Step:
        report, user = self._report, node.user
        packets, inbox = node.mailbox.take(refs)
        mail = node.agent.step(tick, inbox, finds, explore)
        for to, seq, payload in node.mailbox.pack(*mail) if mail else ():
            report.sent.append((user, to, seq))
            self._unpublished.append((node, to, payload))
        report.stepped.append(user)
        if self._assign.free:
            report.read += [(user, ref) for ref in refs]
        if node.agent.satisfied:
            report.satisfied.append(user)
        return tick, packets, finds, explore

    async def _create(self, user: int, reported_steps: int | None) -> Node:
        assign, spec = self._assign, self._specs[user]
        circles = [assign.rosters[number] for number in spec.lists] or [spec.neighbours]
        seat = Seat(self._catalogue, user, spec.key, circles)
        taste = dict.fromkeys(spec.likes, Verdict.LIKE) | dict.fromkeys(spec.loves, Verdict.LOVE)
        agent = Agent(self._protocol, self._options, seat, taste, assign.goal, self._records)
        game = self._stage.seat(spec) if self._stage else None
        node = self.nodes[user] = Node(spec, agent, self._around, game)
        if reported_steps is not None:
            steps = self._journal.of(user)
            if len(steps) < reported_steps:
                who = "the planner" if user == PLANNER else f"peer {user}"
                raise LookupError(f"{who} cannot recover: its journal is not on this worker's disk")
            # What the harness already has is replayed in silence; the rest is reported as if it were new.
            report, unpublished, recorded = self._report, self._unpublished, len(self._records)
            self._report, self._unpublished = Report(), []
            await self._replay(node, steps[:reported_steps])
            self._report, self._unpublished = report, unpublished
            del self._records[recorded:]
            await self._replay(node, steps[reported_steps:])
        return node

    async def _replay(self, node: Node, steps: list[Step | Scene]) -> None:
        for step in steps:
            if isinstance(step, dict):
                assert self._stage
                self._stage.recall(node.user, step)
                self._report.stepped.append(node.user)
                await asyncio.sleep(0)  # The planner's replay is long, and silence would be taken for death.
                continue
            tick, packets, finds, explore = step
            refs = []
            for sender, payload in packets:
                ref, messages = decode(sender, payload)
                node.mailbox.accept(ref, payload, messages)
                refs.append(ref)
            self._run(node, tick, refs, finds, explore)

    async def _connect(self, nodes: list[Node]) -> None:
        queue = iter(nodes)

        async def connect_in_turn() -> None:
            for node in queue:
                await node.connect(self._assign.timeout_seconds / 4)

        async with asyncio.TaskGroup() as group:
            for _ in range(min(len(nodes), _CONNECTING_AT_ONCE)):
                group.create_task(connect_in_turn())
