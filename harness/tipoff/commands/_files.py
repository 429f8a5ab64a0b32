"""The options with which several commands take users' files."""

from pathlib import Path

import click

from tipoff_broker.errors import InputError

FILE = click.Path(path_type=Path)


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
