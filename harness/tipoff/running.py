"""`tipoff.run` and `tipoff.start`: from a scenario to a result, on whichever engine."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from pydantic import ValidationError

from tipoff import engines, run_folder
from tipoff.arguments import checked, plain
from tipoff.loading import ScenarioSource, describe, load_scenario, own_data
from tipoff.outcome import Outcome
from tipoff.places import check_place, hosts_for
from tipoff.progress import Monitor, Progress
from tipoff.result import Result
from tipoff.scenario import Fault
from tipoff.summary import judge, summarise
from tipoff.world import build_world
from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded

if TYPE_CHECKING:
    from tipoff.cluster.cluster import Cluster
    from tipoff.game.live import LiveGame

INTERRUPTED = "the run was interrupted"


class Options(TypedDict, total=False):
    on: str
    """"local" (the default), "sim" or "docker"."""
    overrides: Mapping[str, Any] | None
    """Dotted keys, as for `--set`."""
    graph: Any
    """A file, a networkx graph or a data frame of edges, in place of the `[network]` table."""
    likes: Any
    """A file or a data frame of likes or ratings, in place of the tastes' file."""
    broker: str | None
    """A URL, or "mosquitto" or "amqtt" for the one to start."""
    out: str | PathLike[str] | None
    """Where to leave the run folder. Without it nothing is written."""
    progress: Callable[[Progress], None] | None
    """Called a few times a second, from the run's own thread."""
    watch: Callable[[str], None] | None
    """Serve the live page, and call this with its URL."""


def run(scenario: ScenarioSource = None, **options: Unpack[Options]) -> Result:
    """Run a scenario to its end, and count and check it. It may be called inside a running event loop."""
    running = start(scenario, **options)
    try:
        return running.wait()
    except KeyboardInterrupt:
        running.stop()
        running.wait()
        raise


@checked
def start(scenario: ScenarioSource = None, **options: Unpack[Options]) -> "Running":
    """As `run`, but return at once."""
    return Running(scenario, options)


class Running:
    """A run in progress, on a thread of its own."""

    def __init__(self, source: ScenarioSource, options: Options) -> None:
        self._started = time.perf_counter()
        self._on, self._watch = options.get("on", "local"), options.get("watch")
        handed, in_memory = own_data(options.get("graph"), options.get("likes"))
        scenario = load_scenario(source, {**handed, **(options.get("overrides") or {})})
        check_place(self._on, options.get("broker"), bool(self._watch))
        engines.refuse_if_too_large(scenario, self._on)
        self._world = build_world(scenario, **in_memory)
        self._match = None
        if scenario.planner:
            from tipoff.game.match import Match

            self._match = Match(self._world)
        self._hosts = hosts_for(self._world, self._on, options.get("broker"))
        self._monitor = Monitor(options.get("progress"))
        self._inject: Callable[[Fault], None] | None = None
        self._live = threading.Event()
        out = options.get("out")
        self._existing = expanded(out) if out and expanded(out).exists() else None
        self.folder: Path | None = None if out is None else run_folder.claim(out)
        self._result: Future[Result] = Future()
        threading.Thread(target=self._work, name="tipoff", daemon=True).start()

    def wait(self, timeout: float | None = None) -> Result:
        return self._result.result(timeout)

    def __await__(self) -> Any:
        return asyncio.wrap_future(self._result).__await__()

    def stop(self) -> None:
        """End early. What was recorded is kept, and the verdict is `unknown`."""
        self._monitor.stop(INTERRUPTED)

    def inject(self, kind: str, **keys: Any) -> None:
        """Add a fault to a live cluster at its next tick. The keys are those of a `[[faults]]` table."""
        if "at_tick" in keys:
            raise InputError("at_tick: an injected fault strikes at the next tick; schedule it in `faults`")
        try:
            fault = Fault.model_validate({"kind": kind, **plain(keys)})
        except ValidationError as error:
            raise InputError(describe(error)) from None
        self._live.wait()
        if self._inject is None:
            raise InputError("faults can be injected only while a cluster is running")
        self._inject(fault)

    def _work(self) -> None:
        try:
            self._result.set_running_or_notify_cancel()
            setup = time.perf_counter() - self._started
            if self._hosts is None:
                self._live.set()
                if self._match:
                    from tipoff.game.simulated import simulated

                    outcome, tally, checks = simulated(self._match, self._monitor)
                else:
                    outcome, tally, checks = engines.simulated(self._world, self._monitor)
                result = summarise(self._world, outcome, tally, checks, self._on)
            else:
                import uvloop

                from tipoff.live import run_live

                outcome = uvloop.run(
                    run_live(self._world, self._hosts, self._monitor, self._attend, self._match)
                )
                result = self._judged(outcome)
            setup += outcome.setup_seconds
            result.summary["seconds"] = {"setup": setup, "run": time.perf_counter() - self._started - setup}
            if self.folder:
                run_folder.save(result, self.folder)
            self._result.set_result(result)
        except BaseException as error:
            if self.folder:
                run_folder.release(self.folder, keep=self.folder == self._existing)
            self._result.set_exception(error)
        finally:
            self._live.set()

    def _judged(self, outcome: Outcome) -> Result:
        return summarise(self._world, outcome, *judge(self._world, outcome), self._on)

    @asynccontextmanager
    async def _attend(self, cluster: "Cluster | LiveGame") -> AsyncIterator[None]:
        """Take faults from Python, from `tipoff fault` and from the live page."""
        from tipoff.cluster.desk import open_desk

        self._inject = cluster.inject
        self._live.set()
        async with AsyncExitStack() as stack:
            stack.callback(setattr, self, "_inject", None)
            if self.folder:
                await stack.enter_async_context(open_desk(self.folder, lambda keys: self.inject(**keys)))
            if self._watch:
                from tipoff.report.watch import watching

                page = watching(
                    lambda: self._judged(cluster.outcome(["the run is still going"])),
                    lambda kind, user: self.inject(kind, users=[user]),
                )
                self._watch(await stack.enter_async_context(page))
            yield
