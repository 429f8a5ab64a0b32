"""`tipoff.sweep`."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import SkipValidation

from tipoff.arguments import checked
from tipoff.loading import ScenarioSource, own_data
from tipoff.places import check_place
from tipoff.repeats import repeat_seed
from tipoff.report import Page, write_csv
from tipoff.run_folder import RUNS
from tipoff.scenario import Scenario, Search
from tipoff.sweeping import journal, local
from tipoff.sweeping.grid import Grid
from tipoff.sweeping.luggage import Luggage, digest
from tipoff.sweeping.page import sweep_page
from tipoff.sweeping.tables import Record, Tables, columns
from tipoff.sweeping.task import Row, Run, Task
from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded, writing_to

if TYPE_CHECKING:
    from pandas import DataFrame


class Sweep:
    """A sweep's results. docs/sweeps.md describes the tables."""

    def __init__(self, tables: Tables, folder: Path | None) -> None:
        self.tables, self.folder = tables, folder

    @cached_property
    def runs(self) -> "DataFrame":
        return _frame(self.tables.runs)

    @cached_property
    def means(self) -> "DataFrame":
        return _frame(self.tables.means)

    @cached_property
    def exponents(self) -> "DataFrame":
        return _frame(self.tables.exponents)

    @cached_property
    def timings(self) -> "DataFrame":
        return _frame(self.tables.timings)

    @property
    def verdict(self) -> str:
        return self.tables.verdict

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format": journal.FORMAT,
            "verdict": self.verdict,
            "verdicts": self.tables.verdicts,
            "folder": self.folder and str(self.folder),
            "means": self.tables.means,
            "exponents": self.tables.exponents,
        }

    def page(self) -> Page:
        return sweep_page(self.tables)

    def _write(self, folder: Path) -> None:
        for name in ("runs", "means", "exponents", "timings"):
            if records := getattr(self.tables, name):
                write_csv(folder / f"{name}.csv", columns(records))
        self.page().save(folder)

    def __repr__(self) -> str:
        return (
            f"<Sweep: {', '.join(f'{runs:,} {verdict}' for verdict, runs in self.tables.verdicts.items())}>"
        )

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()


@checked
def sweep(
    scenario: ScenarioSource = None,
    vary: Mapping[str, SkipValidation[Iterable[Any]]] | None = None,
    *,
    together: Iterable[SkipValidation[Sequence[str]]] = (),
    repeats: int = 5,
    overrides: Mapping[str, Any] | None = None,
    on: str = "sim",
    broker: str | None = None,
    jobs: int | None = None,
    dask: Any = None,
    graph: Any = None,
    likes: Any = None,
    out: str | PathLike[str] | bool | None = None,
    progress: Callable[[int, int, Path | None], None] | None = None,
) -> Sweep:
    """Run every combination of the values in `vary`, which maps dotted keys to lists, `repeats` times.

    With `out`, each run is stored as it ends, and the same call later carries on. `out=True` is a folder in
    runs/ that is named after the sweep. `progress` gets the runs done, all runs, and the folder.
    With `jobs=0` the runs take place in this process, one at a time.
    """
    check_place(on, broker, watch=False)
    if jobs is not None and (jobs < 0 or dask is not None):
        raise InputError("give jobs, at least 0, or dask, not both")
    grid = Grid.of(vary or {}, together, repeats)
    if on == "sim" and (idle := [key for key in vary or () if key.startswith("cluster.")]):
        raise InputError(f"{idle[0]} changes no count in the simulator; to vary it, add --on local")
    settings, data = own_data(graph, likes)
    scenarios = grid.scenarios(scenario, settings | dict(overrides or {}))
    luggage = Luggage.of(scenarios, data)
    jobs = 0 if luggage.only_here else jobs
    heading = _heading(grid, scenarios, luggage, on)
    name = f"sweep-{digest([heading['identity'], repeats])[:10]}"
    folder = RUNS / name if out is True else journal.home(expanded(out), name) if out else None

    def results(runs: list[Run]) -> Generator[tuple[Run, Row]]:
        processes = local.usual_jobs(scenarios, on) if jobs is None else jobs
        batch = max(1, len(runs) // max(1, processes))
        tables = [scenario.model_dump() for scenario in scenarios]

        def task(run: Run) -> tuple[Run, Task]:
            seed = repeat_seed(scenarios[run.point].seed, run.repeat)
            return run, Task(tables[run.point] | {"seed": seed}, on, broker, batch)

        if dask is None:
            return local.results(map(task, runs), luggage, min(processes, len(runs)))
        from tipoff.sweeping import remote

        return remote.results(map(task, runs), luggage, dask)

    with journal.opened(folder) as kept:
        kept.begin(heading)
        # Repeat by repeat, so that a sweep that is cut short has something for every point.
        every = [Run(point, repeat) for repeat in range(repeats) for point in range(len(scenarios))]
        show = progress or (lambda *_: None)
        show(len(kept.rows), len(every), folder)
        try:
            if left := [run for run in every if run not in kept.rows]:
                with closing(results(left)) as ended:
                    for run, row in ended:
                        kept.record(run, row)
                        show(len(kept.rows), len(every), folder)
        finally:
            result = Sweep(Tables(heading, kept.rows), folder)
            if folder and kept.rows:
                with writing_to(folder):
                    result._write(folder)
    if all(row.get("bad_input") for row in kept.rows.values()):
        raise InputError(kept.rows[every[0]]["notes"])
    return result


@checked
def load_sweep(folder: str | PathLike[str]) -> Sweep:
    """Open a stored sweep, finished or not."""
    folder = expanded(folder)
    if (folder / journal.FILE).is_file():
        with journal.opened(folder) as kept:
            if kept.heading:
                return Sweep(Tables(kept.heading, kept.rows), folder)
    raise InputError(f"{folder} holds no sweep")


def _heading(grid: Grid, scenarios: list[Scenario], luggage: Luggage, on: str) -> journal.Heading:
    identity = {"varied values": digest(grid.points()), **luggage.fingerprint(scenarios)}
    return {
        "identity": identity | {"place to run": on, "version of tipoff": version("tipoff")},
        "axes": grid.axes,
        "repeats": grid.repeats,
        "on": on,
        "scenario": scenarios[0].model_dump(mode="json", exclude_none=True),
        "points": [
            {"seed": s.seed, "searches_by": s.protocol.kind if isinstance(s.workload, Search) else None}
            for s in scenarios
        ],
    }


def _frame(records: list[Record]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame([{key: float("nan") if v is None else v for key, v in row.items()} for row in records])
