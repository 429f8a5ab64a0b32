"""What tipoff makes of a graph and its likes, before anything runs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tipoff import inputs
from tipoff.arguments import checked
from tipoff.inputs import Source
from tipoff.loading import columns_by_table, load_scenario
from tipoff.world import Graph, World, build_world
from tipoff.world.reach import allowed_recall
from tipoff_broker.errors import InputError


@checked
def inspect(
    graph: Source = None,
    likes: Source = None,
    *,
    columns: Mapping[str, str | int] | None = None,
    like_from: float | None = None,
    finders: int = 1,
    seed: int = 1,
) -> dict[str, Any]:
    """Say what was read, merged, dropped and unmatched, and describe the network.

    `graph` and `likes` are paths or data frames; the graph may also be a networkx graph. `columns` chooses
    the graph's `source` and `target` (or `node`), and the `user`, `item` and `rating` of the likes.
    `allowed_recall` is that of a stream with this `seed`, in which `finders` of its likers find each item.
    """
    if graph is None and likes is None:
        raise InputError("give a graph, likes or both")
    chosen = columns_by_table(columns or {}, network=graph is not None, tastes=likes is not None)
    if like_from is not None and likes is None:
        raise InputError("like_from needs likes")
    if graph is None:
        pairs = inputs.read_likes(likes, chosen["tastes"], like_from)
        sizes = len(pairs.left.labels), 0, len(pairs.right.labels), len(pairs.left.codes)
        return _report(sizes, {"likes": pairs.notes}, users=pairs.left.labels, items=pairs.right.labels)

    tables = {
        "seed": seed,
        "network": {"kind": "file", "columns": chosen["network"]},
        "tastes": {"kind": "file", "columns": chosen["tastes"], "like_from": like_from},
        "workload": {"kind": "stream", "finders": finders},
    }
    scenario = load_scenario(tables)
    if likes is None:
        scenario = scenario.model_copy(update={"tastes": None})
    world = build_world(scenario, graph=graph, likes=likes)
    assert isinstance(world.network, Graph)
    sizes = len(world.users), world.network.edges, len(world.items), len(world.tastes.listed.values)
    return _report(sizes, world.notes, users=world.users.names, items=world.items.names) | {
        "degrees": _degrees(world.network),
        "components": _components(world.network),
        "allowed_recall": _recall(world),
    }


def _report(sizes: tuple[int, ...], notes: dict[str, Any], **ids: Sequence[str]) -> dict[str, Any]:
    return dict(zip(("users", "edges", "items", "likes"), sizes, strict=True)) | {
        "inputs": {name: notes[name] for name in ("graph", "likes") if name in notes},
        "unmatched": notes.get("unmatched"),
        "lookalikes": {kind: found for kind, labels in ids.items() if (found := _lookalikes(labels))},
        "degrees": None,
        "components": None,
        "allowed_recall": None,
    }


def _lookalikes(labels: Sequence[str]) -> dict[str, Any] | None:
    """Ids such as `Ann` and `ann`, or `007`, `7.0` and `7`: often one id, respelled."""
    # One pass over all of them at once settles the common case, in which folding would change nothing.
    every = "\n".join(["", *labels])
    if every.isascii() and every == every.lower() and not re.search(r"[. ]|\n0[^\n]", every):
        return None
    bare = [unicodedata.normalize("NFKC", text).casefold().removesuffix(".0").strip(" .") for text in labels]
    bare = [text.lstrip("0") if text.isdecimal() else text for text in bare]
    count = len(bare) - len(set(bare))
    if not count:
        return None
    commonest = Counter(bare).most_common(1)[0][0]
    example = [label for label, text in zip(labels, bare, strict=True) if text == commonest]
    return {"count": count, "example": example[:2]}


def _degrees(network: Graph) -> dict[str, float]:
    degrees = network.degrees
    return {
        "min": int(degrees.min()),
        "median": float(np.median(degrees)),
        "mean": float(degrees.mean()),
        "max": int(degrees.max()),
        "isolated": int((degrees == 0).sum()),
    }


def _components(network: Graph) -> dict[str, int]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    rows = network.neighbours
    # Both directions are stored already. Asking for strong components spares scipy a transposed copy.
    weights = np.broadcast_to(1.0, len(rows.values))
    matrix = csr_array((weights, rows.values, rows.starts.astype(np.int32)), shape=(len(rows), len(rows)))
    count, labels = connected_components(matrix, connection="strong")
    return {"count": int(count), "largest": int(np.bincount(labels).max())}


def _recall(world: World) -> float | None:
    if not len(world.tastes.listed.values):
        return None
    everybody = np.ones(len(world.users), bool)
    return allowed_recall(world.network, world.tastes, world.finds.users, world.finds.items, everybody)
