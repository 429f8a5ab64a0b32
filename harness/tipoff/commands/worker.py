"""`tipoff worker`."""

from pathlib import Path

import click

from tipoff.commands._files import FOLDER
from tipoff_broker.topics import DEFAULT_POOL


@click.command()
@click.option("--broker", required=True, metavar="URL", envvar="TIPOFF_BROKER", help="The harness's broker.")
@click.option("--pool", default=DEFAULT_POOL, show_default=True, help="Serve runs with this cluster.pool.")
@click.option("--name", help="Unique in the pool.  [default: the host's name and the process id]")
@click.option(
    "--home",
    type=FOLDER,
    help="For the peers' journal. With the same name and home, a restarted worker takes up its peers again.",
)
@click.option(
    "--wait",
    type=click.FloatRange(0, 86_400),
    default=5,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying a broker that is not there yet.",
)
@click.option("--once", is_flag=True, help="Exit after one run.")
def command(broker: str, pool: str, name: str | None, home: Path | None, wait: float, once: bool) -> None:
    """Host peers for a harness elsewhere. Everything travels through the broker."""
    from tipoff_peer.live.standby import stand_by

    stand_by(broker, pool, name, home, wait_seconds=wait, once=once)
