"""The unread items, best first, each with the reason for its place."""

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import cache
from sqlite3 import Row
from typing import Any

from tipoff_peer.personal.home import Home
from tipoff_peer.protocols.adaptive.model import HISTORY, Evidence, Model

RIVALS = 500
"""How many items compete beyond those asked for. In a larger inbox, each sender's oldest wait their turn."""
HALVED_AFTER = 10
"""An item counts half once this many from its sender stand above it, so no flood can bury the others."""


def inbox(home: Home, limit: int | None = None) -> dict[str, Any]:
    with home.transaction(writing=False):
        model, names = learned(home), source_names(home)
        unread = home.value("SELECT count(*) FROM items WHERE judged IS NULL")
        rivals = _rivals(home, model, list(names), unread if limit is None else limit + RIVALS)
        entries = []
        for score, item in _ranked(model, rivals)[:limit]:
            row = home.row("SELECT * FROM items WHERE id = ?", item)
            evidence = model.evidence(row["sources"].split(), row["tags"].split())
            weightiest = sorted(evidence[:2], key=lambda each: -each.weight)
            why = [_reason(each, names) for each in weightiest] or ["nothing to go on yet"]
            entries.append(entry(home, row, names) | {"score": round(score, 3), "why": "; ".join(why)})
    return {"items": entries, "unread": unread}


def learned(home: Home) -> Model[str]:
    model = Model[str]()
    sql = "SELECT sources, tags, liked FROM items WHERE judged IS NOT NULL ORDER BY judged DESC LIMIT ?"
    for sources, tags, liked in reversed(home.run(sql, HISTORY).fetchall()):
        model.learn(sources.split(), tags.split(), bool(liked))
    return model


def source_names(home: Home) -> dict[int, str]:
    feeds = "SELECT -id, iif(title = '', url, title) FROM feeds"
    return dict(home.run(f"SELECT id, name FROM contacts UNION ALL {feeds}").fetchall())


def entry(home: Home, item: Row, names: dict[int, str]) -> dict[str, Any]:
    """An item as the command and the page show it."""
    sql = "SELECT source, note, arrived, name FROM tips LEFT JOIN lists ON id = list WHERE item = ?"
    tips = sorted(home.run(sql, item["id"]), key=lambda tip: tip["arrived"])
    sources = dict.fromkeys(tip["source"] for tip in tips)
    return {
        "id": str(item["id"]),
        "url": item["url"],
        "title": item["title"] or item["url"],
        "from": [names[source] for source in sources if source > 0],
        "feeds": [names[source] for source in sources if source < 0 and source in names],
        "lists": sorted({tip["name"] for tip in tips if tip["name"]}),
        "notes": [{"from": names[tip["source"]], "text": tip["note"]} for tip in tips if tip["note"]],
        "tags": item["tags"].split(),
        "arrived": tips[0]["arrived"] if tips else None,
    }


def _crowded(score: float, ahead: int) -> float:
    return score / (1 + ahead / HALVED_AFTER)


def _rivals(home: Home, model: Model[str], sources: list[int], most: int) -> dict[int, Row]:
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
    return rivals


def _ranked(model: Model[str], rivals: dict[int, Row]) -> list[tuple[float, int]]:
    @cache
    def trust(source: str) -> float:
        return model.score([source])

    @cache
    def chance(sources: str, tags: str) -> float:
        everyone, words = sources.split(), tags.split()
        score = model.score(everyone, words)
        # A noisy friend who sends everything must not drag down what a good one sends too.
        return max(score, model.score([max(everyone, key=trust)], words)) if len(everyone) > 1 else score

    scored = [(chance(sources, tags), item, sources.split()) for item, sources, tags in rivals.values()]
    scored.sort(key=lambda each: (each[0], len(each[2]), each[1]), reverse=True)
    ahead: Counter[str] = Counter()
    places = []
    for score, item, sources in scored:
        places.append((_crowded(score, min(ahead[source] for source in sources)), len(sources), item, score))
        for source in sources:
            ahead[source] += 1
    return [(score, item) for _, _, item, score in sorted(places, reverse=True)]


def _reason(evidence: Evidence[str], names: dict[int, str]) -> str:
    tried, many = evidence.tried, evidence.tried > 1
    if evidence.about == "tag":
        what = f"the last {tried} {'items' if many else 'item'} tagged {evidence.name}"
    elif (source := int(evidence.name)) < 0:
        what = f"the last {tried} {'entries' if many else 'entry'} from {names[source]}"
    else:
        what = f"{names[source]}'s last {tried} {'tips' if many else 'tip'}"
    return f"you liked {evidence.liked} of {what}"
