"""`tipoff planner`."""

from pathlib import Path

import click

from tipoff.commands import worker
from tipoff.commands._files import FOLDER
from tipoff_broker.topics import PLANNER_ACCOUNT


@click.command(params=[option for option in worker.command.params if option.name not in ("name", "home")])
@click.option(
    "--home",
    type=FOLDER,
    help="For its journal. With the same home, a planner that was killed resumes with the same answers.",
)
def command(broker: str, pool: str, home: Path | None, wait: float, once: bool) -> None:
    """Be the planner for a harness elsewhere. The plan comes through the broker."""
    from tipoff_peer.live.standby import stand_by

    stand_by(broker, pool, PLANNER_ACCOUNT, home, wait_seconds=wait, once=once)
