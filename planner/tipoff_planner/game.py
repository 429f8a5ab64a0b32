"""What agents and planner all know before anyone arrives."""

from collections.abc import Iterable, Mapping
from typing import Any

from tipoff_planner.graph import Graph
from tipoff_planner.options import Options


class Game:
    """Two named options with their priors, and who sees whom.

    `friends` is a list of pairs of ids, a networkx graph or a `Graph`. `agents` adds those with no friends.
    Only the order of `agents` matters, to `audit`. With `costs`, lower outcomes are better.
    """

    def __init__(
        self,
        options: Mapping[str, Any],
        friends: Any = (),
        *,
        agents: Iterable[object] = (),
        costs: bool = False,
    ) -> None:
        self.options = Options(options, costs=costs)
        self.graph = friends if isinstance(friends, Graph) else Graph.of(friends, agents)
