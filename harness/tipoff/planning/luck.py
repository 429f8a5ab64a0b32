"""What chance settles in live rounds. Each draw depends on the seed, the round and a user's id alone."""

from typing import get_args

import numpy as np

from tipoff.arrays import Bools
from tipoff.planning.setting import Setting
from tipoff_broker.game import Behaviour
from tipoff_peer import draws
from tipoff_planner.priors import Floats

BEHAVIOURS: tuple[Behaviour, ...] = get_args(Behaviour)


def rewards(setting: Setting) -> Floats:
    """A row for each of the game's options, and a column for each round."""
    options, keys = setting.game.options, dict(zip(setting.section.names, "ab", strict=True))
    streams = (
        draws.stream_for(setting.world.scenario.seed, f"outcome {keys[name]}") for name in options.names
    )
    priors = zip((options.a, options.b), streams, strict=True)
    return np.array([prior.quantiles(_shares(setting, stream)) for prior, stream in priors])


def absences(setting: Setting, user: int) -> Bools:
    """The rounds in which she stays away."""
    return _struck(setting, user, "no-show", setting.section.no_shows)


def losses(setting: Setting, user: int) -> Bools:
    """The rounds in which her report never arrives."""
    return _struck(setting, user, "lost report", setting.section.lost_reports)


def _struck(setting: Setting, user: int, purpose: str, chance: float) -> Bools:
    if not chance:
        return np.zeros(setting.section.rounds, bool)
    world = setting.world
    stream = draws.draw(draws.stream_for(world.scenario.seed, purpose), int(world.users.keys[user]))
    return _shares(setting, stream) < chance


def _shares(setting: Setting, stream: int) -> Floats:
    shares: Floats = draws.unit(draws.draw(stream, np.arange(setting.section.rounds)))
    return shares


def behaviours(setting: Setting) -> list[Behaviour]:
    """Each user's, for all rounds, in the scenario's shares as nearly as whole users allow."""
    users = setting.world.users
    ends = np.cumsum([getattr(setting.section.agents, name) for name in BEHAVIOURS])
    places = np.argsort(users.shuffled(setting.world.scenario.seed, "behaviour"))
    kinds = np.searchsorted(ends / ends[-1], (places + 0.5) / len(users))
    return [BEHAVIOURS[kind] for kind in kinds.tolist()]
