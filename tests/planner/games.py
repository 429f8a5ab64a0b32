"""Games for the tests, and a way to play them live."""

import random

import networkx as nx
from hypothesis import strategies as st

from tipoff_planner import Game, Planner, beliefs, mixture, uniform

GAMBLE = {"a": uniform(-1, 5), "b": uniform(-5, 5)}
CLOSE = {"a": uniform(0, 1), "b": uniform(0, 0.8)}

_pieces = st.tuples(st.integers(1, 5), st.integers(-10, 10), st.integers(1, 30))
priors = st.lists(_pieces, min_size=1, max_size=3).map(
    lambda pieces: mixture((weight, uniform(low / 7, (low + width) / 7)) for weight, low, width in pieces)
)


@st.composite
def games(draw):
    """A game, an order and a hub threshold."""
    size, seed = draw(st.integers(2, 45)), draw(st.integers(0, 10**6))
    chance = random.Random(seed)
    graph = nx.gnp_random_graph(size, draw(st.sampled_from([0, 0.03, 0.06, 0.15, 0.5])), seed)
    for hub in range(draw(st.integers(0, min(3, size)))):
        graph.add_edges_from((hub, other) for other in range(size) if chance.random() < 0.7)
    game = Game({"x": draw(priors), "y": draw(priors)}, graph, costs=draw(st.booleans()))
    return game, chance.sample(range(size), size), draw(st.integers(0, 8))


def draw_outcomes(options, share):
    priors = zip(options.names, (options.a, options.b), strict=True)
    return {name: options.sign * prior.quantile(share()) for name, prior in priors}


def best_response(rows, advice, flag, saw_b):
    for row in rows:
        if (row["advice"], row["flag"]) == (advice, flag) and row["saw_b"] in (saw_b, None):
            return row["take"]
    return advice


def play(plan, rounds, stubborn=()):
    """Each round's outcomes, status and moves (agent, advice, friends seen taking b, option taken)."""
    options, graph = plan.design.game.options, plan.design.game.graph
    tables, chance = beliefs(plan), random.Random(1)
    with Planner(plan, seed=1) as planner:
        for round in range(rounds):
            outcomes = draw_outcomes(options, chance.random)
            took_b, moves = set(), []
            for agent in plan.order:
                name = graph.ids[agent]
                advice = planner.ask(name, round)
                saw_b = sorted(graph.ids[friend] for friend in graph.friends(agent) if friend in took_b)
                taken = options.names[0] if name in stubborn else best_response(tables[name], *advice, saw_b)
                if taken == options.names[1]:
                    took_b.add(agent)
                planner.report(name, taken, outcomes[taken], round)
                moves.append((name, advice, saw_b, taken))
            yield outcomes, planner.status(round), moves
