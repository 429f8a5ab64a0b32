"""A sweep's runs on a Dask cluster, whose workers share no folder with this machine."""

import itertools
import logging
import os
import pickle
import sys
import tempfile
import threading
import uuid
import warnings
import weakref
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tipoff.sweeping.luggage import Luggage, with_paths
from tipoff.sweeping.task import Row, Run, Task, failure
from tipoff.sweeping.worker import Workers
from tipoff_broker.errors import InputError

CONNECT_SECONDS = 10
_MOST_IN_FLIGHT = 2000
_LOST = "the Dask scheduler was lost, or cancelled the runs; those that had finished are kept"
_unpacking = threading.Lock()


@dataclass(eq=False)
class Parcel:
    """The luggage, by value. Dask keeps a copy on each worker that needs it, until the client goes."""

    files: dict[str, bytes]
    data: dict[str, Any]


_unpacked: weakref.WeakKeyDictionary[Parcel, tuple[Path, Workers]] = weakref.WeakKeyDictionary()


def results(tasks: Iterator[tuple[Run, Task]], luggage: Luggage, dask: Any) -> Generator[tuple[Run, Row]]:
    """As they end. `dask` is a scheduler's address, or a client."""
    if luggage.only_here:
        raise InputError("Dask's workers cannot import a plug-in from __main__; put it in a module")
    # The names stay, since their endings tell the formats.
    places = {path: f"inputs/{number}/{path.name}" for number, path in enumerate(luggage.files)}
    files = {place: path.read_bytes() for path, place in places.items()}
    files |= {f"modules/{place}": path.read_bytes() for place, path in luggage.modules.items()}
    with _client(dask) as client:
        from distributed import KilledWorker, as_completed

        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Sending large graph"
            # A task, unlike scattered data, is computed again if the workers that hold it die.
            packed = pickle.dumps(Parcel(files, luggage.data))
            parcel = client.submit(pickle.loads, packed, key=f"tipoff-inputs-{uuid.uuid4().hex}")
        running: dict[Any, Run] = {}
        ended = as_completed(loop=client.loop)
        while True:
            for run, task in itertools.islice(tasks, _MOST_IN_FLIGHT - len(running)):
                # As bytes, or Dask would search the scenario for its own keys.
                future = client.submit(run_task, parcel, pickle.dumps((task, places)), pure=False)
                running[future] = run
                ended.add(future)
            if not running:
                return
            future = next(ended)
            if future.status == "cancelled":
                raise InputError(_LOST)
            try:
                row = future.result()
            except KilledWorker:
                row = failure("the Dask workers that tried this run died")
            except Exception as error:
                row = failure(f"Dask: {type(error).__name__}: {error}")
            yield running.pop(future), row


def run_task(parcel: Parcel, packed: bytes) -> Row:
    """On a worker. The run has a process of its own there too, and so imports this sweep's plug-in afresh."""
    task, places = pickle.loads(packed)
    with _unpacking:
        if parcel not in _unpacked:
            _unpacked[parcel] = _unpack(parcel)
        folder, workers = _unpacked[parcel]
    row = workers.perform(task._replace(tables=with_paths(task.tables, lambda path: folder / places[path])))
    for path, place in places.items():
        row["notes"] = row["notes"].replace(str(folder / place), str(path))
    return row


def _unpack(parcel: Parcel) -> tuple[Path, Workers]:
    from distributed import get_worker

    scratch = tempfile.TemporaryDirectory(prefix="tipoff-", dir=get_worker().local_directory)
    folder = Path(scratch.name)
    for place, content in parcel.files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(content)
    workers = Workers([str(folder / "modules"), *filter(None, map(os.fspath, sys.path))], parcel.data, 1)
    weakref.finalize(parcel, scratch.cleanup)
    weakref.finalize(parcel, workers.close)
    return folder, workers


@contextmanager
def _client(dask: Any) -> Iterator[Any]:
    try:
        from distributed.client import Client, ClosedClientError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("this needs Dask: install tipoff with its extra, as tipoff[dask]") from None
    with ExitStack() as stack:
        client = dask
        if not isinstance(dask, Client):
            # It logs tracebacks for a lost scheduler, which we report ourselves.
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
            try:
                client = Client(dask, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {dask}: {error}") from None
            stack.callback(client.close)
        try:
            _check_versions(client)
            yield client
        except (ClosedClientError, OSError):
            raise InputError(_LOST) from None


def _check_versions(client: Any) -> None:
    """The scheduler unpickles the tasks, so it needs tipoff as well."""
    found = client.run(version, "tipoff", on_error="return")
    try:
        found["the scheduler"] = client.run_on_scheduler(version, "tipoff")
    except ImportError as error:
        found["the scheduler"] = error
    for where, theirs in found.items():
        if theirs != version("tipoff"):
            has = f"tipoff {theirs}" if isinstance(theirs, str) else "no tipoff"
            raise InputError(f"Dask: {where} has {has}; install tipoff {version('tipoff')} there")
    if len(found) == 1:
        warnings.warn("the Dask scheduler has no workers yet; the sweep waits for them", stacklevel=1)
