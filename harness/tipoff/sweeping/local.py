"""A sweep's runs on this machine."""

import itertools
import pickle
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing

from tipoff import engines
from tipoff.footprint import free_bytes, usable_cores
from tipoff.scenario import Scenario
from tipoff.sweeping.luggage import Luggage
from tipoff.sweeping.task import Row, Run, Task, perform
from tipoff.sweeping.worker import Workers
from tipoff_broker.errors import InputError

_BYTES_PER_WORKER = 200_000_000


def usual_jobs(scenarios: list[Scenario], on: str) -> int:
    """One for each core, as far as memory goes. A live cluster takes all the cores itself."""
    if on != "sim":
        return 1
    largest = max(map(engines.memory_bytes, scenarios))
    return max(1, min(usable_cores(), int(free_bytes() // (largest + _BYTES_PER_WORKER))))


def results(tasks: Iterator[tuple[Run, Task]], luggage: Luggage, jobs: int) -> Generator[tuple[Run, Row]]:
    """As they end."""
    stamps = luggage.stamps()
    with closing(_performed(tasks, luggage, jobs)) as ended:
        for result in ended:
            if edited := luggage.stamps().items() - stamps.items():
                raise InputError(f"{min(edited)[0]} changed during the sweep; the runs before that are kept")
            yield result


def _performed(tasks: Iterator[tuple[Run, Task]], luggage: Luggage, jobs: int) -> Generator[tuple[Run, Row]]:
    if not jobs:
        yield from ((run, perform(task, luggage.data)) for run, task in tasks)
        return
    workers = Workers(pickle.dumps(luggage.data), max(1, usable_cores() // jobs))
    running: dict[Future[Row], Run] = {}
    with ThreadPoolExecutor(jobs) as threads, closing(workers):
        while True:
            # One waiting for each job keeps them busy while the results are being written.
            for run, task in itertools.islice(tasks, 2 * jobs - len(running)):
                running[threads.submit(workers.perform, task)] = run
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
