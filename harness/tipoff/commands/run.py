"""`tipoff run`."""

import json
import sys
from pathlib import Path

import click


@click.command()
@click.argument("scenario", required=False, type=click.Path(path_type=Path))
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key of the scenario."
)
@click.option("--on", default="local", metavar="local|sim|docker", help="Where to run.  [default: local]")
@click.option("--out", type=click.Path(path_type=Path), help="The run folder.  [default: a new one in runs/]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(
    scenario: Path | None, assignments: tuple[str, ...], on: str, out: Path | None, as_json: bool
) -> None:
    """Run a scenario, or the built-in one, and count its traffic."""
    from tipoff.loading import parse_overrides
    from tipoff.result import EXIT_CODES
    from tipoff.running import run

    result = run(scenario, on=on, overrides=parse_overrides(assignments))
    result.save(out)
    click.echo(json.dumps(result.summary))
    sys.exit(EXIT_CODES[result.verdict])
