"""`tipoff broker`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tipoff.commands._files import FOLDER, UserPath

if TYPE_CHECKING:
    from tipoff_broker.hosted import Hosted

_PEM = UserPath(exists=True, dir_okay=False)


@click.group(invoke_without_command=True)
@click.option(
    "--home",
    type=FOLDER,
    default=Path(click.get_app_dir("tipoff"), "broker"),
    envvar="TIPOFF_BROKER_HOME",
    show_default=True,
    show_envvar=True,
    help="The folder for accounts and waiting messages.",
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Beyond loopback, it needs accounts and TLS."
)
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 1883, or 8883 with TLS]")
@click.option("--cert", type=_PEM, help="A certificate chain in PEM, for TLS.")
@click.option("--key", type=_PEM, help="The certificate's private key.")
@click.pass_context
def command(
    context: click.Context, home: Path, host: str, port: int | None, cert: Path | None, key: Path | None
) -> None:
    """Host a broker for a group of friends, or manage its accounts."""
    from tipoff_broker.address import Address
    from tipoff_broker.hosted import Hosted

    def announce(address: Address, closed: bool) -> None:
        who = "accounts only" if closed else "open to this machine until you add an account"
        click.echo(f"Starting on {address} ({who}). Ctrl-C stops it.")

    context.obj = hosted = Hosted(home)
    if context.invoked_subcommand is None:
        if bool(cert) != bool(key):
            raise click.UsageError("give both --cert and --key")
        hosted.run(host, port or (8883 if cert else 1883), (cert, key) if cert and key else None, announce)


@command.command()
@click.argument("name")
@click.pass_obj
def add(hosted: "Hosted", name: str) -> None:
    """Make an account, and print NAME:PASSWORD, this once."""
    click.echo(f"{name}:{hosted.add(name)}")


@command.command()
@click.argument("name")
@click.pass_obj
def remove(hosted: "Hosted", name: str) -> None:
    """Delete an account, and disconnect whoever is using it."""
    hosted.remove(name)


@command.command()
@click.pass_obj
def accounts(hosted: "Hosted") -> None:
    """List the accounts."""
    for name in hosted.accounts():
        click.echo(name)
