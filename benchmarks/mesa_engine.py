"""The class-per-peer engine against Mesa, on the same cascades."""

from dataclasses import replace

from benchmarks import table
from benchmarks._mesa import Find, WordOfMouth
from benchmarks._streams import flags, items_of, networkx_graph, stream, timed
from tipoff.progress import Monitor
from tipoff.simulator import simulate
from tipoff.summary import judge

USERS, ITEMS = 10_000, 30
APART = 30
"""Ticks between items, for each to be over before the next."""


def _row(interested: float, apart: bool) -> list[str]:
    world = stream(USERS, interested, ITEMS)
    graph = networkx_graph(world)
    finds: list[Find] = [
        (n, flags(likes, USERS).tolist(), finders) for n, (likes, finders) in enumerate(items_of(world))
    ]
    if apart:
        world = replace(world, listed_finds=replace(world.finds, ticks=world.finds.ticks * APART))

    def in_mesa() -> WordOfMouth:
        model = WordOfMouth(graph)
        for batch in [[find] for find in finds] if apart else [finds]:
            model.spread(batch)
        return model

    ours, outcome = min((timed(simulate, world, Monitor()) for _ in range(3)), key=lambda run: run[0])
    theirs, model = min((timed(in_mesa) for _ in range(3)), key=lambda run: run[0])
    judging, (tally, _) = timed(judge, world, outcome)
    for name in ("samples", "messages", "spam"):
        assert getattr(model, name) == tally.ticks[name].sum(), f"Mesa counted different {name}"
    times = [f"{1000 * seconds / ITEMS:.1f}" for seconds in (ours, judging, theirs)]
    return [
        "one after another" if apart else "one a tick",
        f"{interested:.0%}",
        *times,
        f"{theirs / ours:.1f}×",
    ]


def measure() -> str:
    header = [
        "Cascades",
        "Interested",
        "Classes, ms",
        "Counting and checks, ms",
        "Mesa, ms",
        "Mesa ÷ classes",
    ]
    return table(header, [_row(interested, apart) for apart in (True, False) for interested in (0.1, 0.5)])
