"""The game with no broker."""

import contextlib

from tipoff import engines
from tipoff.counting.tally import Tally
from tipoff.game.ending import with_game
from tipoff.game.match import Match
from tipoff.game.sides import Reach
from tipoff.outcome import Check, Outcome
from tipoff.pacing.faults import Faults
from tipoff.progress import Monitor, Progress
from tipoff.summary import judge
from tipoff_broker.game import Mail, Note, Played, Turn, Word
from tipoff_broker.topics import PLANNER
from tipoff_peer.game.player import Player
from tipoff_peer.records import EVERYONE
from tipoff_planner.adviser import Adviser


def simulated(match: Match, monitor: Monitor) -> tuple[Outcome, Tally, list[Check]]:
    """Word of mouth and the game share nothing but the faults, so here one can follow the other."""
    world = match.sides.peers
    tips, tally, checks = engines.simulated(world, monitor)
    reach = Reach(Faults(world), Faults(match.sides.planner))
    table, outstanding = _Table(match, reach.planner), []
    for tick in range(match.ticks):
        if monitor.stop_reason:
            outstanding.append(monitor.stop_reason)
            break
        reach.peers.advance(tick)
        reach.planner.advance(tick)
        turns = match.turns(tick, reach)
        with contextlib.suppress(StopIteration):
            turn = next(turns)
            while True:
                match.ledger.take(table.play(turn))
                turn = turns.send(True)
        monitor.report(Progress(tick, 0, 0, len(reach.peers.down)))
    outcome = with_game(tips, match, reach, outstanding)
    return (outcome, tally, checks) if world.scenario.tastes else (outcome, *judge(world, outcome))


class _Table:
    def __init__(self, match: Match, faults: Faults) -> None:
        self._part, self._faults = match.planner_part, faults
        self._player, self._adviser = Player(match.peer_part), Adviser(self._part)
        self._post: dict[tuple[int, int, int], Word] = {}
        self._journal: list[tuple[Mail, Mail]] = []
        self._outages = 0

    def play(self, turn: Turn) -> Played:
        user, post = turn.user, self._post
        keys = [(sender, user if direct else EVERYONE, seq) for sender, direct, seq in turn.packets]
        read = [(key[0], post[key]) for key in keys]
        role = self._planner() if user == PLANNER else self._player
        sent = role.play(turn, read)
        post.update(((user, to, word.seq), word) for to, word in sent)
        if user == PLANNER and self._faults.hits:
            self._journal.append((read, sent))
        else:  # Only a planner that comes back reads a private packet twice, and they are most of the memory.
            for key in keys:
                if key[1] != EVERYONE:
                    del post[key]
        notes = [Note.of(user, to, word, arrived=False) for to, word in sent]
        return Played(taken=True, notes=notes, void=role.news())

    def _planner(self) -> Adviser:
        """One that was killed has only its journal, here too."""
        outages, self._outages = self._faults.outages[self._outages :], len(self._faults.outages)
        if any(outage.cause == "kill" for outage in outages):
            self._adviser = Adviser(self._part)
            for read, sent in self._journal:
                self._adviser.recall(read, sent)
        return self._adviser
