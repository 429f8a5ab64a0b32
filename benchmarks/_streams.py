"""The stream that the simulators are timed on, and the clock that times them."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from tipoff.arrays import Array, Ints, Rows
from tipoff.loading import load_scenario
from tipoff.world import Graph, World, build_world
from tipoff.world.tastes import NO_GROUP

T = TypeVar("T")

FINDERS = 50
"""Enough for every item to take off, if the graph lets it. Items then cost about the same."""

Item = tuple[Ints, list[int]]
"""Who is interested, and who finds it."""


def stream(users: int, interested: float, items: int) -> World:
    tables = {
        "network": {"users": users, "beta": 2.1},
        "tastes": {
            "kind": "topics",
            "items": items,
            "groups": 1,
            "like_inside": interested,
            "like_outside": 0,
        },
        "workload": {"kind": "stream", "finders": FINDERS},
    }
    world = build_world(load_scenario(tables))
    # The interests are drawn beforehand and listed, as from a file, so that no simulator pays for the coins.
    likers = [np.concatenate([rows[0] for rows in world.tastes.likes(np.array([n]))]) for n in range(items)]
    listed = Rows(np.cumsum([0, *map(len, likers)]), np.concatenate(likers, dtype=np.int32))
    tastes = replace(world.tastes, item_group=np.full(items, NO_GROUP, np.int32), listed=listed)
    return replace(world, tastes=tastes, listed_finds=world.finds)


def items_of(world: World) -> list[Item]:
    """In the order of release."""
    finds = world.finds
    return [
        (world.tastes.listed.row(item), finds.users[finds.items == item].tolist()) for item in finds.released
    ]


def flags(interested: Ints, users: int, kind: type = bool) -> Array:
    marks: Array = np.zeros(users, kind)
    marks[interested] = 1
    return marks


def networkx_graph(world: World) -> Any:
    import networkx

    assert isinstance(world.network, Graph)
    graph = networkx.empty_graph(len(world.users))
    graph.add_edges_from(zip(*(end.tolist() for end in world.network.ends()), strict=True))
    return graph


def timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """CPU seconds, and the result. The collector does not rescan what was built beforehand."""
    gc.freeze()
    started = time.process_time()
    result = work(*arguments)
    seconds = time.process_time() - started
    gc.unfreeze()
    return seconds, result
