"""The compiled engine on one core against CyNetDiff, EoN, NDlib and Mesa, on the same cascades."""

from dataclasses import replace

from benchmarks import _rivals, table
from benchmarks._streams import FINDERS, Item, items_of, networkx_graph, stream, timed
from tipoff.compiled.counted import counted
from tipoff.compiled.setting import Setting
from tipoff.progress import Monitor
from tipoff.world import Graph, World

SIZES = {10**4: (1000, 20), 10**5: (400, 3), 10**6: (200, 1)}
"""By users: the items, and how many of them the three slow rivals run. CyNetDiff runs a fifth."""
TRIES = 3


def _reached(world: World) -> int:
    setting = Setting(world, Monitor())
    setting.threads = 1
    _, tally, checks = counted(setting)
    assert not any(check.violations for check in checks)
    return int(tally.ticks["delivered"].sum()) + FINDERS * len(world.finds.released)


def _rival_seconds(cascade: _rivals.Cascade, world: World, items: list[Item], tries: int) -> float:
    seconds, reached = min(timed(lambda: sum(cascade(*item) for item in items)) for _ in range(tries))
    same_items = replace(world, listed_finds=world.finds.of(world.finds.released[: len(items)]))
    assert reached == _reached(same_items), "the rival ran a different cascade"
    return seconds / len(items)


def _rows(users: int, count: int, few: int) -> list[list[str]]:
    worlds = {share: stream(users, share, count) for share in (0.1, 0.5)}
    graph, slow_graph = worlds[0.1].network, networkx_graph(worlds[0.1])
    assert isinstance(graph, Graph)
    rivals = [(_rivals.cynetdiff(graph), count // 5, TRIES), (_rivals.eon(slow_graph), few, TRIES)]
    rivals += [(build(slow_graph), few, 1) for build in (_rivals.ndlib, _rivals.mesa)]
    rows = []
    for share, world in worlds.items():
        items = items_of(world)
        seconds, reached = min(timed(_reached, world) for _ in range(TRIES))
        ours = seconds / count
        theirs = [_rival_seconds(cascade, world, items[:taken], tries) for cascade, taken, tries in rivals]
        cells = [f"{_figure(1000 * seconds)} ({_figure(seconds / ours)}×)" for seconds in theirs]
        rows.append([f"{users:,}", f"{share:.0%}", f"{reached // count:,}", _figure(1000 * ours), *cells])
    return rows


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}"


def measure() -> str:
    _reached(stream(1000, 0.5, 1))  # Load the kernel.
    header = ["Users", "Interested", "Reached", "tipoff, ms", "CyNetDiff", "EoN", "NDlib", "Mesa"]
    return table(header, [row for users, items in SIZES.items() for row in _rows(users, *items)])
