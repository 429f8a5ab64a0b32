"""`tipoff fault`."""

from pathlib import Path
from typing import Any

import click

from tipoff.commands._files import FILE


@click.command()
@click.argument("kind")
@click.argument("users", nargs=-1)
@click.option("--fraction", type=float, help="Hit this share of the living users instead.")
@click.option("--pick", metavar="random|hubs", help="Which ones, with --fraction.")
@click.option("--ticks", type=int, help="How long it lasts.")
@click.option("--rate", type=float, help="For drop and churn.")
@click.option("--ms", type=float, help="For delay.")
@click.option(
    "--run",
    "place",
    type=FILE,
    default="runs",
    help="The run's folder.  [default: the live one in runs/]",
)
def command(kind: str, users: tuple[str, ...], place: Path, **keys: Any) -> None:
    """Inject a fault into a running cluster, at its next tick.

    KIND is kill, restart, pause, disconnect, partition, heal, drop, delay, churn or restart-broker.
    """
    from tipoff.cluster.desk import request_fault

    folder = request_fault(place, {"kind": kind, "users": list(users) or None, **keys})
    click.echo(f"The run in {folder} has taken the {kind}.")
