"""The `tipoff` command: finds the subcommands, and turns bad input into a message and exit 2."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from tipoff import commands
from tipoff_broker.errors import InputError

_INTERRUPTED, _CLOSED_PIPE = 130, 141
"""What a shell reports for SIGINT and SIGPIPE."""


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # An id, or our own β, may not be in its encoding.
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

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
        # Click would exit with 1 for these two, which here means a broken invariant or a failed audit.
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            sys.stdout = None  # Or Python would try to flush it again.
            sys.exit(_CLOSED_PIPE)
        except OSError as error:
            if error.strerror is None:
                raise
            raise _BadInput(
                f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tipoff")
def main() -> None:
    """A peer-to-peer recommender over MQTT, and a harness that breaks it and counts its traffic."""
