"""A sweep's rows as three tidy tables: the runs, their means, and how the means grow."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from tipoff.repeats import Estimate, growth, repeat_seed
from tipoff.sweeping.grid import Grid, Setting, cell
from tipoff.sweeping.journal import Heading
from tipoff.sweeping.task import Row, Run

Record = dict[str, Any]
COSTS = ("samples", "messages", "spam")
SOURCES = ("paper", "corrected")
SIZES = {
    "network.users": "users",
    "network.alpha": "users",
    "tastes.items": "items",
    "workload.max_items": "released",
}
"""The keys that set a size, and the measure that tells it."""

# Sections 5 and 6, for a search: the order of growth, and its exponents in μ users and in η items.
_ORDERS = {
    ("polling", "samples"): ("O(ℓ(η + μ ln μ))", 1, 1),
    ("polling", "messages"): ("O(ℓ(η + μ ln μ))", 1, 1),
    ("polling", "spam"): ("Ω(ℓη)", None, 1),
    ("mailing-list", "samples"): ("O(ℓ(η + μ))", 1, 1),
    ("mailing-list", "messages"): ("O(μ)", 1, 0),
    ("mailing-list", "spam"): ("O(μ)", 1, 0),
    ("word-of-mouth", "samples"): ("O(ℓη + (1 + γ)μ)", 1, 1),
    ("word-of-mouth", "messages"): ("O((1 + γ)μ)", 1, 0),
}


class Tables:
    """Each depends only on the rows, never on the order in which they came or on how long they took."""

    def __init__(self, heading: Heading, rows: dict[Run, Row]) -> None:
        self.heading, self.rows = heading, dict(sorted(rows.items()))
        self.grid = Grid(heading["axes"], heading["repeats"])
        self._points = [_cells(point) for point in self.grid.points()]
        self._valid: list[dict[int, Row]] = [{} for _ in self._points]
        for run, row in self.rows.items():
            if row["verdict"] == "valid":
                self._valid[run.point][run.repeat] = row
        self.measures = list(
            dict.fromkeys(name for row in self.rows.values() for name in row.get("measured", ()))
        )

    @cached_property
    def verdicts(self) -> dict[str, int]:
        """How many runs have each."""
        verdicts = Counter(row["verdict"] for row in self.rows.values())
        verdicts["not run"] = len(self._points) * self.grid.repeats - len(self.rows)
        return dict(+verdicts)

    @property
    def verdict(self) -> str:
        if self.verdicts.keys() == {"valid"}:
            return "valid"
        return "invalid" if "invalid" in self.verdicts else "unknown"

    @cached_property
    def runs(self) -> list[Record]:
        seed = "run_seed" if "seed" in self.grid.keys else "seed"
        return [
            {
                **self._points[run.point],
                "repeat": run.repeat,
                seed: repeat_seed(self.heading["points"][run.point]["seed"], run.repeat),
                "verdict": row["verdict"],
                **{name: row.get("measured", {}).get(name) for name in self.measures},
                "notes": row["notes"],
            }
            for run, row in self.rows.items()
        ]

    @cached_property
    def timings(self) -> list[Record]:
        return [
            {**self._points[run.point], "repeat": run.repeat, "seconds": row.get("seconds")}
            for run, row in self.rows.items()
        ]

    @cached_property
    def means(self) -> list[Record]:
        return [
            {**point, "measure": name, **mean}
            for number, point in enumerate(self._points)
            for name in self.measures
            if (mean := self.mean(number, name))
        ]

    def mean(self, point: int, name: str) -> Record:
        """Over the valid runs. Empty if none of them has this measure."""
        values = list(self._values(point, name).values())
        if not values:
            return {}
        mean = {"runs": len(values), **Estimate.of(values)._asdict()}
        predictions = [row["predicted"].get(name, {}) for row in self._valid[point].values()]
        for source in SOURCES:
            known = [each[source] for each in predictions if each.get(source) is not None]
            mean[source] = Estimate.of(known).mean if known else None
        return mean

    @cached_property
    def exponents(self) -> list[Record]:
        return [
            {**dict.fromkeys(self.grid.keys), **_cells(others), "size": key, **fit}
            for axis, steps in enumerate(self.grid.axes)
            for key in steps[0]
            if key in SIZES
            for others, points in self.grid.lines(axis)
            for fit in self._fits([point for point in points if self._valid[point]], SIZES[key])
        ]

    def _fits(self, points: list[int], size: str) -> Iterator[Record]:
        sizes = np.array([self.mean(point, size)["mean"] for point in points])
        kinds = {self.heading["points"][point]["searches_by"] for point in points}
        protocol = kinds.pop() if len(kinds) == 1 else None
        for name in COSTS:
            values = np.full((len(points), self.grid.repeats), np.nan)
            for line, point in zip(values, points, strict=True):
                by_repeat = self._values(point, name)
                line[list(by_repeat)] = list(by_repeat.values())
            if not (fit := growth(sizes, values)):
                continue
            order, in_users, in_items = _ORDERS.get((protocol or "", name), (None, None, None))
            record = {"measure": name, "exponent": fit.mean, "low": fit.low, "high": fit.high}
            record |= {"paper_order": order, "paper_limit": in_users if size == "users" else in_items}
            for source in SOURCES:
                formula = growth(sizes, np.array([[self.mean(p, name)[source]] for p in points], float))
                record[source] = formula and formula.mean
            yield record

    def _values(self, point: int, name: str) -> dict[int, float]:
        measured = {repeat: row["measured"].get(name) for repeat, row in self._valid[point].items()}
        return {repeat: value for repeat, value in measured.items() if value is not None}


def columns(records: Iterable[Record]) -> dict[str, list[Any]]:
    """Records with the same keys as a table."""
    records = list(records)
    return {name: [record[name] for record in records] for name in (records[0] if records else ())}


def _cells(setting: Setting) -> Setting:
    return {key: cell(value) for key, value in setting.items()}
