"""One cascade in each rival. Each is built once for a graph, and returns how many likers it reached."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from benchmarks._mesa import WordOfMouth
from benchmarks._streams import flags
from tipoff.arrays import Ints
from tipoff.world import Graph

Cascade = Callable[[Ints, list[int]], int]


def cynetdiff(graph: Graph) -> Cascade:
    """An independent cascade in which an edge fires if it leads to an interested user."""
    from cynetdiff.models import IndependentCascadeModel

    starts, edges = graph.neighbours.starts[:-1].astype(np.uint32), graph.neighbours.values.astype(np.uint32)
    # The quickest set-up found: one model, whose probabilities are overwritten in place for each item.
    chances, targets = np.zeros(len(edges), np.float32), edges.astype(np.intp)
    model = IndependentCascadeModel(starts, edges, activation_probs=chances, rng=1)

    def cascade(interested: Ints, finders: list[int]) -> int:
        flags(interested, len(starts), np.float32).take(targets, out=chances, mode="wrap")
        model.set_seeds(finders)
        model.advance_until_completion()
        return int(model.get_num_activated_nodes())

    return cascade


def eon(graph: Any) -> Cascade:
    import EoN

    def cascade(interested: Ints, finders: list[int]) -> int:
        *_, recovered = EoN.discrete_SIR(
            graph,
            lambda _, user, likes: likes[user],
            (flags(interested, len(graph)).tolist(),),
            initial_infecteds=finders,
        )
        return int(recovered[-1])

    return cascade


def ndlib(graph: Any) -> Cascade:
    """SIR with certain infection and recovery, in which the uninterested start as removed."""
    from ndlib.models.epidemics import SIRModel
    from ndlib.models.ModelConfig import Configuration

    def cascade(interested: Ints, finders: list[int]) -> int:
        model, settings = SIRModel(graph), Configuration()
        settings.add_model_parameter("beta", 1)
        settings.add_model_parameter("gamma", 1)
        settings.add_model_initial_configuration("Infected", finders)
        settings.add_model_initial_configuration(
            "Removed", np.flatnonzero(~flags(interested, len(graph))).tolist()
        )
        model.set_initial_status(settings)
        while (counts := model.iteration(node_status=False)["node_count"])[1]:
            pass
        return int(len(interested) - counts[0])

    return cascade


def mesa(graph: Any) -> Cascade:
    model, numbers = WordOfMouth(graph), count()

    def cascade(interested: Ints, finders: list[int]) -> int:
        item = next(numbers)
        model.spread([(item, flags(interested, len(graph)).tolist(), finders)])
        return model.reached[item]

    return cascade
