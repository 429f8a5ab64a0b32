"""`tipoff sweep`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from tipoff.commands._files import FILE
from tipoff.commands._plugins import prints_aside

_MOST_ROWS = 40


@click.command()
@click.argument("scenario", required=False, type=FILE)
@click.option("--vary", multiple=True, metavar="KEY=A,B,C", help="Try each of these values of a key.")
@click.option(
    "--together", multiple=True, metavar="KEY,KEY", help="Step through these keys' values side by side."
)
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key for all runs.")
@click.option("--repeats", default=5, show_default=True, help="Runs of each point, with different seeds.")
@click.option("--on", default="sim", metavar="sim|local|docker", help="Where to run.  [default: sim]")
@click.option(
    "--broker", metavar="URL", help="An existing broker; or mosquitto or amqtt, for the one to start."
)
@click.option("--graph", type=FILE, help="Use this graph.")
@click.option("--likes", type=FILE, help="Use these likes.")
@click.option("--jobs", type=click.IntRange(0), help="Runs at a time.  [default: one a core; one if live]")
@click.option("--dask", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option("--out", type=FILE, help="The folder.  [default: in runs/, named after the sweep]")
@click.option("--json", "as_json", is_flag=True, help="Print the means and exponents as one JSON object.")
def command(
    vary: tuple[str, ...],
    together: tuple[str, ...],
    assignments: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a scenario over many values, with repeats. The same command resumes an interrupted sweep."""
    from tipoff.console import aligned
    from tipoff.loading import parse_overrides
    from tipoff.result import EXIT_CODES
    from tipoff.sweeping import page
    from tipoff.sweeping.grid import parse_vary
    from tipoff.sweeping.study import sweep
    from tipoff_broker.terminal import printable

    counter = _Counter()
    try:
        with prints_aside():
            result = sweep(
                vary=parse_vary(vary),
                together=[[key.strip() for key in keys.split(",")] for keys in together],
                overrides=parse_overrides(assignments),
                out=out or True,
                progress=counter.show,
                **options,
            )
    except KeyboardInterrupt:
        click.echo(f"\nStopped. {counter.kept} The same command carries on.", err=True)
        sys.exit(130)
    tables = result.tables
    for note in page.troubles(tables):
        click.echo(printable(note), err=True)
    if as_json:
        click.echo(json.dumps(result.summary))
    else:
        shown = [page.overview(tables), page.growth_table(tables) if tables.exponents else {}]
        parts = [aligned(table, _MOST_ROWS) for table in shown if table]
        where = f"Tables: {result.folder}/runs.csv, means.csv\nReport: {result.folder}/report.html"
        click.echo("\n\n".join([page.outline(tables), *parts, where]))
    sys.exit(EXIT_CODES[result.verdict])


class _Counter:
    def __init__(self) -> None:
        self.kept = ""

    def show(self, done: int, runs: int, folder: Path | None) -> None:
        first, self.kept = not self.kept, f"{done:,} of {runs:,} runs are in {folder}."
        if first and done:
            click.echo(f"Resuming: {self.kept}", err=True)
        if sys.stderr.isatty():
            click.echo("\r\x1b[K" + f"{done:,} of {runs:,} runs" * (done < runs), nl=False, err=True)
