"""The liked items, and their export."""

import json
from html import escape
from itertools import islice
from typing import Any
from unicodedata import normalize

from tipoff_peer.personal.entries import entries
from tipoff_peer.personal.home import Home

EXPORT_FORMAT = 1
_BOOKMARKS = """\
<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
<DT><H3>tipoff</H3>
<DL><p>
{}</DL><p>
</DL><p>
"""


def likes(home: Home, search: str = "", limit: int | None = None) -> list[dict[str, Any]]:
    """The latest first. Each word of `search` must occur in the title, link, tags or own note."""
    words = _folded(search).split()
    with home.transaction(writing=False):
        tags = "replace(' ' || tags, ' ', ' #')"  # As the terminal shows them.
        sql = f"SELECT id, note, judged, title || ' ' || url || {tags} || ' ' || note FROM items"
        # With the condition on `judged`, the index skips the unread items.
        rows = home.run(f"{sql} WHERE judged IS NOT NULL AND liked ORDER BY judged DESC")
        found = list(islice((row for row in rows if all(map(_folded(row[3]).__contains__, words))), limit))
        shown = entries(home, (row["id"] for row in found))
    return [shown[item] | {"note": note, "liked": judged} for item, note, judged, _ in found]


def _folded(text: str) -> str:
    return normalize("NFC", text).casefold()


def as_json(liked: list[dict[str, Any]]) -> str:
    return json.dumps({"format": EXPORT_FORMAT, "items": liked})


def as_bookmarks(liked: list[dict[str, Any]]) -> str:
    """The file that browsers import."""
    lines = []
    for item in liked:
        url, tags, title = _text(item["url"]), _text(",".join(item["tags"])), _text(item["title"])
        lines.append(f'<DT><A HREF="{url}" ADD_DATE="{item["liked"]:.0f}" TAGS="{tags}">{title}</A>\n')
        if item["note"]:
            lines.append(f"<DD>{_text(item['note'])}\n")
    return _BOOKMARKS.format("".join(lines))


def _text(text: str) -> str:
    """Importers read line by line, and the file may be printed to a terminal."""
    if (text := escape(text)).isprintable():
        return text
    return "".join(letter if letter.isprintable() else f"&#{ord(letter)};" for letter in text)
