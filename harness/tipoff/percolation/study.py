"""`tipoff.resilience`."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from tipoff import run_folder
from tipoff.arguments import checked
from tipoff.loading import describe
from tipoff.percolation import design, expansion, power_law
from tipoff.percolation.exact import Degrees
from tipoff.percolation.page import resilience_page
from tipoff.percolation.simulation import Trials, simulate, survivors, usual_repeats
from tipoff.percolation.subject import Subject
from tipoff.repeats import Floats, repeat_seed
from tipoff.report import Page, write_csv
from tipoff.section import Section
from tipoff.world import Graph
from tipoff_broker.errors import InputError
from tipoff_broker.folder import writing_to

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT = 1
USUAL_GROUP = 0.25


class _Question(Section):
    beta: Annotated[float, Field(gt=1, le=power_law.STEEPEST)] | None
    users: Annotated[int, Field(ge=2, le=2**31 - 2)] | None
    min_degree: Annotated[int, Field(ge=1)] | None
    own: bool
    fail: Annotated[float, Field(ge=0, lt=1)] | None
    pick: Literal["random", "hubs"]
    group: Annotated[float, Field(gt=0)] | None
    reach: Annotated[float, Field(gt=0, le=1)]
    repeats: Annotated[int, Field(ge=1, le=10_000)] | None
    seed: Annotated[int, Field(ge=0, lt=2**63)]

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if self.own and (self.beta or self.users or self.min_degree):
            raise ValueError(
                "beta, users and min_degree describe a generated graph; leave them out with a graph"
            )
        if not self.own and not (self.beta and self.users):
            raise ValueError("give beta and users, or a graph")
        return self


@dataclass(repr=False)
class Resilience:
    summary: dict[str, Any]
    """What `--json` prints. docs/resilience.md lists its keys."""
    columns: dict[str, Any]
    """The curves: one row for each failure rate."""
    degree_counts: list[int]

    @cached_property
    def curve(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.columns, dtype=float)

    def page(self) -> Page:
        return resilience_page(self.summary, self.columns, self.degree_counts)

    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write the page, its figures and the numbers, and return where. Nothing is overwritten."""
        path = run_folder.claim(folder, "resilience-")
        self.summary["folder"] = str(path)
        with writing_to(path):
            (path / "resilience.json").write_text(json.dumps(self.summary, indent=1), encoding="utf-8")
            counts = self.degree_counts
            write_csv(path / "data/degrees.csv", {"degree": range(len(counts)), "users": counts})
            self.page().save(path)
        return path

    def __repr__(self) -> str:
        users, critical = self.summary["users"], self.summary["critical"]["exact"]
        return f"<Resilience of {users:,} users: critical failure rate {critical:.4f}>"

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()


@checked
def resilience(
    graph: Any = None,
    *,
    beta: float | None = None,
    users: int | None = None,
    min_degree: int | None = None,
    columns: dict[str, str | int] | None = None,
    fail: float | None = None,
    pick: str = "random",
    group: float | None = None,
    reach: float = 0.9,
    repeats: int | None = None,
    seed: int = 1,
) -> Resilience:
    """What failures leave of a graph (a file, a data frame or networkx), or of a generated scale-free one.

    `group` is a share of all users, or above 1 a number of members. `reach` is the share of them, λ, that
    an item should get to.
    """
    if columns and graph is None:
        raise InputError("columns name those of your own graph; give one, or leave them out")
    given = {"beta": beta, "users": users, "min_degree": min_degree, "own": graph is not None, "fail": fail}
    try:
        asked = _Question.model_validate(
            given | {"pick": pick, "group": group, "reach": reach, "repeats": repeats, "seed": seed}
        )
    except ValidationError as error:
        raise InputError(describe(error)) from None
    if asked.beta and asked.users:
        return _study(Subject.generated(asked.beta, asked.users, asked.min_degree or 1), asked)
    return _study(Subject.read(graph, columns), asked)


def _study(subject: Subject, asked: _Question) -> Resilience:
    users, hubs_first, fail = len(subject.users), asked.pick == "hubs", asked.fail
    group = _group(asked, users)
    if fail is not None and not survivors(users, fail):
        raise InputError(f"fail: {fail} of {users:,} users leaves no survivor")
    exact = Degrees(subject.counts, hubs_first)
    trials = Trials(subject, hubs_first, _rates(exact, fail))
    at_random = Trials(subject, False, trials.rates) if hubs_first else trials
    seeds = [repeat_seed(asked.seed, repeat) for repeat in range(asked.repeats or usual_repeats(subject))]
    graph = subject.graph(asked.seed)
    with ThreadPoolExecutor(1) as pool:
        gap = pool.submit(expansion.spectral_gap, graph)
        simulate(subject, [trials, at_random] if hubs_first else [trials], graph, seeds)

    law = power_law.PowerLaw(subject.beta) if subject.beta and subject.min_degree == 1 else None
    law = None if hubs_first else law
    columns = _curves(exact, trials, law)
    if hubs_first:
        columns["giant_at_random"] = [estimate.mean for estimate in at_random.estimates("giant")]
    summary = {
        "format": FORMAT,
        "generated": not subject.own,
        "users": users,
        "edges": graph.edges,
        "beta": subject.beta,
        "min_degree": subject.min_degree,
        "misfit": subject.misfit,
        "pick": asked.pick,
        "repeats": len(seeds),
        "seed": asked.seed,
        "beta0": power_law.beta0(),
        "critical": {
            "paper": law and law.critical(),
            "paper_cut": law and power_law.PowerLaw(law.beta, len(subject.counts) - 1).critical(),
            "cohen": subject.beta
            and power_law.cohen_critical(subject.beta, users, subject.min_degree, hubs_first),
            "exact": exact.critical(),
            "simulated": trials.critical(),
        },
        **({} if fail is None else _at(fail, columns, law, users)),
        "design": design.advise(subject, at_random, group, asked.reach),
        "expansion": _expansion(subject, graph, group, seeds),
        "spectral_gap": _gap(gap.result()),
    }
    return Resilience(summary, columns, subject.counts.tolist())


def _group(asked: _Question, users: int) -> float:
    if asked.group is None:
        return 1 - asked.fail if asked.fail and asked.pick == "random" else USUAL_GROUP
    if asked.group > users or (asked.group > 1 and asked.group % 1):
        raise InputError(f"group: give a share up to 1, or a number of members up to {users:,}")
    return asked.group / users if asked.group > 1 else asked.group


def _rates(exact: Degrees, fail: float | None) -> Floats:
    """Every hundredth, and a finer grid where an early collapse would fall between them."""
    early = 2 * exact.critical()
    fine = np.linspace(0, early, 61 if early < 0.6 else 1).round(6)
    return np.unique(np.concatenate([np.arange(100) / 100, fine, [fail or 0]]))


def _curves(exact: Degrees, trials: Trials, law: power_law.PowerLaw | None) -> dict[str, Any]:
    rates = trials.rates.tolist()
    remains = [exact.after(p) for p in rates]
    columns: dict[str, Any] = {"fail": rates}
    for name in ("giant", "orphans"):
        columns[f"{name}_exact"] = [getattr(each, name) for each in remains]
        mean, low, high = zip(*trials.estimates(name), strict=True)
        columns[f"{name}_simulated"] = list(mean)
        columns[f"{name}_low"] = [bound and max(bound, 0.0) for bound in low]
        columns[f"{name}_high"] = [bound and min(bound, 1.0) for bound in high]
    if law:
        columns["orphans_paper"] = [law.orphans(p) for p in rates]
        columns["beta_prime"] = [law.beta_prime(p) for p in rates]
    return columns


def _at(fail: float, columns: dict[str, Any], law: power_law.PowerLaw | None, users: int) -> dict[str, Any]:
    row = {name: column[columns["fail"].index(fail)] for name, column in columns.items()}
    ways = ("exact", "simulated", "low", "high")
    return {
        "fail": fail,
        "survivors": int(survivors(users, fail)),
        "chi": law and law.chi(fail),
        "xi": law and law.xi(fail),
        "beta_prime": row.get("beta_prime"),
        "orphans": {"paper": row.get("orphans_paper")} | {way: row[f"orphans_{way}"] for way in ways},
        "giant": {way: row[f"giant_{way}"] for way in ways},
    }


def _expansion(subject: Subject, graph: Graph, group: float, seeds: list[int]) -> dict[str, Any]:
    members = max(1, int(survivors(len(subject.users), 1 - group)))
    seeds = seeds[: min(20, max(1, 10**6 // subject.work))]
    spills = [expansion.spill(graph, subject.failing(graph, seed, False)[-members:]) for seed in seeds]
    return {"exact": Degrees(subject.counts).after(1 - group).expansion, "simulated": float(np.mean(spills))}


def _gap(gap: expansion.Gap | None) -> dict[str, Any] | None:
    if gap is None:
        return None
    # The paper quotes these two orders of magnitude, with no constants.
    return gap._asdict() | {"paper": [math.log(gap.users) ** -2, 1 / math.log(gap.users)]}
