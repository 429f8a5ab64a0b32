"""Processes that perform runs one after another, so that a crash costs only the run at hand.

Not multiprocessing: its pools give up every task when one worker dies, it runs the user's script again in
each worker, and Dask's workers may not use it.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO

from tipoff.sweeping.task import Row, Task, failure, perform

_WATCH_SECONDS = 0.2


class Workers:
    """A process for each thread that calls `perform`, kept between calls."""

    def __init__(self, data: bytes, threads_each: int, folder: Path | None = None) -> None:
        """`data` is pickled. The processes run in `folder`, and look for modules there first."""
        self._data, self._folder = data, folder
        places: list[str | Path] = [folder, *sys.path] if folder else [*sys.path]
        self._environment = {
            "TIPOFF_THREADS": str(threads_each),
            "OPENBLAS_NUM_THREADS": str(threads_each),
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(place).absolute()) for place in places),
        }
        self._idle: list[subprocess.Popen[bytes]] = []
        self._started: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def perform(self, task: Task, cancelled: Callable[[], bool] = lambda: False) -> Row:
        with self._lock:
            if self._closed:
                return failure("the sweep was stopped")
            opening = b"" if self._idle else self._data
            process = self._idle.pop() if self._idle else self._start()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(opening + pickle.dumps(task))
            process.stdin.flush()
            while not wait([process.stdout.fileno()], _WATCH_SECONDS):
                if cancelled():
                    process.kill()
            row: Row = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            code = self._end(process)
            how = f"killed by {signal.Signals(-code).name}" if code < 0 else f"exit status {code}"
            return failure(f"the run's process died: {how}")
        with self._lock:
            if self._closed:
                self._end(process)
            else:
                self._idle.append(process)
        return row

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
        for process in list(self._started):
            process.kill()
        for process in idle:  # The pipes of a busy one are for its own thread to close.
            self._end(process)

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, Ctrl-C reaches only the sweep, which then does not take it for a crash.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
            env=self._environment,
            start_new_session=True,
        )
        self._started.add(process)
        return process

    def _end(self, process: subprocess.Popen[bytes]) -> int:
        self._started.discard(process)
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()
        return process.wait()


def _serve() -> None:
    # A plug-in may print, and a cluster's processes must not hold the pipes open after this one has died.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    data = pickle.load(requests)
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    while True:
        pickle.dump(perform(tasks.get(), data), answers)
        sys.stdout.flush()
        answers.flush()


def _listen(requests: IO[bytes], tasks: queue.SimpleQueue[Task]) -> None:
    """The pipe closes when the sweep dies, even by SIGKILL. Then nobody is left to want the run at hand."""
    try:
        while True:
            tasks.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
