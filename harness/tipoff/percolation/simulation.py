"""Failures tried out on the graph itself, several times over."""

from collections.abc import Sequence

import numpy as np

from tipoff.arrays import Ints
from tipoff.percolation.curve import INTERPRETED_WORK, percolate
from tipoff.percolation.subject import Subject
from tipoff.repeats import Estimate, Floats
from tipoff.world import Graph

_USUAL_WORK = 1_200_000


def usual_repeats(subject: Subject) -> int:
    """Small graphs vary most, and cost least."""
    return min(max(_USUAL_WORK // subject.work, 3), 200)


def survivors(users: int, rates: Floats | float) -> Ints:
    """Rounded as a kill fault rounds."""
    failed: Ints = (np.asarray(rates) * users + 0.5).astype(np.int64)
    return users - failed


class Trials:
    """The curves of one way to fail: each repeat's at the given rates, and their sum at every rate."""

    def __init__(self, subject: Subject, hubs_first: bool, rates: Floats) -> None:
        self._subject, self._hubs_first = subject, hubs_first
        users = len(subject.users)
        self.rates = rates[survivors(users, rates) > 0]
        self._survivors = survivors(users, self.rates)
        self._giant, self._lead = np.zeros((2, users + 1))
        self.shares: dict[str, list[Floats]] = {"giant": [], "orphans": []}
        """Of the survivors, for each repeat."""

    def add(self, graph: Graph, seed: int, compiled: bool) -> None:
        curve = percolate(graph, self._subject.failing(graph, seed, self._hubs_first), compiled=compiled)
        self._giant += curve.giant
        self._lead += curve.lead
        self.shares["giant"].append(curve.giant[self._survivors] / self._survivors)
        self.shares["orphans"].append(curve.orphans[self._survivors] / self._survivors)

    def estimates(self, name: str) -> list[Estimate]:
        """One for each rate."""
        return [Estimate.of(column) for column in np.transpose(self.shares[name]).tolist()]

    def critical(self) -> float:
        """The first rate at which two connected users are likelier outside the largest component than in it.

        The usual mark, the peak of the mean component size, comes much too early on a scale-free graph.
        In a small or dense graph the largest may keep its lead until it is, on average, not even a pair.
        """
        apart = (self._lead < 0) | (self._giant < 2 * len(self.shares["giant"]))
        return 1 - int(np.flatnonzero(apart).max()) / len(self._subject.users)

    def reach(self) -> Floats:
        """The mean share of the survivors in the largest component, for 1, 2, 3… survivors."""
        return self._giant[1:] / np.arange(1, len(self._giant)) / len(self.shares["giant"])


def simulate(
    subject: Subject, trials: Sequence[Trials], first: Graph, seeds: Sequence[int], *, compiled: bool = False
) -> None:
    """`first` is the graph of the first seed. `compiled` is for a caller who has many of these to do."""
    compiled = compiled or subject.work * len(seeds) * len(trials) > INTERPRETED_WORK
    for number, seed in enumerate(seeds):
        graph = subject.graph(seed) if number else first
        for each in trials:
            each.add(graph, seed, compiled)
