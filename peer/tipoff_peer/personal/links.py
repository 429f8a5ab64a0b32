"""What may be shared, and how long it may be. The user's own links and those received meet one standard."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, urlsplit

from tipoff_broker.errors import InputError
from tipoff_broker.terminal import is_plain
from tipoff_peer.personal.spellings import ARXIV_ID, DOI, ascii_host

URL_BYTES = 3000
TITLE_LETTERS = 300
NOTE_LETTERS = 1000
TAGS = 8
TAG_LETTERS = 32
NAME_LETTERS = 40


class Link(NamedTuple):
    url: str
    title: str
    note: str
    tags: tuple[str, ...]


def checked_link(url: str, title: str = "", note: str = "", tags: Iterable[str] = ()) -> Link:
    """Titles and notes may hold any text. Whatever shows them must show them as text."""
    apart = (word for tag in tags for word in tag.split(" #"))
    words = tuple(dict.fromkeys(filter(None, map(as_tag, apart))))
    if len(words) > TAGS:
        raise InputError(f"a link takes at most {TAGS} tags")
    if not all(is_plain(word) and len(word) <= TAG_LETTERS for word in words):
        raise InputError(f"a tag takes at most {TAG_LETTERS} printable characters")
    title, note = _text("title", title, TITLE_LETTERS), _text("note", note, NOTE_LETTERS)
    return Link(checked_url(_spelled_out(url.strip())), title, note, words)


def as_tag(text: str) -> str:
    return "-".join(normalize("NFC", text).lower().split()).lstrip("#")


def checked_url(url: str) -> str:
    if not is_plain(url):
        raise InputError("a link cannot hold control characters")
    url = re.sub(r"\s", lambda space: quote(space[0]), url)
    if len(url.encode()) > URL_BYTES:
        raise InputError(f"a link takes at most {URL_BYTES:,} bytes")
    try:
        parts = urlsplit(url)
        host, _port = ascii_host(parts), parts.port
    except ValueError:
        raise InputError(f"{url[:80]!r} has no valid host and port") from None
    if "@" in parts.netloc:
        raise InputError("a link cannot hold a user name or password")
    # Browsers read a backslash as a slash, and would go to another host than the one seen here.
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host) or "\\" in parts.netloc:
        raise InputError(f"{url[:80]!r} is not an http or https link")
    return url


def checked_name(name: str) -> str:
    if not (0 < len(name) <= NAME_LETTERS and is_plain(name) and name == name.strip()):
        raise InputError(f"a name takes 1 to {NAME_LETTERS} printable characters, with no space at its ends")
    return name


def local_name(name: str) -> str:
    """How a name is stored and looked up here. An accent may be typed with its letter, or apart from it."""
    return checked_name(normalize("NFC", name))


def _spelled_out(text: str) -> str:
    if not is_plain(text):
        return text
    if found := re.fullmatch(rf"(?i)(?:doi:? ?)?({DOI})", text):
        return f"https://doi.org/{quote(found[1], safe='/():;')}"
    if found := re.fullmatch(rf"(?i)(?:arxiv:? ?)?({ARXIV_ID}(?:v\d+)?)(?: ?\[[\w.-]+\])?", text):
        return f"https://arxiv.org/abs/{found[1]}"
    # A name alone, such as paper.pdf, is not taken for a site.
    return f"https://{text}" if re.match(r"(?i)www\.|(?:[a-z0-9-]+\.)+[a-z]{2,}/", text) else text


def _text(what: str, text: str, letters: int) -> str:
    if len(text) > letters:
        raise InputError(f"a {what} takes at most {letters:,} characters, and this one has {len(text):,}")
    if re.search("[\ud800-\udfff]", text):
        raise InputError(f"the {what} is not valid Unicode")
    return text.strip()
