"""A run on disk. docs/results.md describes the files."""

import contextlib
import itertools
import json
import time
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from tipoff.arguments import checked
from tipoff.arrays import Ints, Rows
from tipoff.outcome import RECORD
from tipoff.result import FORMAT, Result
from tipoff.world import Graph, Ids, Lists, Network
from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded, writing_to

RUNS = Path("runs")


def claim(folder: str | PathLike[str] | None, prefix: str = "") -> Path:
    """A folder that holds nothing: the one asked for, or else a new one inside it, named by the time."""
    parent = RUNS if folder is None else expanded(folder)
    with writing_to(parent):
        parent.mkdir(parents=True, exist_ok=True)
        stamp = prefix + time.strftime("%Y%m%d-%H%M%S")
        inside = (parent / (f"{stamp}-{number}" if number > 1 else stamp) for number in itertools.count(1))
        for path in itertools.chain([] if parent == RUNS or any(parent.iterdir()) else [parent], inside):
            try:  # Of two runs that start together, only one can make `data`.
                (path / "data").mkdir(parents=True)
            except FileExistsError:
                continue
            return path
    raise AssertionError("the names never run out")


def release(folder: Path, *, keep: bool) -> None:
    """Give back a claimed folder that was never written to. `keep` one that was there before."""
    with contextlib.suppress(OSError):
        (folder / "data").rmdir()
        if not keep:
            folder.rmdir()


def write_scenario(folder: Path, tables: dict[str, Any]) -> None:
    """TOML cannot hold a path that is not Unicode, which gets a ? for each stray byte."""
    (folder / "scenario.toml").write_text(tomli_w.dumps(tables), encoding="utf-8", errors="replace")


def save(result: Result, folder: Path) -> Path:
    try:
        with writing_to(folder):
            _write(result, folder)
    except InputError as error:
        raise InputError(f"{error}. The run gave {result!r}") from None
    return folder


def _write(result: Result, folder: Path) -> None:
    from tipoff.report.run_page import run_page
    from tipoff.report.tables import write_csv

    result.folder = folder
    result.summary["folder"] = str(folder)
    write_scenario(folder, result.summary["scenario"])
    ids = {
        "users": result.user_ids.written or len(result.user_ids),
        "items": result.item_ids.written or len(result.item_ids),
    }
    (folder / "data/ids.json").write_text(json.dumps(ids), encoding="utf-8")
    _write_arrays(folder / "data/events.npz", {name: result.records[name] for name in RECORD.names or ()})
    for name, table in (("ticks", result.by_tick), ("users", result.by_user), ("outages", result.outages)):
        _write_arrays(folder / f"data/{name}.npz", table)
    np.savez(folder / "data/network.npz", **_network_arrays(result.network))
    write_csv(folder / "ticks.csv", result.tick_columns())
    write_csv(folder / "users.csv", result.user_columns())
    (folder / "result.json").write_text(json.dumps(result.summary, indent=1), encoding="utf-8")
    run_page(result).save(folder)


@checked
def load_result(folder: str | PathLike[str]) -> Result:
    """Open a stored run."""
    folder = expanded(folder)
    if not (folder / "result.json").is_file():
        raise InputError(f"{folder} is not a run folder: it has no result.json")
    try:
        summary = json.loads((folder / "result.json").read_bytes())
        if summary["format"] > FORMAT:
            raise InputError(f"{folder} has format {summary['format']}, which needs a newer tipoff")
        ids = json.loads((folder / "data/ids.json").read_bytes())
        users, items = (
            Ids(n) if isinstance(n, int) else Ids(len(n), n) for n in (ids["users"], ids["items"])
        )
        ticks, by_user, outages, events, arrays = (
            _read_arrays(folder / f"data/{name}.npz")
            for name in ("ticks", "users", "outages", "events", "network")
        )
        records = np.empty(len(events["tick"]), RECORD)
        for name, column in events.items():
            records[name] = column
        return Result(summary, users, items, _network(arrays), ticks, by_user, outages, records, folder)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{folder} is damaged, or not a run folder: {type(error).__name__}: {error}"
        ) from None


def _write_arrays(path: Path, arrays: dict[str, Ints]) -> None:
    """`np.savez_compressed`, in the narrowest types and at zlib's quickest level: several times as fast."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array.astype(np.min_scalar_type(-1 - int(array.max(initial=0)))))


def _read_arrays(path: Path) -> dict[str, Ints]:
    with np.load(path) as arrays:
        return {name: arrays[name].astype(np.result_type(arrays[name], np.int32)) for name in arrays}


def _network_arrays(network: Network) -> dict[str, Any]:
    if isinstance(network, Graph):
        return {"starts": network.neighbours.starts, "neighbours": network.neighbours.values}
    return {"starts": network.joined.starts, "lists": network.joined.values}


def _network(arrays: dict[str, Ints]) -> Network:
    if "neighbours" in arrays:
        return Graph(Rows(arrays["starts"], arrays["neighbours"]))
    joined = Rows(arrays["starts"], arrays["lists"])
    return Lists.of(len(joined), joined.owners, joined.values)
