"""`tipoff run`."""

import json
import signal
import sys
from pathlib import Path
from typing import Any

import click

_WATCHED_TICK_MS = 500
_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("scenario", required=False, type=_FILE)
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key of the scenario."
)
@click.option("--on", default="local", metavar="local|sim|docker", help="Where to run.  [default: local]")
@click.option(
    "--broker", metavar="URL", help="An existing broker; or mosquitto or amqtt, for the one to start."
)
@click.option("--graph", type=_FILE, help="Take the network from this file.")
@click.option("--likes", type=_FILE, help="Take the tastes from this file of likes or ratings.")
@click.option("--like-from", type=float, help="The lowest rating that is a like.  [default: every row is]")
@click.option("--watch", is_flag=True, help="Show the cluster live in a page, where a click kills a peer.")
@click.option("--out", type=_FILE, help="The run folder.  [default: a new one in runs/]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(
    scenario: Path | None,
    assignments: tuple[str, ...],
    on: str,
    broker: str | None,
    graph: Path | None,
    likes: Path | None,
    like_from: float | None,
    watch: bool,
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a scenario, or the built-in one, and count its traffic.

    Exits with 0 if the run is valid, 1 if invalid, 3 if its records are incomplete, and 2 on bad input.
    """
    from contextlib import redirect_stdout

    from tipoff import run_folder, terminal
    from tipoff.loading import load_scenario, parse_overrides
    from tipoff.result import EXIT_CODES
    from tipoff.running import start

    overrides: dict[str, Any] = {}
    for table, path in (("network", graph), ("tastes", likes)):
        if path:
            overrides |= {f"{table}.kind": "file", f"{table}.path": str(path.absolute())}
    if like_from is not None:
        overrides["tastes.like_from"] = like_from
    # A plug-in that prints must not spoil the JSON.
    with redirect_stdout(sys.stderr), terminal.showing_progress() as progress:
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
        result = running.wait()
    if as_json:
        click.echo(json.dumps(result.summary))
    else:
        terminal.show_result(result.summary)
    sys.exit(EXIT_CODES[result.verdict])
