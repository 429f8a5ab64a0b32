"""`tipoff run`."""

import json
import signal
import sys
from pathlib import Path

import click

from tipoff.commands._files import FILE, columns_option, like_from_option
from tipoff.commands._plugins import prints_aside

_WATCHED_TICK_MS = 500


@click.command()
@click.argument("scenario", required=False, type=FILE)
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key of the scenario."
)
@click.option("--on", default="local", metavar="local|sim|docker", help="Where to run.  [default: local]")
@click.option(
    "--broker", metavar="URL", help="An existing broker; or mosquitto or amqtt, for the one to start."
)
@click.option("--graph", type=FILE, help="Take the network from this file.")
@click.option("--likes", type=FILE, help="Take the tastes from this file of likes or ratings.")
@columns_option
@like_from_option
@click.option("--watch", is_flag=True, help="Show the cluster live in a page, where a click kills a peer.")
@click.option("--out", type=FILE, help="The run folder.  [default: a new one in runs/]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(
    scenario: Path | None,
    assignments: tuple[str, ...],
    on: str,
    broker: str | None,
    graph: Path | None,
    likes: Path | None,
    columns: dict[str, str | int],
    like_from: float | None,
    watch: bool,
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a scenario, or the built-in one, and count its traffic.

    Exits with 0 if the run is valid, 1 if invalid, 3 if its records are incomplete, and 2 on bad input.
    """
    from tipoff import run_folder, terminal
    from tipoff.loading import columns_by_table, load_scenario, own_data, parse_overrides
    from tipoff.result import EXIT_CODES
    from tipoff.running import start

    overrides, _ = own_data(graph, likes)
    overrides |= {f"{table}.columns": chosen for table, chosen in columns_by_table(columns).items() if chosen}
    if like_from is not None:
        overrides["tastes.like_from"] = like_from
    with prints_aside(), terminal.showing_progress() as progress:
        loaded = load_scenario(scenario, overrides | parse_overrides(assignments))
        slowly = {"cluster.tick_ms": _WATCHED_TICK_MS} if watch and loaded.cluster.tick_ms is None else None
        running = start(
            loaded,
            overrides=slowly,
            on=on,
            broker=broker,
            out=out or run_folder.RUNS,
            progress=progress,
            watch=(lambda url: print(f"Watch at {url}", file=sys.stderr)) if watch else None,
        )

        def stop(number: int, frame: object) -> None:
            running.stop()
            signal.signal(number, signal.SIG_DFL)  # A second one ends even a plug-in that never returns.

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # As it is under nohup.
            signal.signal(signal.SIGHUP, lambda *_: running.stop())  # A terminal that closes may send two.
        result = running.wait()
    if as_json:
        click.echo(json.dumps(result.summary))
    else:
        terminal.show_result(result.summary)
    sys.exit(EXIT_CODES[result.verdict])
