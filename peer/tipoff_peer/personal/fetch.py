"""Fetch and parse one feed: a program that reads its URL and writes JSON.

It is a process of its own so that it can be killed on time, and so that a feed cannot swell the peer.
"""

import contextlib
import gzip
import io
import json
import resource
import signal
import sys
from http.client import HTTPException
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import feedparser
from markupsafe import Markup

from tipoff_broker.errors import InputError
from tipoff_broker.terminal import is_plain
from tipoff_peer.personal import links

FEED_BYTES = 5_000_000
_MEMORY_BYTES = 1 << 30
_ENTRIES = 1000


class _SameSite(HTTPRedirectHandler):
    """The owner chose a site. It does not get to choose another, such as one on the owner's network."""

    max_redirections = 5

    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        fp.close()  # The base class would read a body of any size.
        old, new = urlsplit(req.full_url), urlsplit(newurl)
        sites = {(parts.netloc.lower().removeprefix("www.")) for parts in (old, new)}
        if len(sites) > 1 or new.scheme not in (old.scheme, "https"):
            raise InputError(f"it redirects to {newurl[:200]}; add that address if you trust it")
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def read(url: str) -> dict[str, Any]:
    request = Request(url, headers={"User-Agent": "tipoff", "Accept-Encoding": "gzip"})
    with build_opener(_SameSite).open(request) as response:
        packed = response.headers.get("Content-Encoding") == "gzip"
        body = (gzip.GzipFile(fileobj=response) if packed else response).read(FEED_BYTES + 1)
        headers = {"content-location": response.url, "content-type": response.headers.get("Content-Type", "")}
    if len(body) > FEED_BYTES:
        raise InputError(f"it is larger than {FEED_BYTES:,} bytes")
    # Given bytes, feedparser would first try them as the name of a file.
    feed = feedparser.parse(io.BytesIO(body), response_headers=headers, sanitize_html=False)
    if not feed.get("version"):
        raise InputError("it is not an RSS or Atom feed")
    entries = []
    for entry in feed.entries[:_ENTRIES]:
        tags = [links.as_tag(tag.get("term") or "") for tag in entry.get("tags", ())]
        tags = [tag for tag in tags if len(tag) <= links.TAG_LETTERS and is_plain(tag)][: links.TAGS]
        address = entry.get("link") or next((file.get("href", "") for file in entry.enclosures), "")
        # A link such as `#first` resolves to the feed's own address, which may hold a secret.
        if address.partition("#")[0] not in (url, headers["content-location"]):
            with contextlib.suppress(InputError):
                entries.append(links.checked_link(address, _title(entry), tags=tags))
    if feed.entries and not entries:
        raise InputError("none of its entries has an http or https link of its own")
    return {"title": _title(feed.feed)[:80] or urlsplit(url).hostname, "entries": entries}


def _title(part: Any) -> str:
    title = part.get("title", "")
    if "html" in part.get("title_detail", {}).get("type", ""):
        title = Markup(title).striptags()
    return " ".join(title.split())[: links.TITLE_LETTERS]


def main() -> None:
    signal.alarm(int(sys.argv[1]))  # Its default action ends the process, even if the peer has died.
    with contextlib.suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    try:
        result = read(json.load(sys.stdin))
    except (OSError, ValueError, HTTPException) as error:
        cause = error.reason if type(error) is URLError else error  # Its own text is "<urlopen error ...>".
        result = {"trouble": " ".join(str(cause).split())[:300] or type(error).__name__}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
