"""The game and word of mouth each end in their own time."""

from dataclasses import replace

from tipoff.game.match import Match
from tipoff.game.sides import Reach
from tipoff.outcome import GameOutcome, Outcome


def with_game(tips: Outcome, match: Match, reach: Reach, outstanding: list[str]) -> Outcome:
    """`tips` is as things stood when word of mouth ended, so a later fault changes none of its counts."""
    summary = match.ledger.summary()
    ticks, faults = (
        (summary["turns"], reach.peers) if summary["turns"] > tips.ticks else (tips.ticks, tips.faults)
    )
    wire = {name: count for name, count in tips.wire.items() if not name.startswith("game_")}
    summary["wire"] = {name.removeprefix("game_"): n for name, n in tips.wire.items() if name not in wire}
    hits = [(faults, ticks), (reach.planner, summary["turns"])]
    game = GameOutcome(summary, match.ledger.checks.results(), hits)
    both = replace(
        tips, wire=wire, game=game, outstanding=list(dict.fromkeys(tips.outstanding + outstanding))
    )
    return both if match.sides.peers.scenario.tastes else replace(both, ticks=ticks, faults=faults)
