"""What a run's page costs to write and to open. It also redraws docs/run.svg."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from markupsafe import Markup
from playwright.sync_api import Page, sync_playwright

import tipoff
from benchmarks import table
from tipoff.report import write_csv
from tipoff.report.canvas import MUTED, PAPER, dark_css, text
from tipoff.report.markup import percent, tag
from tipoff.report.run_page import run_page

PICTURE = Path(__file__).parent.parent / "docs" / "run.svg"
SIZES = (100, 10_000, 1_000_000)
REPEATS = 3

# In a new process, so that the imports of the page and its tables count.
_WRITE = """
import sys, time, tipoff
result = tipoff.load_result(sys.argv[1])
started = time.process_time()
from tipoff.report.run_page import run_page
run_page(result).save(sys.argv[1])
print(time.process_time() - started)
"""
_PAINTED = (
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"
)


def measure() -> str:
    _draw_picture()
    rows = []
    with tempfile.TemporaryDirectory() as scratch, _tab() as tab:
        for users in SIZES:
            result = _run(users, items=30 if users < 100_000 else 4)
            page = result.save(Path(scratch, str(users))) / "report.html"
            command = [sys.executable, "-c", _WRITE, str(page.parent)]
            written = min(float(subprocess.check_output(command)) for _ in range(REPEATS))
            opened = max(_open_seconds(tab, page) for _ in range(REPEATS))
            sizes = (f"{n:,}" for n in (users, result.summary["edges"], len(result.records)))
            rows.append(
                (*sizes, f"{written:.2f} s", f"{page.stat().st_size / 1e6:.2f} MB", f"{opened:.2f} s")
            )
        csv = Path(scratch, "users.csv")
        ours = _cpu_seconds(partial(write_csv, csv, result.user_columns()))
        theirs = _cpu_seconds(partial(result.users.to_csv, csv, index=False))
    header = ("Users", "Edges", "Records", "Written in (CPU)", "Page", "Opens in")
    return (
        f"{table(header, rows)}\n\nThe CSV table of {users:,} users takes {ours:.1f} s of CPU; "
        f"pandas `to_csv`, which guards no formulas, takes {theirs / ours:.1f} times as long."
    )


def _draw_picture() -> None:
    """Three figures from the page of a run, under its headline figures."""
    result = _run(200, items=30, kill_at=12)
    figures, counts = run_page(result).figures, result.counts
    costs = ", ".join(f"{counts[name]:,} {name}" for name in ("samples", "messages", "spam"))
    places = {"network": "30 64", "satisfaction": "14 630", "messages": "534 630"}
    picture = tag(
        "svg",
        tag("style", Markup(dark_css())),
        tag("rect", width="100%", height="100%", rx=8, fill=PAPER),
        text(34, 32, "Word of mouth among 200 peers, 15% of them killed", font_size=20, font_weight="bold"),
        text(
            34, 54, f"{result.verdict}: {costs}, recall {percent(counts['recall'])}", fill=MUTED, font_size=14
        ),
        *(tag("g", figures[name], transform=f"translate({place})") for name, place in places.items()),
        xmlns="http://www.w3.org/2000/svg",
        viewBox="0 0 1060 944",
        font_family="Helvetica, Arial, sans-serif",
    )
    PICTURE.write_text(f"{picture}\n", encoding="utf-8")


def _run(users: int, items: int, kill_at: int = 3) -> "tipoff.Result":
    scenario = {
        "network": {"users": users, "beta": 2.1, "min_degree": 2},
        "tastes": {"kind": "topics", "items": items, "groups": 2, "like_outside": 0.2},
        "workload": {"kind": "stream", "finders": 2},
        "faults": [{"kind": "kill", "at_tick": kill_at, "fraction": 0.15}],
    }
    return tipoff.run(scenario, on="sim")


@contextmanager
def _tab() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1140, "height": 800})


def _open_seconds(tab: Page, page: Path) -> float:
    tab.goto(page.as_uri())
    return float(tab.evaluate(_PAINTED))


def _cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
