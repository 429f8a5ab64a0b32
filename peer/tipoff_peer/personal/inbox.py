"""The unread items, best first, each with the reason for its place."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from sqlite3 import Row
from typing import Any, NamedTuple

from tipoff_peer.personal.entries import entries, source_names
from tipoff_peer.personal.home import Home
from tipoff_peer.protocols.adaptive.model import HISTORY, Evidence, Model

RIVALS = 500
"""How many items compete beyond those asked for. In a larger inbox, each sender's oldest wait their turn."""
HALVED_AFTER = 10
"""An item counts half once this many from its sender stand above it, so no flood can bury the others."""


class _Rival(NamedTuple):
    """Of two with one score, that with more senders comes first, and then the newer."""

    score: float
    senders: int
    item: int
    sources: list[str]


def inbox(home: Home, limit: int | None = None) -> dict[str, Any]:
    with home.transaction(writing=False):
        model, names = learned(home), source_names(home)
        unread = home.value("SELECT count(*) FROM items WHERE judged IS NULL")
        if limit is None or unread <= limit + RIVALS:
            rivals = home.run("SELECT id, sources, tags FROM items WHERE judged IS NULL").fetchall()
        else:
            rivals = _rivals(home, model, list(names), limit + RIVALS)
        best = _ranked(model, rivals)[:limit]
        shown = entries(home, (each.item for each in best))
    why = _explainer(model, names)
    for each in best:
        entry = shown[each.item]
        entry["score"], entry["why"] = round(each.score, 3), why(each.sources, entry["tags"])
    return {"items": [shown[each.item] for each in best], "unread": unread}


def learned(home: Home) -> Model[str]:
    model = Model[str]()
    sql = "SELECT sources, tags, liked FROM items WHERE judged IS NOT NULL ORDER BY judged DESC LIMIT ?"
    for sources, tags, liked in reversed(home.run(sql, HISTORY).fetchall()):
        model.learn(sources.split(), tags.split(), bool(liked))
    return model


def _crowded(score: float, ahead: int) -> float:
    return score / (1 + ahead / HALVED_AFTER)


def _rivals(home: Home, model: Model[str], sources: list[int], most: int) -> list[Row]:
    """Each source's newest items, and more of them from the better sources. Only these rows are read."""

    def queue(source: int) -> Iterator[tuple[float, int, Row]]:
        sql = "SELECT id, sources, items.tags FROM tips JOIN items ON id = item WHERE source = ? AND unread"
        score = model.score([str(source)])
        for ahead, row in enumerate(home.run(f"{sql} ORDER BY arrived DESC", source)):
            yield -_crowded(score, ahead), source, row

    rivals: dict[int, Row] = {}
    for _, _, row in heapq.merge(*map(queue, sources)):
        rivals[row["id"]] = row
        if len(rivals) >= most:
            break
    return list(rivals.values())


def _ranked(model: Model[str], rivals: list[Row]) -> list[_Rival]:
    @cache
    def trust(source: str) -> float:
        return model.score([source])

    @cache
    def rate(sources: str, tags: str) -> tuple[float, int, list[str]]:
        everyone, words = sources.split(), tags.split()
        score = model.score(everyone, words)
        if len(everyone) > 1:  # A noisy friend who sends everything must not drag down what a good one sends.
            score = max(score, model.score([max(everyone, key=trust)], words))
        return score, len(everyone), everyone

    scored = []
    for item, sources, tags in rivals:
        score, senders, everyone = rate(sources, tags)
        scored.append(_Rival(score, senders, item, everyone))
    scored.sort(reverse=True)
    ahead: defaultdict[str, int] = defaultdict(int)
    places = {}
    for score, senders, item, sources in scored:
        places[item] = _crowded(score, min(map(ahead.__getitem__, sources))), senders, item
        for source in sources:
            ahead[source] += 1
    return sorted(scored, key=lambda each: places[each.item], reverse=True)


def _explainer(model: Model[str], names: dict[int, str]) -> Callable[[list[str], list[str]], str]:
    """Gives the two weightiest reasons for an item's score, the one more in its favour first."""

    @cache
    def reasons(name: str, is_tag: bool) -> list[tuple[float, str]]:
        evidence = model.evidence([], [name]) if is_tag else model.evidence([name])
        return [(each.weight, _reason(each, names)) for each in evidence]

    def why(sources: list[str], tags: list[str]) -> str:
        found = [each for name in sources for each in reasons(name, False)]
        found += [each for name in tags for each in reasons(name, True)]
        found.sort(key=lambda each: -abs(each[0]))
        best = sorted(found[:2], key=lambda each: -each[0])
        return "; ".join([text for _, text in best]) or "nothing to go on yet"

    return why


def _reason(evidence: Evidence[str], names: dict[int, str]) -> str:
    tried, many = evidence.tried, evidence.tried > 1
    if evidence.about == "tag":
        what = f"the last {tried} {'items' if many else 'item'} tagged {evidence.name}"
    elif (source := int(evidence.name)) < 0:
        what = f"the last {tried} {'entries' if many else 'entry'} from {names[source]}"
    else:
        what = f"{names[source]}'s last {tried} {'tips' if many else 'tip'}"
    return f"you liked {evidence.liked} of {what}"
