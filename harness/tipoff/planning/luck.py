"""What chance settles in live rounds. Each draw depends on the seed, the round and a user's id alone."""

from dataclasses import dataclass

import numpy as np

from tipoff.planning.setting import Setting
from tipoff_peer import draws

BEHAVIOURS = ("rational", "obedient", "stubborn")


@dataclass(frozen=True)
class Luck:
    outcomes: dict[str, float]
    """What each option yields in this round, by name."""
    absent: frozenset[str]
    """Those who never ask."""
    lost: frozenset[str]
    """Those whose reports never arrive."""


def luck(setting: Setting, round: int) -> Luck:
    users, seed, section = setting.world.users, setting.world.scenario.seed, setting.section

    def struck(purpose: str, chance: float) -> frozenset[str]:
        coins = draws.unit(draws.draw(users.streams(seed, purpose), round))
        return frozenset(users[user] for user in np.flatnonzero(coins < chance).tolist())

    shares = {
        name: draws.unit(draws.draw(draws.stream_for(seed, f"outcome {key}"), round))
        for key, name in zip("ab", section.names, strict=True)
    }
    outcomes = setting.game.options.outcomes(shares)
    return Luck(outcomes, struck("no-show", section.no_shows), struck("lost report", section.lost_reports))


def behaviours(setting: Setting) -> list[str]:
    """Each user's, for all rounds, in the scenario's shares as nearly as whole users allow."""
    users = setting.world.users
    ends = np.cumsum([getattr(setting.section.agents, name) for name in BEHAVIOURS])
    places = np.argsort(users.shuffled(setting.world.scenario.seed, "behaviour"))
    kinds = np.searchsorted(ends / ends[-1], (places + 0.5) / len(users))
    return [BEHAVIOURS[kind] for kind in kinds.tolist()]
