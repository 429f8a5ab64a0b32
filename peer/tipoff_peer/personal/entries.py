"""Items as the commands and the page show them."""

import json
from collections.abc import Iterable
from typing import Any

from tipoff_peer.personal.home import Home

_WITH_TIPS = """
SELECT items.id, items.url, items.title, items.tags, source, tips.note, arrived, lists.name
FROM json_each(?) CROSS JOIN items ON items.id = value
LEFT JOIN tips ON item = items.id LEFT JOIN lists ON lists.id = list
ORDER BY arrived
"""


def source_names(home: Home) -> dict[int, str]:
    feeds = "SELECT -id, iif(title = '', url, title) FROM feeds"
    return dict(home.run(f"SELECT id, name FROM contacts UNION ALL {feeds}").fetchall())


def entries(home: Home, items: Iterable[int]) -> dict[int, dict[str, Any]]:
    """By id. Use it inside a transaction."""
    names = source_names(home)
    found: dict[int, dict[str, Any]] = {}
    rows = home.run(_WITH_TIPS, json.dumps(sorted(items)))
    for item, url, title, tags, source, note, arrived, on_list in rows:
        if (entry := found.get(item)) is None:
            entry = found[item] = {
                "id": str(item),
                "url": url,
                "title": title or url,
                "from": [],
                "feeds": [],
                "lists": [],
                "notes": [],
                "tags": tags.split(),
                "arrived": arrived,
            }
        if name := names.get(source):  # The user's own find has no source, and a feed may have been removed.
            if name not in (sources := entry["from" if source > 0 else "feeds"]):
                sources.append(name)
            if note:
                entry["notes"].append({"from": name, "text": note})
        if on_list:
            entry["lists"] = sorted({*entry["lists"], on_list})
    return found
