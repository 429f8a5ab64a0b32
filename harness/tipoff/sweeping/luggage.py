"""What a run needs besides its scenario: input files, a plug-in's source, and data held in memory.

Their contents are part of what makes two sweeps the same, and they travel to workers on other machines.
"""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from tipoff.scenario import GraphFile, Scenario, TastesFile
from tipoff_broker.errors import InputError

_OWN = {"tipoff", "tipoff_peer", "tipoff_planner", "tipoff_broker"}


@dataclass(frozen=True)
class Luggage:
    files: list[Path]
    modules: dict[str, Path]
    """Python files, by their place on the import path."""
    data: dict[str, Any]
    """`graph` and `likes`, for `tipoff.run`."""
    only_here: bool
    """Whether a plug-in was defined in this process, as in a notebook, where no other can import it."""

    @classmethod
    def of(cls, scenarios: list[Scenario], data: dict[str, Any]) -> "Luggage":
        plug_ins = _plug_ins(scenarios)
        for mechanism in {s.planner.mechanism for s in scenarios if s.planner} & plug_ins:
            from tipoff_planner.mechanisms import find

            find(mechanism)  # A scenario loads only its protocol.
        names = {kind.partition(":")[0].partition(".")[0] for kind in plug_ins}
        modules = {place: file for name in names - {"__main__"} for place, file in _sources(name).items()}
        return cls(list(dict.fromkeys(_paths(scenarios))), modules, data, "__main__" in names)

    def fingerprint(self, scenarios: list[Scenario]) -> dict[str, str]:
        """A digest of each part. Where a file lies makes no difference, and what it holds does."""
        contents = {path: _digest_of_file(path) for path in self.files}
        tables = (with_paths(scenario.model_dump(), lambda _: "file") for scenario in scenarios)
        return {
            "scenario": digest(map(to_jsonable_python, tables)),
            "input data": digest([*map(contents.get, _paths(scenarios)), *self._data_as_read(scenarios)]),
            "plug-in source": digest(
                [
                    *((place, _digest_of_file(self.modules[place])) for place in sorted(self.modules)),
                    *_code_in_main(scenarios),
                ]
            ),
        }

    def stamps(self) -> dict[Path, tuple[int, int]]:
        """Enough to tell, after each run, whether a file was edited since it was fingerprinted."""
        states = {path: path.stat() for path in (*self.files, *self.modules.values())}
        return {path: (state.st_size, state.st_mtime_ns) for path, state in states.items()}

    def _data_as_read(self, scenarios: list[Scenario]) -> Iterator[Any]:
        if not self.data:
            return
        from tipoff import inputs

        for section in {repr(s): s for each in scenarios for s in (each.network, each.tastes)}.values():
            if isinstance(section, GraphFile) and "graph" in self.data:
                graph = inputs.read_graph(self.data["graph"], section.columns)
                yield graph.users, hashlib.sha256(graph.ends.tobytes()).hexdigest()
            if isinstance(section, TastesFile) and "likes" in self.data:
                likes = inputs.read_likes(self.data["likes"], section.columns, section.like_from)
                for column in (likes.left, likes.right):
                    yield column.labels, hashlib.sha256(column.codes.tobytes()).hexdigest()


def with_paths(tables: Any, replace: Callable[[Path], Any]) -> Any:
    """A copy of a scenario's tables with something else for each file."""
    if isinstance(tables, dict):
        return {key: with_paths(value, replace) for key, value in tables.items()}
    if isinstance(tables, list):
        return [with_paths(value, replace) for value in tables]
    return replace(tables) if isinstance(tables, Path) else tables


def digest(parts: Iterable[Any]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(json.dumps(part, sort_keys=True).encode() + b"\n")
    return whole.hexdigest()


def _paths(scenarios: list[Scenario]) -> list[Path]:
    paths: list[Path] = []
    for scenario in scenarios:
        with_paths(scenario.model_dump(), paths.append)
    return paths


def _plug_ins(scenarios: list[Scenario]) -> set[str]:
    kinds = {s.protocol.kind for s in scenarios} | {s.planner.mechanism for s in scenarios if s.planner}
    return {kind for kind in kinds if ":" in kind}


def _digest_of_file(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a regular file, and a sweep reads its inputs once for each run")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sources(name: str) -> dict[str, Path]:
    """A top-level module or package, and those beside it that it imports. Nothing if it is installed."""
    spec = find_spec(name)
    assert spec, "it has been loaded"
    root = Path(next(iter(spec.submodule_search_locations or [str(spec.origin)]))).parent
    if any(root.is_relative_to(sysconfig.get_path(place)) for place in ("purelib", "platlib")):
        return {}
    found: dict[str, Path] = {}
    waiting, seen = {name}, set(_OWN)
    while waiting := waiting - seen:
        seen.add(name := min(waiting))
        for file in [*root.glob(f"{name}.py"), *(root / name).rglob("*.py")]:
            found[file.relative_to(root).as_posix()] = file
            waiting |= _imports(file)
    return found


def _imports(file: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except SyntaxError:  # Then the plug-in, which did load, does not use this file.
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


def _code_in_main(scenarios: list[Scenario]) -> Iterator[Any]:
    """A notebook's class has no file, so its methods' bytecode and its constants stand for its source."""

    def described(value: Any) -> Any:
        if code := getattr(value, "__code__", value if hasattr(value, "co_code") else None):
            return [code.co_code.hex(), code.co_names, *map(described, code.co_consts)]
        return value if isinstance(value, str | int | float) else None

    for kind in sorted(kind for kind in _plug_ins(scenarios) if kind.startswith("__main__:")):
        members = vars(getattr(sys.modules["__main__"], kind.partition(":")[2]))
        yield {name: described(value) for name, value in members.items() if name != "__firstlineno__"}
