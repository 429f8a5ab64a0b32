"""A sweep's runs on a Dask cluster, whose workers share no folder with this machine."""

import itertools
import logging
import pickle
import tempfile
import threading
import uuid
import warnings
import weakref
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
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
    """The luggage, by value. Dask keeps a copy on each worker that needs it, until the sweep ends."""

    files: dict[str, bytes]
    data: bytes
    version: str = field(default_factory=lambda: version("tipoff"))


_unpacked: weakref.WeakKeyDictionary[Parcel, tuple[Path, Workers]] = weakref.WeakKeyDictionary()


def results(tasks: Iterator[tuple[Run, Task]], luggage: Luggage, dask: Any) -> Generator[tuple[Run, Row]]:
    """As they end. `dask` is a scheduler's address, or a client."""
    if luggage.only_here:
        raise InputError("Dask's workers cannot import a plug-in from __main__; put it in a module")
    # The names stay, since their endings tell the formats.
    places = {path: f"input-{number}/{path.name}" for number, path in enumerate(luggage.files)}
    sources = {place: path for path, place in places.items()} | luggage.modules
    packed = pickle.dumps(
        Parcel({place: path.read_bytes() for place, path in sources.items()}, pickle.dumps(luggage.data))
    )
    with _client(dask) as client, ExitStack() as stack:
        from distributed import KilledWorker, as_completed

        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Sending large graph"
            # A task, unlike scattered data, is computed again if the workers that hold it die.
            parcel = client.submit(pickle.loads, packed, key=f"tipoff-inputs-{uuid.uuid4().hex}")
        if client is dask:  # It stays open, and would go on with the runs. They all depend on the parcel.
            stack.callback(_cancel, parcel)
        running: dict[Any, Run] = {}
        ended = as_completed(loop=client.loop)
        while True:
            for run, task in itertools.islice(tasks, _MOST_IN_FLIGHT - len(running)):
                # As bytes, or Dask would search the scenario for its own keys.
                sent = pickle.dumps(task._replace(tables=with_paths(task.tables, places.get)))
                future = client.submit(run_task, parcel, sent, pure=False)
                running[future] = run
                ended.add(future)
            if not running:
                return
            future = next(ended)
            try:
                row = future.result()
            except CancelledError:
                raise
            except KilledWorker:
                row = failure("the Dask workers that tried this run died")
            except Exception as error:
                row = failure(f"Dask: {type(error).__name__}: {error}")
            for path, place in places.items():
                row["notes"] = row["notes"].replace(place, str(path))
            yield running.pop(future), row


def run_task(parcel: Parcel, sent: bytes) -> Row:
    """On a worker. The run has a process of its own there too, and so imports this sweep's plug-in afresh."""
    from distributed import get_worker

    worker = get_worker()
    with _unpacking:
        if parcel not in _unpacked:
            _unpacked[parcel] = _unpack(parcel, worker)
        folder, workers = _unpacked[parcel]
    state = worker.state.tasks[worker.get_current_task()]
    # Dask only marks a task that is cancelled, or whose client has died, and lets it run on.
    row = workers.perform(pickle.loads(sent), cancelled=lambda: state.state == "cancelled")
    return row | {"notes": row["notes"].replace(f"{folder}/", "")}


def _unpack(parcel: Parcel, worker: Any) -> tuple[Path, Workers]:
    _require_version(worker.address, version("tipoff"), parcel.version)  # It may have joined late.
    scratch = tempfile.TemporaryDirectory(prefix="tipoff-", dir=worker.local_directory)
    folder = Path(scratch.name).resolve()
    for place, content in parcel.files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(content)
    workers = Workers(parcel.data, 1, folder)
    weakref.finalize(parcel, scratch.cleanup)
    weakref.finalize(parcel, workers.close)
    return folder, workers


def _cancel(future: Any) -> None:
    if future.client.status == "running":
        with suppress(OSError):
            future.cancel()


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
            except (OSError, ImportError, RuntimeError, TypeError, ValueError) as error:
                raise InputError(f"cannot reach a Dask scheduler at {dask}: {error}") from None
            stack.callback(client.close)
        try:
            _check_versions(client)
            yield client
        except (CancelledError, ClosedClientError, OSError):
            raise InputError(_LOST) from None


def _check_versions(client: Any) -> None:
    """The scheduler unpickles the tasks, so it needs tipoff as well."""
    found = client.run(version, "tipoff", on_error="return")
    if not found:
        warnings.warn("the Dask scheduler has no workers yet; the sweep waits for them", stacklevel=1)
    try:
        found["the scheduler"] = client.run_on_scheduler(version, "tipoff")
    except PackageNotFoundError as error:
        found["the scheduler"] = error
    for where, theirs in found.items():
        if isinstance(theirs, str | PackageNotFoundError):  # Anything else is a worker that has just died.
            _require_version(where, theirs, version("tipoff"))


def _require_version(where: str, theirs: str | Exception, ours: str) -> None:
    if theirs != ours:
        has = f"tipoff {theirs}" if isinstance(theirs, str) else "no tipoff"
        raise InputError(f"{where} has {has}; install tipoff {ours} on Dask's scheduler and workers")
