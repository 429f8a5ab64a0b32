"""`tipoff inspect`."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tipoff.commands._files import FILE, columns_option, like_from_option
from tipoff_broker.terminal import printable

_NOTES = {
    "rows": "rows read",
    "repeats": "repeats merged",
    "loops": "loops dropped",
    "below_like_from": "ratings too low to be likes",
    "unrated_rows": "rows without a rating, which are no likes",
    "incomplete_rows": "rows with only one id, which is kept",
    "title_lines": "lines of title skipped",
    "comment_lines": "comments among the rows skipped",
    "rows_starting_with_hash": "rows that start with # read as data",
    "repeated_headers": "repeats of the header dropped",
    "total_rows": "row of totals dropped",
    "undeclared_users": "users that only an edge mentions, kept",
    "zero_entries": "entries of zero dropped",
    "users_in_both": "in both files",
    "users_only_in_graph": "only in the graph, kept with no likes",
    "users_only_in_likes": "only in the likes, kept with no friends",
}


@click.command()
@click.option("--graph", type=FILE, help="Who knows whom: an edge list or a graph file.")
@click.option("--likes", type=FILE, help="Who likes what: a table of users, items and perhaps ratings.")
@columns_option
@like_from_option
@click.option("--finders", default=1, show_default=True, help="For the recall: how many likers find an item.")
@click.option("--seed", default=1, show_default=True, help="For the recall: draws the finders, as in a run.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(graph: Path | None, likes: Path | None, as_json: bool, **options: Any) -> None:
    """Say what is read from your files, and describe the network."""
    from tipoff.inspection import inspect

    if graph is None and likes is None:
        raise click.UsageError("give --graph, --likes or both")
    logging.getLogger("tipoff.inputs").disabled = True  # The report says what was assumed.
    report = inspect(graph, likes, **options)
    click.echo(json.dumps(report) if as_json else "\n".join(_lines(report, options["finders"])))


def _lines(report: dict[str, Any], finders: int) -> Iterator[str]:
    inputs, degrees, components = report["inputs"], report["degrees"], report["components"]
    sizes = ["users", *["edges"] * ("graph" in inputs), *["items", "likes"] * ("likes" in inputs)]
    yield ", ".join(f"{report[size]:,} {size[:-1] if report[size] == 1 else size}" for size in sizes)
    for name, notes in inputs.items():
        yield f"\n{name.title()}: {printable(notes['format'])} ({printable(notes['columns'])})"
        yield from _counts(notes)
    if report["unmatched"]:
        yield "\nUsers"
        yield from _counts(report["unmatched"])
    for kind, alike in report["lookalikes"].items():
        example = " and ".join(f"{text!r:.60}" for text in alike["example"])
        yield f"\n{kind.title()} kept apart but spelled much alike: {alike['count']:,}, such as {example}"
    if degrees:
        yield "\nNetwork"
        yield "  degree      min {min:,}, median {median:g}, mean {mean:.1f}, max {max:,}".format(**degrees)
        yield f"  isolated    {degrees['isolated']:,}"
        share = components["largest"] / report["users"]
        yield "  components  {count:,}; the largest has {largest:,} users ({:.1%})".format(
            share, **components
        )
    if report["allowed_recall"] is not None:
        found = "one liker finds" if finders == 1 else f"{finders} likers find"
        yield f"  recall      {report['allowed_recall']:.1%} if {found} each item and only likers pass it on"


def _counts(notes: dict[str, Any]) -> Iterator[str]:
    for key, value in notes.items():
        if isinstance(value, int):
            yield f"{value:>12,} {_NOTES.get(key, key.replace('_', ' '))}"
        elif key not in ("format", "columns"):
            yield f"  {key.replace('_', ' ')}: {printable(value)}"
