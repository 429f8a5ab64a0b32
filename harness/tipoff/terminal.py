"""A run as the terminal shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tipoff.progress import Progress
from tipoff.report import game_wording as wording
from tipoff.report.markup import many

_COLOURS = {"valid": "bold green", "invalid": "bold red", "unknown": "bold yellow"}
_ALWAYS = ("samples", "explored", "suggested", "messages", "spam")
_PARTS = ("explored", "suggested", "control", "undeliverable", "lost")
_ORDER = (
    *("samples", "explored", "suggested", "messages", "control", "undeliverable", "lost", "spam"),
    *("replies", "echoes", "delivered", "recall", "satisfied"),
)


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """One line on standard error that keeps changing, if that is a terminal."""
    with Console(stderr=True).status("Starting") as status:

        def show(progress: Progress) -> None:
            down = f", {progress.down:,} down" if progress.down else ""
            status.update(
                f"Tick {progress.tick:,}: {progress.samples:,} samples, {progress.read:,} read{down}"
            )

        yield show


def show_result(summary: dict[str, Any]) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.begin_capture()  # Writing to a closed pipe, Rich would exit with 1, which means `invalid`.
    console.print(_heading(summary))
    if summary["scenario"].get("tastes"):
        console.print(_counts(summary))
    game = wording.lines(summary["planner"]) if "planner" in summary else ()
    for line in (*_wire(summary), *game, *_faults(summary)):
        console.print(line)
    for check in summary["checks"]:
        if check["violations"] and summary["verdict"] == "invalid":
            console.print(f"Broken: {check['name']}, {check['violations']:,} times; first {check['example']}")
    for reason in summary["outstanding"]:
        console.print(f"Outstanding: {reason}")
    seconds = summary["seconds"]
    times = f" ({seconds['setup']:.1f} s to set up, {seconds['run']:.1f} s to run)"
    console.print(Text.assemble("Verdict: ", (summary["verdict"], _COLOURS[summary["verdict"]]), times))
    if "folder" in summary:
        console.print(f"Report: {summary['folder']}/report.html")
    print(console.end_capture(), end="", flush=True)


def _heading(summary: dict[str, Any]) -> str:
    scenario, cluster = summary["scenario"], summary["cluster"]
    what = (
        f"{scenario['protocol']['kind']} {scenario['workload']['kind']}"
        if scenario.get("tastes")
        else "planner"
    )
    if "workers" in cluster:
        where = f"{many(cluster['workers'], 'worker')} on {cluster['broker']}"
    elif scenario["cluster"]["clock"] == "free":
        where = "simulated in lockstep, since only a cluster has a free clock"
    else:
        where = "simulated"
    sizes = ", ".join(many(summary[f"{noun}s"], noun) for noun in ("user", "edge", "tick"))
    return f"{what}: {sizes}; {where}"


def _counts(summary: dict[str, Any]) -> Table:
    predicted, counts = summary["predicted"], summary["counts"]
    kinds = [
        kind for kind in ("paper", "corrected") if any(row[kind] is not None for row in predicted.values())
    ]
    table = Table("", box=None, padding=(0, 2))
    for title in ("measured", *(["the graph allows"] if "recall" in predicted else kinds)):
        table.add_column(title, justify="right")
    for name in _ORDER:
        if name in _ALWAYS or counts[name] or (name == "recall" and counts[name] is not None):
            values = [counts[name], *(predicted.get(name, {}).get(kind) for kind in kinds)]
            cells = ["" if v is None else f"{v:.3f}" if name == "recall" else f"{v:,.0f}" for v in values]
            table.add_row(f"  {name}" if name in _PARTS else name, *cells)
    if counts["delivered"]:
        for name in ("messages", "spam"):
            table.add_row(f"{name} per delivery", f"{counts[name] / counts['delivered']:.2f}")
    return table


def _wire(summary: dict[str, Any]) -> Iterator[str]:
    wire = summary["wire"]
    if wire.get("publishes"):
        yield f"Wire: {wire['publishes']:,} publishes, {wire['bytes']:,} bytes"
    if wire.get("asks"):
        resent = wire.get("resent", 0)
        yield f"Recovery: {wire['asks']:,} asks, {resent:,} resent, {wire['repair_bytes']:,} bytes"
    if unmatched := summary["inputs"].get("unmatched"):
        apart = [f"{count:,} {name.replace('_', ' ')}" for name, count in unmatched.items() if count]
        if len(apart) > 1:
            yield f"Input: {', '.join(apart)}; all are kept"


def _faults(summary: dict[str, Any]) -> Iterator[str]:
    for fault in summary["faults"][:20]:
        users = fault["users"]
        names = ", ".join(map(repr, users[:4])) + (", …" if len(users) > 4 else "")
        when = "" if fault["tick"] is None else f" at tick {fault['tick']:,}"
        origin = "" if fault["origin"] == "scenario" else f" ({fault['origin']})"
        whom = f"hit {len(users):,}: {names}" if users else "done"
        yield f"Fault: {fault['kind']}{origin}{when} {fault['note'] or whom}"
    if len(summary["faults"]) > 20:
        yield f"… and {len(summary['faults']) - 20:,} more faults, in result.json"
    survivors = summary["survivors"]
    if survivors["users"] < summary["users"]:
        share = f" ({survivors['orphan_fraction']:.0%})" if survivors["users"] else ""
        got = f", with {survivors['delivered']:,} deliveries" if summary["scenario"].get("tastes") else ""
        yield f"Survivors: {survivors['users']:,}{got}; {survivors['orphans']:,} orphaned{share}"
