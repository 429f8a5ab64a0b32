"""What the word-of-mouth paper predicts for a run, and the corrected prediction where it errs.

Symbols are the paper's (sections 3, 5 and 6): μ users, η items, ℓ groups of s users with c group items,
and r = |P(u)| / c.
"""

import math
from dataclasses import dataclass

import numpy as np

from tipoff.scenario import GroupTastes, Search, Stream
from tipoff.world import Graph, Lists, World
from tipoff.world.reach import allowed_recall

_MAX_REACH_WORK = 4 * 10**7
"""Items × (users + edges). Beyond it the prediction would cost more than the simulation."""


@dataclass(frozen=True)
class Prediction:
    paper: float | None = None
    corrected: float | None = None


def predict(world: World) -> dict[str, Prediction]:
    """By the name of the count. For a run without faults, and empty where no formula applies."""
    scenario = world.scenario
    tastes, workload, protocol = scenario.tastes, scenario.workload, scenario.protocol
    if protocol.options.get("forward_disliked"):
        return {}
    if isinstance(workload, Stream):
        return _stream(world) if protocol.kind == "word-of-mouth" else {}
    if not isinstance(tastes, GroupTastes) or not isinstance(workload, Search):
        return {}
    if workload.until == "first-like" or workload.target < 1 or (world.tastes.user_group < 0).any():
        return {}
    sizes = [size for size in np.bincount(world.tastes.user_group).tolist() if size]
    in_turn = workload.samplers == "one-at-a-time"
    if protocol.kind == "polling":
        return _polling(tastes, sizes, in_turn)
    if protocol.kind == "mailing-list" and _lists_are_groups(world):
        return _mailing_list(tastes, sizes, in_turn)
    if protocol.kind == "word-of-mouth" and isinstance(world.network, Graph):
        return _word_of_mouth(tastes, sizes, _components(world, world.network) if in_turn else None)
    return {}


def _mailing_list(tastes: GroupTastes, sizes: list[int], in_turn: bool) -> dict[str, Prediction]:
    hit, r = tastes.group_items / tastes.items, 1 + tastes.personal_items / tastes.group_items
    explored = [1 / hit if in_turn else s / (1 - (1 - hit) ** s) for s in sizes]
    # Each draw is liked with probability r·c/η and then goes to the s − 1 others.
    messages = sum(draws * hit * r * (s - 1) for draws, s in zip(explored, sizes, strict=True))
    return {
        "samples": Prediction(sum(1 / hit + s * r for s in sizes), sum(explored) + messages),
        "explored": Prediction(len(sizes) / hit, sum(explored)),
        "messages": Prediction(sum(sizes) * r, messages),
        "spam": Prediction(sum(s * r - 1 for s in sizes), messages * (r - 1) / r),
    }


def _polling(tastes: GroupTastes, sizes: list[int], in_turn: bool) -> dict[str, Prediction]:
    hit, users = tastes.group_items / tastes.items, sum(sizes)
    polls = len(sizes) * (1 / hit + users * math.log(max(sizes)))
    predictions = {
        "samples": Prediction(2 * polls),
        "messages": Prediction(polls),
        "spam": Prediction(len(sizes) / hit),
    }
    if in_turn and users > 1:
        # With k of a group satisfied, a turn succeeds by its own draw or by polling one of the k.
        explored = sum(float(np.sum(1 / (1 - (1 - hit) * (1 - np.arange(s) / (users - 1))))) for s in sizes)
        predictions["explored"] = Prediction(polls, explored)
        predictions["messages"] = Prediction(polls, explored * (1 - hit))
    return predictions


def _word_of_mouth(tastes: GroupTastes, sizes: list[int], components: int | None) -> dict[str, Prediction]:
    """The paper needs one discovery per group, and takes the expansion γ to be small."""
    draws, r = tastes.items / tastes.group_items, 1 + tastes.personal_items / tastes.group_items
    return {
        "samples": Prediction(sum(draws + s * r for s in sizes)),
        "explored": Prediction(len(sizes) * draws, None if components is None else components * draws),
    }


def _components(world: World, graph: Graph) -> int:
    """In truth each connected piece of a group needs a discovery of its own."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    one, other = graph.ends()
    inside = world.tastes.user_group[one] == world.tastes.user_group[other]
    shape = (len(world.users),) * 2
    links = coo_array((np.ones(inside.sum(), bool), (one[inside], other[inside])), shape=shape)
    return int(connected_components(links, directed=False, return_labels=False))


def _lists_are_groups(world: World) -> bool:
    network = world.network
    return isinstance(network, Lists) and np.array_equal(network.joined.values, world.tastes.user_group)


def _stream(world: World) -> dict[str, Prediction]:
    finds = world.finds
    if len(finds.released) * (len(world.users) + world.network.edges) > _MAX_REACH_WORK:
        return {}
    alive = np.ones(len(world.users), bool)
    recall = allowed_recall(world.network, world.tastes, finds.users, finds.items, alive)
    return {} if recall is None else {"recall": Prediction(corrected=recall)}
