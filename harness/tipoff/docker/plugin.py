"""Carry a user's own protocol or mechanism into containers, which see none of the user's files."""

import contextlib
import importlib
import re
import site
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from tipoff_broker.errors import InputError

if TYPE_CHECKING:
    from tipoff.scenario import Scenario

_IN_THE_IMAGE = ("tipoff", "tipoff_peer", "tipoff_planner", "tipoff_broker")
_MAX_BYTES = 20_000_000


def gather(scenario: "Scenario") -> dict[str, bytes]:
    """The files of each plug-in's module or package, and of those beside it that have been imported."""
    kinds = {"protocol.kind": scenario.protocol.kind}
    if scenario.planner:
        kinds["planner.mechanism"] = scenario.planner.mechanism
    files: dict[str, bytes] = {}
    for key, kind in kinds.items():
        if ":" in kind and re.split("[.:]", kind)[0] not in _IN_THE_IMAGE:
            files |= _files_of(key, kind)
    return files


def _files_of(key: str, kind: str) -> dict[str, bytes]:
    top = re.split("[.:]", kind)[0]
    with contextlib.suppress(ImportError, ValueError):
        importlib.import_module(kind.partition(":")[0])
    if top == "__main__" or not (places := _places(top)):
        raise InputError(
            f"{key}: containers cannot import {kind!r}; put the class in a file beside the scenario"
        )
    libraries = {Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())}
    folders = {place.parent for place in places} - libraries
    for name in list(sys.modules):
        if "." not in name and name not in ("__main__", *_IN_THE_IMAGE):
            places += [place for place in _places(name) if place.parent in folders]
    files = {file.relative_to(place.parent).as_posix(): file for place in places for file in _files(place)}
    if sum(file.stat().st_size for file in files.values()) > _MAX_BYTES:
        raise InputError(f"{key}: {top!r} exceeds {_MAX_BYTES // 10**6} MB; move its data out of the package")
    return {name: file.read_bytes() for name, file in files.items()}


def unpack(files: Mapping[str, bytes], folder: Path) -> None:
    """Readable by a container's user, whatever the umask."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)


def _places(name: str) -> list[Path]:
    """A top-level package's folders, or a module's file."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin] * spec.has_location]


def _files(place: Path) -> Iterator[Path]:
    for path in place.rglob("*") if place.is_dir() else [place]:
        hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(place.parent).parts)
        if path.is_file() and not hidden:
            yield path
