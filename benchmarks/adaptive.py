"""`adaptive` against the other protocols, on seeds not used to tune it. Redraws docs/adaptive.svg."""

import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import _adaptive_worlds as worlds
from benchmarks import table
from benchmarks._adaptive_worlds import Scenario, Score, clustered, lastfm, unstructured
from tipoff.report import Chart
from tipoff.report.markup import tag

ROOT = Path(__file__).parent.parent
SEED = 107
PLAIN, WHATSUP = "word-of-mouth", "whatsup:WhatsUp"
FRONTIER: list[tuple[str, str, dict[str, Any]]] = [
    *((PLAIN, PLAIN, {"forward_disliked": chance}) for chance in (0, 0.02, 0.05)),
    ("mailing-list", "mailing-list", {}),
    *(("WhatsUp", WHATSUP, {"view": view, "dislike_hops": 0}) for view in (3, 10)),
    *(("adaptive", "adaptive", {"reach": reach}) for reach in (0, 0.5, 0.75)),
    ("adaptive with tags", "adaptive", {"reach": 0.5}),
]


def measure() -> str:
    sys.path.append(str(ROOT / "examples"))
    parts = [_against_plain(), _recovery()]
    return "\n\n".join([_frontier(), *parts] if worlds.DATA.exists() else parts)


def _timed(scenario: Scenario, kind: str, **options: Any) -> tuple[Score, float]:
    started = time.process_time()
    result = worlds.run(scenario, kind, **options)
    seconds = time.process_time() - started
    return worlds.score(result), seconds


def _frontier() -> str:
    rows, curves = [], defaultdict(list)
    for label, kind, options in FRONTIER:
        got, seconds = _timed(lastfm(tags="tags" in label) | {"seed": SEED}, kind, **options)
        curves[label].append(got)
        dial = [f"`{key}` {value}" for key, value in options.items()][:1]
        costs = (f"{got.messages:.1f}", f"{got.control:.1f}", f"{got.spam:.1f}", f"{got.payload:,.0f}")
        rows.append(
            [", ".join([label, *dial]), f"{got.recall:.3f}", *costs, f"{got.prompt:.0%}", f"{seconds:.1f}"]
        )
    _draw(curves)
    header = ["Recall", "Messages", "Of them control", "Spam", "Payload bytes", "Prompt", "CPU seconds"]
    return table([f"Last.fm, seed {SEED}", *header], rows)


def _draw(curves: dict[str, list[Score]]) -> None:
    panels = []
    for place, cost in enumerate(("messages", "spam")):
        chart = Chart(f"{cost} per delivery", "recall", height=340)
        for label, scores in curves.items():
            chart.line([getattr(s, cost) for s in scores], [s.recall for s in scores], label, markers=True)
        panels.append(
            tag("g", chart.svg(f"Recall against {cost}"), transform=f"translate({place * chart.width})")
        )
    size = f"0 0 {2 * chart.width} {chart.draw()[1]:.0f}"
    picture = tag("svg", *panels, xmlns="http://www.w3.org/2000/svg", viewBox=size)
    (ROOT / "docs/adaptive.svg").write_text(f"{picture}\n", encoding="utf-8")


def _worlds() -> Iterator[tuple[str, Scenario]]:
    yield "Clustered: 2,000 users, 6,000 items", clustered(2000, 6000)
    yield "Clustered: 2,000 users, 300 items", clustered(2000, 300)
    yield "No structure, 2% liked: 1,000 users, 2,000 items", unstructured(1000, 2000, 0.02)
    yield "No structure, 10% liked: 1,000 users, 2,000 items", unstructured(1000, 2000, 0.1)
    yield "No structure, 30% liked: 1,000 users, 150 items", unstructured(1000, 150, 0.3)
    tree_like = {"network": {"users": 500, "beta": 2.1}}
    yield "No structure, 30% liked: 500 users, β = 2.1, 500 items", unstructured(1, 500, 0.3) | tree_like
    dense = {"network": {"users": 500, "min_degree": 15, "beta": 2.5}}
    for liked in (0.15, 0.25):
        label = f"No structure, {liked:.0%} liked: 500 users of degree 15 or more, 100 items"
        yield label, unstructured(1, 100, liked) | dense
    if worlds.DATA.exists():
        yield "Last.fm", lastfm()
        for items in (30, 100, 300):
            yield f"Last.fm, first {items} items", lastfm(max_items=items)
        friends = {"network": lastfm()["network"]}
        yield "No structure, 10% liked: Last.fm's friends, 300 items", unstructured(1, 300, 0.1) | friends
        yield "FilmTrust", worlds.filmtrust()
        yield "FilmTrust, ratings from 3", worlds.filmtrust(like_from=3)


def _against_plain() -> str:
    rows = []
    for label, scenario in _worlds():
        plain, ours = (_timed(scenario | {"seed": SEED + 1}, kind)[0] for kind in (PLAIN, "adaptive"))
        cells = [f"{plain.recall:.3f} → {ours.recall:.3f}"]
        for before, after in ((plain.messages, ours.messages), (plain.spam, ours.spam)):
            cells.append(f"{before:.1f} → {after:.2f} ({before / after:.2f}×)")
        rows.append([label, *cells, f"{plain.payload:,.0f} → {ours.payload:,.0f}", f"{ours.prompt:.0%}"])
    header = ["Recall", "Messages", "Spam", "Payload bytes", "Prompt"]
    return table([f"Word of mouth → adaptive, seed {SEED + 1}", *header], rows)


def _recovery() -> str:
    calm = clustered(300, 1200, groups=5) | {"seed": SEED}
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "Nothing": calm,
            "30% of the peers are killed": calm
            | {"faults": [{"kind": "kill", "at_tick": 600, "fraction": 0.3}]},
            "The largest hub starts to announce everything": worlds.with_loud_hub(calm, Path(folder)),
        }
        rows = [[label, *(f"{x:.3f}" for x in worlds.last_quarter(case))] for label, case in cases.items()]
    return table(["Halfway through a clustered stream", "Recall in the last quarter", "Spam"], rows)
