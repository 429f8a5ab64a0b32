"""`tipoff resilience`."""

import json
from pathlib import Path
from typing import Any

import click

from tipoff.commands._files import FILE, columns_option, out_option


@click.command()
@click.option("--beta", type=float, help="The exponent β of a generated scale-free graph.")
@click.option("--users", type=int, help="Its size.")
@click.option("--min-degree", type=int, help="Its least degree.  [default: 1]")
@click.option("--graph", type=FILE, help="Your own graph instead.")
@columns_option
@click.option("--fail", type=float, metavar="P", help="Report what is left when this share of users fails.")
@click.option("--pick", type=click.Choice(["random", "hubs"]), default="random", help="Who fails first.")
@click.option(
    "--group", type=float, help="A group's share of all users, or its members.  [default: 1 − P, or 0.25]"
)
@click.option(
    "--reach", type=float, default=0.9, show_default=True, help="The share λ of it that an item should reach."
)
@click.option("--repeats", type=int, help="Simulations to average.  [default: 3 to 200, by size]")
@click.option("--seed", type=int, default=1, show_default=True)
@out_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(out: Path | None, as_json: bool, **question: Any) -> None:
    """Find what failures leave of a network, and how far items go."""
    from tipoff.console import aligned
    from tipoff.percolation import wording
    from tipoff.percolation.study import resilience

    result = resilience(**question)
    folder, summary = result.save(out), result.summary
    if as_json:
        click.echo(json.dumps(summary))
        return
    parts = [wording.subject(summary), aligned(wording.critical_table(summary))]
    if "fail" in summary:
        parts.append(f"At p = {summary['fail']:g}:\n{aligned(wording.failure_table(summary))}")
    parts.append("\n".join([wording.symbols(summary), *wording.caveats(summary)]))
    parts.append("\n".join([*wording.design(summary), *wording.expansion(summary)]))
    click.echo("\n\n".join([*parts, f"Report: {folder / 'report.html'}"]))
