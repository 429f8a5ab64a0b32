"""The options with which several commands take users' files and folders."""

import os
from pathlib import Path
from typing import Any

import click

from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded


class UserPath(click.Path):
    """Gives a `Path`, with its ~ expanded before it is checked."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(expanded(value), param, ctx)


FILE, FOLDER = UserPath(), UserPath(file_okay=False)


def _parse_columns(_context: object, _option: object, options: tuple[str, ...]) -> dict[str, str | int]:
    columns: dict[str, str | int] = {}
    for option in options:
        # A name may hold a comma, if it has the option to itself.
        for choice in option.split(",") if option.count("=") > 1 else [option]:
            role, equals, column = (part.strip() for part in choice.partition("="))
            if not equals:
                raise InputError(f"--columns {choice}: write ROLE=COLUMN, such as user=reviewer or item=2")
            columns[role] = int(column) if column.isdecimal() else column
    return columns


def _writable(_context: object, _option: object, out: Path | None) -> Path | None:
    """A study makes its folder only at its end, which is too late to refuse it."""
    folder = out or Path("runs")
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write to {folder}: {nearest.absolute()} is not a writable folder")
    return out


out_option = click.option(
    "--out", type=FILE, callback=_writable, help="The folder.  [default: a new one in runs/]"
)
columns_option = click.option(
    "--columns",
    multiple=True,
    callback=_parse_columns,
    metavar="ROLE=COLUMN,...",
    help="A graph's source and target (or node), and the user, item and rating of likes: "
    "by name, or by position from 0.",
)
like_from_option = click.option(
    "--like-from", type=float, help="The lowest rating that is a like.  [default: every row is]"
)
