"""`tipoff plan`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tipoff.commands._files import FILE, out_option
from tipoff.commands._plugins import prints_aside

if TYPE_CHECKING:
    from tipoff.planning.plan import Plan


@click.command()
@click.argument("scenario", type=FILE)
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a key of the scenario."
)
@out_option
@click.option("--json", "as_json", is_flag=True, help="Print the plan as one JSON object.")
def command(scenario: Path, assignments: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """Audit a planner's advice: would anybody do better to disobey?

    Exits with 1 if somebody would.
    """
    from tipoff.loading import parse_overrides
    from tipoff.planning.plan import plan

    with prints_aside():
        planned = plan(scenario, overrides=parse_overrides(assignments))
        page = planned.save(out)
    if as_json:
        click.echo(json.dumps({**planned.summary, "folder": str(page.parent)}))
    else:
        click.echo("\n\n".join([*_paragraphs(planned), f"Report: {page}"]))
    sys.exit(0 if planned.audit.incentive_compatible else 1)


def _paragraphs(plan: "Plan") -> list[str]:
    import textwrap

    from tipoff.planning import findings

    audit, summary = plan.audit, plan.summary
    verdict = "incentive compatible" if audit.incentive_compatible else "NOT incentive compatible"
    options = " and ".join(f"{option['name']!r} (mean {option['mean']:.4g})" for option in summary["options"])
    partition = f"δ = {summary['delta']:.4g}" + (f", K = {summary['cells']:,}" if summary["cells"] else "")
    sentences = [
        f"{audit.mechanism}: {verdict}. "
        f"Gap {audit.gap:.4g}, regret {audit.regret:,.3f}, finish {audit.finish:,}.",
        *findings.disobedience(audit),
        *filter(None, [summary["obstacle"]]),
        f"{summary['users']:,} agents choose between {options}. {partition}.",
        findings.visibility(audit),
    ]
    return [*(textwrap.fill(sentence, 100) for sentence in sentences), _comparison(plan)]


def _comparison(plan: "Plan") -> str:
    from tipoff.console import aligned
    from tipoff.planning import findings
    from tipoff.report.tables import columns_of

    rows = [
        {"mechanism": row["mechanism"], "audit": "pass" if row["incentive_compatible"] else "FAIL"}
        | {key: row[key] for key in ("gap", "regret", "finish", "missed", "hubs", "hub_degree")}
        for row in plan.summary["comparison"]
    ]
    return "\n".join([aligned(columns_of(rows)), *findings.left_out(plan.summary["not_audited"])])
