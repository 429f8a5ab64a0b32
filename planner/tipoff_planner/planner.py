"""The planner for someone's own service: ask for advice, report outcomes."""

import contextlib
import hashlib
import json
import os
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator
from typing import Self, SupportsFloat

import numpy as np

from tipoff_broker.folder import expanded
from tipoff_planner.auditor import Audit
from tipoff_planner.journal import Entry, Journal
from tipoff_planner.round import Advice, BadReport, Round, Status, round_secret
from tipoff_planner.schedule import Design

ROUNDS_IN_MEMORY = 256
ANSWERS_IN_MEMORY = 500_000
"""More rounds stay while they hold no more than this, since one that has left must be replayed in full."""
_EMPTY_ROUND = 200
"""What a round itself weighs, in answers."""


class Planner:
    """Carries out an audited plan, in any number of rounds, each with fresh outcomes. Threads may share it.

    With `state`, a file, everything is recorded before it is answered, and a new planner resumes from there.
    Without `fsync` that is faster, and survives a killed process but not a power cut. `seed` makes the
    private labels repeatable; agents must not know it.
    """

    def __init__(
        self,
        plan: Audit,
        state: str | os.PathLike[str] | None = None,
        *,
        seed: int | None = None,
        fsync: bool = True,
    ) -> None:
        self._design, self._graph = plan.live_design, plan.design.game.graph
        secret = secrets.token_bytes(32) if seed is None else str(seed).encode()
        path = None if state is None else expanded(state).absolute()
        self._journal = Journal(path, _fingerprint(self._design), secret, fsync)
        self._rounds: OrderedDict[str, Round] = OrderedDict()
        self._weight = 0
        self._lock = threading.Lock()

    def ask(self, agent: object, round: int | str = 0) -> Advice:
        """Her advice. Asking again gives the same answer, whatever has happened since."""
        number = self._graph.number(agent)
        with self._round(str(round)) as current:
            if number not in current.answers:
                self._journal.append(str(round), Entry(number, *current.ask(number)))
            return current.answers[number]

    def report(self, agent: object, option: str, outcome: SupportsFloat, round: int | str = 0) -> None:
        """What she took, advised or not, and what she got."""
        number = self._graph.number(agent)
        with self._round(str(round)) as current:
            current.report(number, option, outcome)
            self._journal.append(str(round), Entry(number, option, outcome=float(outcome)))

    def status(self, round: int | str = 0) -> Status:
        with self._round(str(round)) as current:
            return current.status()

    @contextlib.contextmanager
    def _round(self, name: str) -> Iterator[Round]:
        with self._lock:
            # It is put back only if memory and journal still agree. Otherwise the next call replays it.
            current = self._take(name) if name in self._rounds else self._replay(name)
            try:
                yield current
            except BadReport:
                self._keep(name, current)
                raise
            self._keep(name, current)

    def _keep(self, name: str, current: Round) -> None:
        self._rounds[name] = current
        self._weight += _weight(current)
        while len(self._rounds) > ROUNDS_IN_MEMORY and self._weight > ANSWERS_IN_MEMORY:
            self._take(next(iter(self._rounds)))

    def _take(self, name: str) -> Round:
        current = self._rounds.pop(name)
        self._weight -= _weight(current)
        return current

    def _replay(self, name: str) -> Round:
        current = Round(self._design, round_secret(self._journal.secret, name))
        for agent, option, flag, outcome in self._journal.entries(name):
            if outcome is not None:
                current.report(agent, option, outcome)
            else:
                current.ask(agent)
                # What she was told stands, even if the mechanism's code has changed since.
                current.answers[agent] = Advice(option, flag)
        return current

    def close(self) -> None:
        with self._lock:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _weight(current: Round) -> int:
    return _EMPTY_ROUND + len(current.answers)


def _fingerprint(design: Design) -> str:
    options, graph = design.game.options, design.game.graph
    # Rounded, since another release of scipy may tabulate a prior differently in the last digits.
    shape = [f"{prior.quantile(n / 17):.6e}" for prior in (options.a, options.b) for n in range(1, 17)]
    settings = [
        design.name,
        design.hub_degree,
        design.lossy,
        design.concedes,
        options.names,
        options.sign,
        shape,
        list(graph.ids),
    ]
    digest = hashlib.sha256(json.dumps(settings).encode())
    for array in (graph.indptr, graph.indices):
        digest.update(array.astype(np.dtype("<i8")).tobytes())
    return digest.hexdigest()
