"""`tipoff report`."""

import json
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tipoff.commands._files import FILE
from tipoff_broker.errors import InputError
from tipoff_broker.folder import writing_to

if TYPE_CHECKING:
    from tipoff.report import Page
    from tipoff.result import Result

# These keep too little to draw their page again. By the file that marks its folder, the command of each.
_STUDIES = {"plan.json": "plan", "resilience.json": "resilience", "claims.json": "reproduce"}


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=FILE)
@click.option("--out", type=FILE, help="Write to this folder. Nothing in it is replaced.")
@click.option("--graphml", is_flag=True, help="Also write network.graphml, with each user's results.")
@click.option("--events", is_flag=True, help="Also write events.csv, with every record.")
@click.option("--open", "launch", is_flag=True, help="Show the page in a browser.")
@click.option("--json", "as_json", is_flag=True, help="Print the paths as one JSON object.")
def command(
    folders: tuple[Path, ...], out: Path | None, graphml: bool, events: bool, launch: bool, as_json: bool
) -> None:
    """Rebuild the page of a run or sweep, or compare several runs.

    A folder of run folders stands for all of them. Figures go beside the page as SVG, and tables as CSV.
    Of a plan, a resilience study or a reproduction, it gives the page that is there.
    """
    paths = _runs_in(folders)
    if stored := _stored_page(paths, as_it_is=not (out or graphml or events)):
        written = {"report": stored}
    else:
        written = _write(paths, out, graphml, events)
    if as_json:
        click.echo(
            json.dumps({"runs": list(map(str, paths)), **{k: str(path) for k, path in written.items()}})
        )
    else:
        click.echo("\n".join(f"{name:8}{path}" for name, path in written.items()))
    if launch:
        click.launch(written["report"].resolve().as_uri())


def _stored_page(paths: list[Path], *, as_it_is: bool) -> Path | None:
    for path, marker in product(paths, _STUDIES):
        if (path / marker).is_file():
            page, origin = path / "report.html", f"{path} was written by `tipoff {_STUDIES[marker]}`"
            if len(paths) > 1 or not as_it_is:
                raise InputError(f"{origin}, and only runs can be compared or exported; see {page}")
            if not page.is_file():
                raise InputError(f"{origin} and has lost its page; run that command again")
            return page
    return None


def _write(paths: list[Path], out: Path | None, graphml: bool, events: bool) -> dict[str, Path]:
    from tipoff import run_folder

    page, result = _page(paths)
    if result is None and (graphml or events):
        raise InputError("--graphml and --events export one run, not a comparison or a sweep")
    if out is None and len(paths) == 1:
        folder = paths[0]
    else:
        folder = run_folder.claim(out, "report-")
        run_folder.release(folder, keep=True)
    with writing_to(folder):
        written = {"report": page.save(folder), "figures": folder / "figures", "tables": folder / "tables"}
        return written | (_export(result, folder, graphml, events) if result else {})


def _runs_in(folders: tuple[Path, ...]) -> list[Path]:
    """Each run once. A folder that is no run and holds none is left for `load_result` to refuse."""
    paths: dict[Path, Path] = {}
    for folder in folders:
        inside = [] if (folder / "data").exists() else sorted(folder.glob("*/result.json"))
        for path in [file.parent for file in inside] or [folder]:
            paths.setdefault(path.resolve(), path)
    return list(paths.values())


def _page(paths: list[Path]) -> tuple["Page", "Result | None"]:
    """The page, and the run if it shows just one."""
    from tipoff.report.compare_page import compare_page
    from tipoff.report.run_page import run_page
    from tipoff.run_folder import load_result
    from tipoff.sweeping import journal

    if sweep := next((path for path in paths if (path / journal.FILE).is_file()), None):
        from tipoff.sweeping.study import load_sweep

        if len(paths) > 1:
            raise InputError(f"{sweep} holds a sweep, and only runs can be compared; give it alone")
        return load_sweep(sweep).page(), None
    named = len({path.name for path in paths}) == len(paths)
    runs = {path.name if named else str(path): load_result(path) for path in paths}
    first = next(iter(runs.values()))
    try:
        return (compare_page(runs), None) if len(runs) > 1 else (run_page(first), first)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        # Loading checks the files, but not every value of a summary that somebody may have edited.
        raise InputError(f"{' or '.join(map(str, paths))} is damaged: {error!r}") from None


def _export(result: "Result", folder: Path, graphml: bool, events: bool) -> dict[str, Path]:
    from tipoff.report.graphml import write_graphml
    from tipoff.report.tables import write_csv

    tables = {"ticks": result.tick_columns(), "users": result.user_columns()}
    if events:
        tables["events"] = {str(name): column for name, column in result.events.items()}
    written = {name: folder / f"{name}.csv" for name in tables}
    for name, columns in tables.items():
        write_csv(written[name], columns)
    if graphml:
        written["graphml"] = folder / "network.graphml"
        write_graphml(result, written["graphml"])
    return written
