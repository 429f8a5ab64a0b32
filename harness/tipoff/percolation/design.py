"""The paper's design questions: what lets an item reach the share λ of a group?

Users outside the group drop the item, as if they had failed. So an item that takes off reaches the giant
component that is left at p = 1 − the group's share of all users.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np

from tipoff.percolation.exact import Degrees
from tipoff.percolation.simulation import Trials, survivors
from tipoff.percolation.subject import Subject
from tipoff.world import scale_free

_BETAS = [hundredths / 100 for hundredths in range(600, 100, -1)]
_CHANCES = [thousandths / 1000 for thousandths in range(1001)]
_MOST_MIN_DEGREE = 1000


def advise(subject: Subject, at_random: Trials, group: float, target: float) -> dict[str, Any]:
    """Each remedy changes one thing and leaves the rest. None where it cannot reach the target."""
    users, degrees, curve = len(subject.users), Degrees(subject.counts), at_random.reach()

    def exact(forward_disliked: float) -> float:
        return degrees.after((1 - group) * (1 - forward_disliked)).giant

    def simulated(forward_disliked: float) -> float:
        return float(curve[max(1, int(survivors(users, (1 - group) * (1 - forward_disliked)))) - 1])

    def rebuilt(beta: float, min_degree: int) -> Degrees:
        return Degrees(scale_free.counts_for(users, beta, min_degree))

    def least(choices: Any, reach: Callable[[Any], float]) -> Any:
        place = bisect_left(choices, target - 1e-9, key=reach)
        return choices[place] if place < len(choices) else None

    beta = least(_BETAS, lambda beta: rebuilt(beta, subject.min_degree).after(1 - group).giant)
    min_degree = None
    if not subject.own and (own_beta := subject.beta):
        choices = range(1, min(_MOST_MIN_DEGREE + 1, users))
        min_degree = least(choices, lambda degree: rebuilt(own_beta, degree).after(1 - group).giant)
    # A simulated curve is not quite monotone, so take the chance from which on it stays high enough.
    floor = np.minimum.accumulate([simulated(chance) for chance in reversed(_CHANCES)])[::-1]
    floor = np.maximum(floor, simulated(0))  # Unless it is high enough as it is.
    return {
        "group": group,
        "target": target,
        "reach": {"exact": exact(0), "simulated": simulated(0)},
        "most_reach": {"exact": exact(1), "simulated": simulated(1)},
        "forward_disliked": {
            "exact": least(_CHANCES, exact),
            "simulated": least(_CHANCES, dict(zip(_CHANCES, floor, strict=True)).__getitem__),
        },
        "beta": beta,
        "mean_degree_at_beta": beta and rebuilt(beta, subject.min_degree).mean,
        "min_degree": min_degree,
    }
