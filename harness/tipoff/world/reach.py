"""The recall that the graph allows: how far items get when they pass only through users who like them."""

import numpy as np

from tipoff.arrays import Bools, Ints, among, distinct, pair
from tipoff.world.networks import Network
from tipoff.world.tastes import Tastes

_BLOCK_PAIRS = 1 << 18
"""How many (item, neighbour) pairs to hold at once. All of them can be a hundred times the likes."""


def allowed_recall(
    network: Network, tastes: Tastes, finders: Ints, items: Ints, alive: Bools
) -> float | None:
    """Of the living likers of these items, finders left out, the share that some finder has a path to."""
    likes = [pair(item[alive[user]], user[alive[user]]) for user, item, _ in tastes.likes(distinct(items))]
    liked = np.sort(np.concatenate(likes))
    reached = among(liked, distinct(pair(items, finders)))
    found = int(reached.sum())
    waiting = [liked[reached]]
    while waiting:
        frontier = waiting.pop()
        if len(frontier) > 1 and network.degrees[frontier.astype(np.int32)].sum() > _BLOCK_PAIRS:
            waiting += np.array_split(frontier, 2)
            continue
        positions, neighbours = network.audience(frontier.astype(np.int32))
        told = distinct(pair(frontier[positions] >> 32, neighbours))
        places = liked.searchsorted(told[among(told, liked)])
        if len(fresh := places[~reached[places]]):
            reached[fresh] = True
            waiting.append(liked[fresh])
    return (int(reached.sum()) - found) / (len(liked) - found) if len(liked) > found else None
