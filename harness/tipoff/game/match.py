"""The game, tick by tick and without I/O. The simulator and the cluster only carry out its turns.

One agent arrives in each tick, in all rounds at once. She asks, the planner answers, she chooses, and the
planner reads her report.
"""

from collections.abc import Generator

import numpy as np

from tipoff import footprint
from tipoff.arrays import Bools
from tipoff.game.ledger import Ledger
from tipoff.game.public import Public
from tipoff.game.sides import Reach, Sides
from tipoff.planning import luck
from tipoff.planning.setting import Setting
from tipoff.world import World
from tipoff_broker.game import ACTION_SEQ, ASKS, NOTHING, QUESTION_SEQ, REPORT_SEQ, Choice, Part, Turn
from tipoff_broker.topics import PLANNER
from tipoff_peer import draws
from tipoff_planner.adviser import brief

Turns = Generator[Turn, bool, None]
"""Each turn is answered with whether it was taken. One is not only if somebody in it has just died."""

_BYTES_PER_MOVE, _BYTES_PER_ROUND, _BYTES_PER_AGENT = 150, 2000, 7000
_BYTES_PER_OWN_HISTORY_MOVE = 900


class Match:
    def __init__(self, world: World) -> None:
        self.sides = Sides.of(world)
        self._setting = setting = Setting.of(world)
        section, self.ticks = setting.section, len(setting.order)
        move = _BYTES_PER_OWN_HISTORY_MOVE if section.no_shows or section.lost_reports else _BYTES_PER_MOVE
        needed = section.rounds * (_BYTES_PER_ROUND + self.ticks * move) + self.ticks * _BYTES_PER_AGENT
        footprint.require(needed, f"{section.rounds:,} rounds among {self.ticks:,} agents")
        plan, rewards = setting.audit(), luck.rewards(setting)
        self.peer_part = Part(
            role="tipoff_peer.game.player:Player",
            rewards=rewards.tolist(),
            tolerance=setting.game.options.tolerance,
        )
        self.planner_part = Part(
            role="tipoff_planner.adviser:Adviser",
            brief=brief(plan.live_design, section.rounds, draws.stream_for(world.scenario.seed, "label")),
        )
        self._behaviours = luck.behaviours(setting)
        self.ledger = Ledger(setting, plan, rewards, self._behaviours)
        self._public = Public(plan.live_design, section.rounds)
        self._acted: set[int] = set()
        self._advised: list[int] = []
        self._next_seq = REPORT_SEQ + 1
        self._planner_version = 0

    def turns(self, tick: int, reach: Reach) -> Turns:
        if self._planner_version != reach.planner.version and reach.up(PLANNER):
            self._planner_version = reach.planner.version
            yield from self._ask_again(reach)
        user = self._setting.order[tick]
        present = ~luck.absences(self._setting, user)
        comes = bool(present.any()) and reach.up(user)
        asked = comes and (yield Turn(user=user, ask=(QUESTION_SEQ, _mask(present))))
        answered = asked and (yield from _read(reach, PLANNER, user, QUESTION_SEQ))
        lost = present & luck.losses(self._setting, user)
        chosen = advised = False
        while asked and reach.up(user) and not chosen:
            advised = answered and reach.open(PLANNER, user)
            chosen = yield self._choice(user, present, lost, advised, reach)
        if chosen:
            self._acted.add(user)
        if reported := chosen and advised:
            self._advised.append(user)
            yield from _read(reach, PLANNER, user, REPORT_SEQ)
        expected = self._public.advance(user, present, present & ~lost & reported) if answered else 0.0
        self.ledger.close_turn(user, expected, int(lost.sum()) * reported)

    def _choice(self, user: int, present: Bools, lost: Bools, advised: bool, reach: Reach) -> Turn:
        """Only a friend can send her action again, so one who is out of reach goes unseen."""
        friends = self._setting.game.graph.friends(user)
        seen = [friend for friend in friends if friend in self._acted and reach.open(friend, user)]
        outlooks, outlook = self._public.outlooks(user, present, seen, advised=advised)
        choice = Choice.model_construct(
            behaviour=self._behaviours[user],
            outlooks=outlooks,
            outlook=outlook,
            lost=np.flatnonzero(lost).tolist(),
        )
        packets = [(PLANNER, True, QUESTION_SEQ)] * advised + [(friend, False, ACTION_SEQ) for friend in seen]
        return Turn(user=user, packets=packets, choice=choice)

    def _ask_again(self, reach: Reach) -> Turns:
        """The planner is back. The last agent whom it served can't know how much it has kept."""
        user = next((user for user in reversed(self._advised) if reach.open(user, PLANNER)), None)
        if user is None:
            return
        seq, self._next_seq = self._next_seq, self._next_seq + 1
        asked = yield Turn(user=user, ask=(seq, _mask(~luck.absences(self._setting, user))))
        if asked and (yield from _read(reach, PLANNER, user, seq, REPORT_SEQ)):
            yield from _read(reach, user, PLANNER, seq)


def _read(reach: Reach, reader: int, sender: int, *numbers: int) -> Generator[Turn, bool, bool]:
    if not reach.open(sender, reader):
        return False
    return (yield Turn(user=reader, packets=[(sender, True, seq) for seq in numbers]))


def _mask(present: Bools) -> str:
    return np.where(present, ord(ASKS), ord(NOTHING)).astype(np.uint8).tobytes().decode()
