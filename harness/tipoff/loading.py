"""From a TOML file or a mapping, and `--set` overrides, to a checked `Scenario`."""

import re
import sys
import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import InstanceOf, ValidationError
from pydantic_core import ErrorDetails

from tipoff.arguments import plain
from tipoff.planner_section import PRIORS
from tipoff.scenario import KINDS, ProtocolSection, Scenario, kind_of
from tipoff.section import suggest
from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded
from tipoff_peer.options import options_of
from tipoff_peer.protocols import BUILT_IN

ScenarioSource = InstanceOf[Scenario] | Mapping[str, Any] | str | PathLike[str] | None

DEMO = Path(__file__).with_name("demo.toml")
_FILE_KEYS = ("path", "members", "tags", "finds")
_BRANCHES = ("str", "int", *PRIORS)
_MAX_BYTES = 20_000_000


def load_scenario(source: ScenarioSource = None, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """`overrides` maps dotted keys to values. With no source, the built-in scenario is the start."""
    if isinstance(source, Scenario):
        if not overrides:
            return source
        source = source.model_dump(mode="json", exclude_unset=True)
    overrides = plain(overrides or {})
    if source is None and (overrides.get("tastes.kind") == "file" or "tastes.path" in overrides):
        source = {"workload": {"kind": "stream"}}  # The built-in network would not fit the file's users.
    if isinstance(source, Mapping):
        tables, folder, origin = plain(source), Path(), ""
    else:
        path = expanded(source) if source is not None else DEMO
        tables, folder, origin = _read(path), path.parent, f"{path}: "
        if source is None:
            folder, origin = Path(), ""
    # A plug-in may stand beside the scenario, or where the user is. Appending lets it shadow nothing.
    sys.path.extend({str(folder.resolve()), str(Path.cwd())} - set(sys.path))
    # Kinds go first, since a change of kind drops keys.
    for key, value in sorted(overrides.items(), key=lambda pair: not pair[0].endswith(".kind")):
        if key.rpartition(".")[2] in _FILE_KEYS and isinstance(value, str | Path) and Path(value).exists():
            value = str(Path(value).absolute())  # Typed where the user stands, not where the scenario does.
        _override(tables, key, value)
    try:
        return Scenario.model_validate(tables, context={"folder": folder})
    except ValidationError as error:
        raise InputError(origin + describe(error)) from None


def own_data(graph: Any = None, likes: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The overrides that put a graph and likes in a scenario, and those of the two that are in memory."""
    overrides, in_memory = {}, {}
    for name, table, source in (("graph", "network", graph), ("likes", "tastes", likes)):
        if source is not None:
            overrides[f"{table}.kind"] = "file"
            if isinstance(source, str | PathLike):
                overrides[f"{table}.path"] = str(expanded(source).absolute())
            else:
                in_memory[name] = source
    return overrides, in_memory


def columns_by_table(
    columns: Mapping[str, str | int], *, network: bool = True, tastes: bool = True
) -> dict[str, dict[str, str | int]]:
    """Sort one choice of columns into the graph's and the likes', for the tables that there are."""
    homes = dict.fromkeys(("source", "target", "node") * network, "network")
    homes |= dict.fromkeys(("user", "item", "rating") * tastes, "tastes")
    chosen: dict[str, dict[str, str | int]] = {"network": {}, "tastes": {}}
    for role, column in columns.items():
        if role not in homes:
            raise InputError(f"columns: unknown key {role!r}; {suggest(role, list(homes))}")
        chosen[homes[role]][role] = column
    return chosen


def parse_value(text: str) -> Any:
    """A value from the command line: TOML, or else the text itself."""
    zero = "0" if re.fullmatch(r"\.\d+", text) else ""  # TOML has no .5
    try:
        return tomllib.loads(f"value = {zero}{text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write KEY=VALUE, such as network.users=500")
        overrides[key.strip()] = parse_value(text.strip())
    return overrides


def describe(error: ValidationError) -> str:
    """The first few problems, each behind its dotted key."""
    return "\n".join(_problem(details) for details in error.errors()[:5])


def _problem(details: ErrorDetails) -> str:
    # pydantic also names the kind of a table, and each type that a value may have.
    place = [part for part in map(str, details["loc"]) if part not in _BRANCHES and "[" not in part]
    if len(place) > 1 and place[0] in KINDS:
        del place[1]
    if details["type"] == "value_error":
        text = str(details["ctx"]["error"])
    elif details["type"] == "missing":
        text = "this key is required"
    elif place == ["faults"]:
        text = "this is a list of tables, so write [[faults]], with two brackets, above each"
    elif details["type"] in ("model_type", "model_attributes_type"):
        text = f"input should be a table, not {details['input']!r:.60}"
    else:
        text = f"{details['msg'][0].lower()}{details['msg'][1:]}, not {details['input']!r:.60}"
    return f"{'.'.join(place)}: {text}" if place else text


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: a scenario may have at most {_MAX_BYTES // 10**6} MB")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save the scenario as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _override(tables: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    table: Any = tables
    try:
        for part in parents:
            if isinstance(table, dict) and table.get(part) is None:
                table[part] = [] if part == "faults" else {}
            if isinstance(table, list) and int(part) == len(table):
                table.append({})
            table = table[int(part) if isinstance(table, list) else part]
        if last == "kind" and len(parents) == 1:
            _drop_other_kinds(parents[0], table, value)
        if key in ("network.path", "tastes.path") and table.get("kind") != "mailing-list":
            _override(tables, f"{parents[0]}.kind", "file")
        if key in ("network.users", "network.alpha", "network.path"):  # Each replaces the others.
            for size in ("users", "alpha", "path"):
                table.pop(size, None)
        table[int(last) if isinstance(table, list) else last] = value
    except InputError:
        raise
    except (ValueError, IndexError, TypeError, AttributeError):
        raise InputError(f"cannot set {key}: {'.'.join(parents)} has no place for {last!r}") from None


def _drop_other_kinds(name: str, table: dict[str, Any], kind: Any) -> None:
    """Changing a table's kind leaves behind the keys that only the old kind has."""
    if name == "protocol":
        if table.get("kind", ProtocolSection.DEFAULT) != kind:
            for key in table.keys() - (options_of(kind).model_fields if kind in BUILT_IN else ()):
                del table[key]
    elif name in KINDS:
        old, new = (KINDS[name].get(str(each)) for each in (kind_of(name, table), kind))
        if old and new and old is not new:
            # A path means another sort of file to each kind.
            for key in old.model_fields.keys() - (new.model_fields.keys() - {"path", "columns"}):
                table.pop(key, None)
