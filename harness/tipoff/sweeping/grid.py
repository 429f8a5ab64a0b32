"""Which runs a sweep consists of. Every one is checked before the first starts."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import PydanticSerializationError, to_jsonable_python

from tipoff.arguments import plain
from tipoff.loading import ScenarioSource, load_scenario, parse_value
from tipoff.scenario import Scenario
from tipoff_broker.errors import InputError

MOST_POINTS, MOST_RUNS = 100_000, 1_000_000

Setting = dict[str, Any]
"""A value for each of some dotted keys."""


@dataclass(frozen=True)
class Grid:
    axes: list[list[Setting]]
    """Each axis lists its steps. A step sets one key, or several that move together."""
    repeats: int

    @classmethod
    def of(cls, vary: Mapping[str, Iterable[Any]], together: Iterable[Sequence[str]], repeats: int) -> "Grid":
        values = {key: _values(key, given) for key, given in vary.items()}
        bundles = {key: [key] for key in values}
        for keys in map(plain, together):
            if isinstance(keys, str) or not isinstance(keys, Iterable) or not set(keys) <= values.keys():
                raise InputError(f"together: {keys!r} is not a list of keys that are varied")
            joined = [key for key in values if any(key in bundles[other] for other in keys)]
            bundles |= dict.fromkeys(joined, joined)
        axes = [_axis(keys, values) for key, keys in bundles.items() if key == keys[0]]
        points = math.prod(map(len, axes))
        if repeats < 1:
            raise InputError(f"repeats: must be at least 1, not {repeats}")
        if points > MOST_POINTS or points * repeats > MOST_RUNS:
            raise InputError(
                f"this sweep has {points:,} points and {points * repeats:,} runs;"
                f" the limits are {MOST_POINTS:,} and {MOST_RUNS:,}"
            )
        return cls(axes, repeats)

    @property
    def keys(self) -> list[str]:
        return [key for axis in self.axes for key in axis[0]]

    def points(self) -> list[Setting]:
        """The last axis moves fastest."""
        steps = itertools.product(*self.axes)
        return [{key: value for step in point for key, value in step.items()} for point in steps]

    def lines(self, axis: int) -> list[tuple[Setting, list[int]]]:
        """For each setting of the other axes, the numbers of the points along this one."""
        shape = [len(steps) for steps in self.axes]
        numbers = np.moveaxis(np.arange(math.prod(shape)).reshape(shape), axis, -1).reshape(-1, shape[axis])
        others = Grid(self.axes[:axis] + self.axes[axis + 1 :], self.repeats)
        return list(zip(others.points(), numbers.tolist(), strict=True))

    def scenarios(self, source: ScenarioSource, overrides: Mapping[str, Any]) -> list[Scenario]:
        if both := overrides.keys() & set(self.keys):
            raise InputError(f"{min(both)} is both set and varied")
        source, overrides = plain(source), plain(overrides)  # A generator in them can be read only once.
        scenarios = []
        for point in self.points():
            try:
                scenarios.append(load_scenario(source, {**overrides, **point}))
            except InputError as error:
                raise InputError(f"with {label(point)}: {error}" if point else str(error)) from None
        return scenarios


def parse_vary(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """`KEY=A,B,C`: the inside of a TOML array, or else words between commas."""
    vary: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        values = parse_value(f"[{text}]")
        if not isinstance(values, list):
            values = [parse_value(word.strip()) for word in text.split(",")]
        if not values or "" in values:
            raise InputError(f"--vary {assignment}: write KEY=A,B,C, such as network.users=100,200,400")
        if key in vary:
            raise InputError(f"--vary {key} is given twice; list all its values in one")
        vary[key] = values
    return vary


def cell(value: Any) -> Any:
    """A varied value as a table holds it."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def label(setting: Setting) -> str:
    return ", ".join(f"{key}={cell(value)}" for key, value in setting.items())


def _values(key: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{key}: give a list of values, not {given!r:.60}")
    # A set has no order that the next process would repeat.
    listed = sorted(given) if isinstance(given, set) else list(itertools.islice(given, MOST_POINTS + 1))
    if not listed:
        raise InputError(f"{key}: give at least one value")
    try:
        values: list[Any] = to_jsonable_python(plain(listed), fallback=lambda number: number.tolist())
    except (AttributeError, PydanticSerializationError):
        raise InputError(f"{key}: give values that a scenario file can hold") from None
    return values


def _axis(keys: list[str], values: Mapping[str, list[Any]]) -> list[Setting]:
    if len({len(values[key]) for key in keys}) > 1:
        raise InputError(f"{' and '.join(keys)} move together, so they need equally many values")
    steps = [dict(zip(keys, step, strict=True)) for step in zip(*map(values.get, keys), strict=True)]
    seen = set()
    for name in map(label, steps):
        if name in seen:
            raise InputError(f"{name} is listed twice; use repeats for more runs of it")
        seen.add(name)
    return steps
