"""From a world with a `[planner]` table to the planner's game, and its audit."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tipoff.planner_section import HistogramPrior, MixturePrior, PlannerSection, PriorSection, UniformPrior
from tipoff.section import suggest
from tipoff.world import Lists, World
from tipoff_broker.errors import InputError
from tipoff_planner import Audit, Game, Graph, Prior, histogram, mixture, uniform
from tipoff_planner.choice import Expect, choose
from tipoff_planner.priors import as_prior

MOST_LIST_EDGES = 20_000_000


@dataclass(frozen=True)
class Setting:
    """Agents have the same numbers here as users have in the world."""

    world: World
    section: PlannerSection
    game: Game
    order: list[int]

    @classmethod
    def of(cls, world: World) -> Self:
        section = world.scenario.planner
        if section is None:
            raise InputError("the scenario has no [planner] table; it needs one with the priors a and b")
        priors = {}
        for key, name, prior in zip("ab", section.names, (section.a, section.b), strict=True):
            try:
                priors[name] = _prior(prior)
            except InputError as error:
                raise InputError(f"planner.{key}: {error}") from None
        game = Game(priors, _graph(world), costs=section.outcomes == "costs")
        return cls(world, section, game, _order(world, section, game.graph))

    def audit(
        self, mechanism: str | None = None, hub_degree: int | None = None, most_work: float = math.inf
    ) -> Audit:
        """Of the scenario's mechanism and hub threshold, unless others are given."""
        section = self.section
        other_order = section.no_shows > 0 or bool(self.world.scenario.faults)
        expect = Expect(other_order, section.lost_reports > 0, section.agents.stubborn > 0)
        threshold = section.hub_degree if hub_degree is None else hub_degree
        return choose(self.game, mechanism or section.mechanism, self.order, threshold, expect, most_work)


def _prior(section: PriorSection) -> Prior:
    if isinstance(section, UniformPrior):
        return uniform(section.low, section.high)
    if isinstance(section, MixturePrior):
        return mixture((part.weight, _prior(part)) for part in section.parts)
    if isinstance(section, HistogramPrior):
        from tipoff.inputs import read_numbers

        return histogram(read_numbers(section.path, section.column), section.bins)
    return _scipy_prior(section.distribution, section.parameters)


def _scipy_prior(name: str, parameters: dict[str, float]) -> Prior:
    from scipy import stats

    families = {key: value for key, value in vars(stats).items() if isinstance(value, stats.rv_continuous)}
    if name not in families:
        raise InputError(
            f"scipy.stats has no continuous distribution {name!r}; {suggest(name, list(families))}"
        )
    shapes = (families[name].shapes or "").replace(",", " ").split()
    if not set(shapes) <= set(parameters) <= {*shapes, "loc", "scale"}:
        needed = f"needs {', '.join(shapes)} and " if shapes else ""
        raise InputError(f"{name} {needed}may have loc and scale; it was given {list(parameters)}")
    return as_prior(families[name](**parameters))


def _graph(world: World) -> Graph:
    network = world.network
    if not isinstance(network, Lists):
        return Graph(world.users.names, network.neighbours.starts, network.neighbours.values)
    if network.edges > MOST_LIST_EDGES:
        raise InputError(
            f"these lists make {network.edges:,} friendships; the planner takes {MOST_LIST_EDGES:,}"
        )
    _, friends = network.audience(np.arange(len(world.users)))
    return Graph(world.users.names, np.append(0, np.cumsum(network.degrees)), friends)


def _order(world: World, section: PlannerSection, graph: Graph) -> list[int]:
    if isinstance(section.order, list):
        try:
            order = graph.order(section.order)
        except InputError as error:
            raise InputError(f"planner.order: {error}") from None
        if left_out := set(range(len(graph))).difference(order):
            example = graph.ids[min(left_out)]
            raise InputError(
                f"planner.order: it leaves out {len(left_out):,} of the users, such as {example!r}"
            )
        return order
    if section.order == "by-id":
        return list(range(len(graph)))
    shuffled: list[int] = world.users.shuffled(world.scenario.seed, "arrival").tolist()
    return shuffled if section.order == "random" else _breadth_first(graph, shuffled)


def _breadth_first(graph: Graph, starts: list[int]) -> list[int]:
    order: list[int] = []
    seen = bytearray(len(graph))
    for start in starts:
        if not seen[start]:
            seen[start] = True
            component = [start]
            for agent in component:
                for friend in graph.friends(agent):
                    if not seen[friend]:
                        seen[friend] = True
                        component.append(friend)
            order += component
    return order
