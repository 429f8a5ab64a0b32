"""From the notes of a game to the `planner` key of its result. docs/game.md lists the figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tipoff.arrays import Bools
from tipoff.game.checks import Checks
from tipoff.planning import findings
from tipoff.planning.luck import BEHAVIOURS
from tipoff.planning.setting import Setting
from tipoff.repeats import Estimate
from tipoff_broker.game import ASKS, LETTERS, NOTHING, Behaviour, Played, Word
from tipoff_broker.topics import PLANNER
from tipoff_peer.records import EVERYONE
from tipoff_planner import Audit
from tipoff_planner.priors import Floats

_MOST_LISTED, _MOST_POINTS = 10, 100
_MESSAGES = ("questions", "advice", "reports", "actions")


class Ledger:
    def __init__(
        self, setting: Setting, plan: Audit, rewards: Floats, behaviours: Sequence[Behaviour]
    ) -> None:
        self._plan, self._graph, self._behaviours = plan, setting.game.graph, behaviours
        self._rounds = setting.section.rounds
        self._shortfalls = rewards.max(axis=0) - rewards
        self.checks = Checks(self._graph)
        self._actions: dict[int, Word] = {}
        self._reporters: set[int] = set()
        self._regrets = np.zeros(self._rounds)
        self._by_position: list[float] = []
        self._expected = 0.0
        self._found = rewards[0] >= rewards[1]
        self._counts: Counter[str] = Counter()
        self._kinds = {kind: Counter(agents=behaviours.count(kind)) for kind in BEHAVIOURS}
        self._refusals: Counter[int] = Counter()
        self._void = np.zeros(self._rounds, bool)
        self._reasons: Counter[str] = Counter()

    def take(self, played: Played) -> None:
        for note in played.notes:
            self.checks.take(note)
            if note.word and not note.arrived:
                self._count(note.sender, note.receiver, note.word)
        for why, rounds in played.void.items():
            self._give_up(why, np.bincount(rounds, minlength=self._rounds) > 0)

    def close_turn(self, user: int, expected_regret: float, lost_reports: int) -> None:
        action, kind = self._actions.pop(user, None), self._kinds[self._behaviours[user]]
        letters = np.frombuffer((action.took if action else NOTHING * self._rounds).encode(), np.uint8)
        acted, took_b = letters != ord(NOTHING), letters == ord(LETTERS[1])
        regrets = np.where(took_b, self._shortfalls[1], self._shortfalls[0]) * acted
        self._regrets += regrets
        self._found |= took_b
        self._by_position.append(float(regrets.mean()))
        self._expected += expected_regret
        self._counts.update(no_shows=int((~acted).sum()), lost_reports=lost_reports)
        if user in self._reporters and (advice := self.checks.answers.get(user)):
            told_b = np.array([option for option, _ in advice.messages], bool)[advice.advice]
            refusals = int((acted & (told_b != took_b)).sum())
            kind.update(advised=int(acted.sum()), disobeyed=refusals)
            self._refusals += Counter({user: refusals})
        elif acted.any():
            kind.update(alone=int(acted.sum()))
            who = self._graph.ids[user]
            self._give_up(f"The planner was down or out of reach, so agent {who!r} decided alone.", acted)

    def summary(self) -> dict[str, Any]:
        plan, counts = self._plan, self._counts
        return {
            "mechanism": plan.mechanism,
            "hub_degree": plan.design.hub_degree,
            "incentive_compatible": plan.incentive_compatible,
            "obstacle": findings.obstacle(plan),
            "options": list(plan.design.game.options.names),
            "rounds": self._rounds,
            "turns": len(self._by_position),
            "regret": self._regret(),
            "missed": {"measured": float(1 - self._found.mean()), "exact": plan.missed},
            "compliance": {kind: _compliance(n) for kind, n in self._kinds.items() if n["agents"]},
            "disobeyed": {self._graph.ids[user]: n for user, n in self._refusals.most_common(_MOST_LISTED)},
            "no_shows": counts["no_shows"],
            "lost_reports": counts["lost_reports"],
            "messages": {
                **{name: counts[name] for name in _MESSAGES},
                "total": sum(counts[name] for name in _MESSAGES),
                "packets": counts["packets"],
            },
            "guarantee": {
                "holds": not self._void.any(),
                "void_rounds": int(self._void.sum()),
                "reasons": [{"why": why, "rounds": n} for why, n in self._reasons.most_common(_MOST_LISTED)],
            },
            "curve": self._curve(),
        }

    def _count(self, sender: int, receiver: int, word: Word) -> None:
        counts, moves = self._counts, len(word.took) - word.took.count(NOTHING)
        counts["packets"] += 1
        if sender == PLANNER:
            counts["advice"] += len(word.advice) - word.advice.count(-1)
        elif receiver == EVERYONE:
            self._actions.setdefault(sender, word)
            counts["actions"] += moves * self._graph.degree(sender)
        elif word.asks:
            counts["questions"] += word.asks.count(ASKS)
        else:
            self._reporters.add(sender)
            counts["reports"] += moves

    def _give_up(self, why: str, rounds: Bools) -> None:
        """Each round keeps its first reason."""
        self._reasons += Counter({why: int((rounds & ~self._void).sum())})
        self._void |= rounds

    def _regret(self) -> dict[str, Any]:
        mean, error, interval = float(self._regrets.mean()), None, None
        if self._rounds > 1:
            error = float(self._regrets.std(ddof=1) / np.sqrt(self._rounds))
            _, low, high = Estimate.around(mean, error, self._rounds)
            interval = [low and max(0.0, low), high]
        alone = any(kind["alone"] for kind in self._kinds.values())
        return {
            "measured": mean,
            "standard_error": error,
            "interval": interval,
            "exact": self._plan.regret,
            "exact_as_played": None if alone else self._expected,
            "without_planner": float(self._plan.regrets[0] * len(self._plan.order)),
        }

    def _curve(self) -> dict[str, list[Any]]:
        """The regret so far. Most of it comes early, so the positions thin out."""
        turns = len(self._by_position)
        positions = np.unique(np.geomspace(1, max(1, turns), _MOST_POINTS).round().astype(int))[:turns]
        return {
            "position": positions.tolist(),
            "measured": np.cumsum(self._by_position)[positions - 1].tolist(),
            "exact": np.cumsum(self._plan.regrets)[positions - 1].tolist(),
        }


def _compliance(kind: Counter[str]) -> dict[str, Any]:
    rate = 1 - kind["disobeyed"] / kind["advised"] if kind["advised"] else None
    return {**{name: kind[name] for name in ("agents", "advised", "disobeyed", "alone")}, "rate": rate}
