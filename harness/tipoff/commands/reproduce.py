"""`tipoff reproduce`."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tipoff.commands._files import out_option

if TYPE_CHECKING:
    from tipoff.reproduction.claim import Finding

_COLOURS = {"holds": "green", "holds when": "yellow", "fails": "red"}


@click.command()
@click.option("--paper", type=click.Choice(["networks", "economic"]), help="Only this one.")
@click.option("--quick", is_flag=True, help="Fewer and smaller cases.")
@click.option("--seed", default=1, show_default=True)
@out_option
@click.option("--json", "as_json", is_flag=True, help="Print the claims as one JSON object.")
def command(out: Path | None, as_json: bool, **options: Any) -> None:
    """Test both papers, claim by claim."""
    from tipoff.reproduction.study import PAPERS, reproduce

    titles = dict(PAPERS)

    def show(paper: str, finding: "Finding") -> None:
        if title := titles.pop(paper, None):
            click.secho(f"{title}\n", bold=True)
        click.echo(textwrap.fill(f"{finding.where}: {finding.claim}", 100))
        click.echo(textwrap.indent(textwrap.fill(finding.measured, 98), "  "))
        click.secho(f"  → {finding.in_words}\n", fg=_COLOURS[finding.verdict])

    result = reproduce(progress=None if as_json else show, **options)
    folder, summary = result.save(out), result.summary
    tally = "{} claims hold, {} hold under a condition and {} fail.".format(*summary["verdicts"].values())
    click.echo(json.dumps(summary) if as_json else f"{tally}\nReport: {folder / 'report.html'}")
