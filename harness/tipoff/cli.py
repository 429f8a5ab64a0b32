"""The `tipoff` command: finds the subcommands, and turns bad input into a message and exit 2."""

import importlib
import pkgutil
from typing import Any

import click

from tipoff import commands
from tipoff_broker.errors import InputError


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise _BadInput(f"{error.filename}: {error.strerror}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tipoff")
def main() -> None:
    """A peer-to-peer recommender over MQTT, and a harness that breaks it and counts its traffic."""
