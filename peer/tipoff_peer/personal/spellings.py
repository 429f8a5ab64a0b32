"""Which links are one item. Only the text of a link is used: a link is never fetched."""

import re
from urllib.parse import SplitResult, quote, unquote, urlsplit

import idna

DOI = r"10\.\d{4,9}/\S+"
ARXIV_ID = r"(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})"

# A DOI counts only on a host that is known to serve it. Otherwise a friend could put a page of their own
# under the names of everyone who later sends the real paper.
_DOI_PLACES = (
    r"(?:dx\.)?doi\.org/(?:doi:)?(?P<doi>10\..+)",
    r"(?:dl\.acm\.org|(?:\w+\.)?onlinelibrary\.wiley\.com|tandfonline\.com|science\.org|pnas\.org|nejm\.org"
    r"|journals\.sagepub\.com|epubs\.siam\.org|pubs\.acs\.org|pubsonline\.informs\.org|journals\.uchicago\.edu"
    r"|link\.aps\.org|royalsocietypublishing\.org|annualreviews\.org)"
    r"/doi/(?:(?:abs|book|full|fullhtml|e?pdf|pdfdirect)/)?(?P<doi>10\..+)",
    r"link\.springer\.com/(?:article|chapter|book|content/pdf)/(?P<doi>10\..+?)(?:\.pdf)?",
    r"(?:iopscience\.iop\.org/article|(?:\w+\.biomedcentral\.com|frontiersin\.org(?:/journals/[\w-]+)?)/articles)"
    r"/(?P<doi>10\..+?)(?:/(?:abstract|full|meta|pdf))?",
    r"journals\.aps\.org/\w+/(?:abstract|pdf)/(?P<doi>10\..+)",
    r"journals\.plos\.org/\w+/article(?:/file)?\?id=(?P<doi>10\.[^&]+)(?:&.*)?",
    r"(?:bio|med)rxiv\.org/content/(?P<doi>10\.\d+/[\d.]*\d)(?:v\d+)?(?:\.(?:full|abstract|pdf)[a-z.+-]*)?",
)
_NATURE = r"nature\.com/articles/([\w-]+)(?:\.pdf)?"
_ARXIV = (
    r"(?:(?:\w+\.)*arxiv\.org/(?:abs|pdf|html)/(?:arxiv:)?|doi:10\.48550/arxiv\.)"
    rf"({ARXIV_ID})(?:v\d+)?(?:\.pdf)?"
)
# Sites that have several addresses for one thing.
_ALIASES = (
    (r"(?:youtu\.be/|(?:m\.)?youtube\.com/watch\?(?:.*&)?v=)([\w-]+)(?:[?&].*)?", r"youtu.be/\1"),
    (r"openreview\.net/(?:forum|pdf)\?id=([\w-]+)(?:&.*)?", r"openreview.net/forum?id=\1"),
    (r"(aclanthology\.org/[\w.-]+)\.pdf\?", r"\1?"),
    (r"([\w-]+)\.m\.(wikipedia\.org/.*)", r"\1.\2"),
)
# Most fragments are a place in the page. In some applications, a path, a handle or a key chooses the page.
_ROUTE = r"^[!@-]|[/=]|[0-9a-f]{16}|^(?=.*[A-Z])(?=.*[a-z])(?![^%]*%).*\d[A-Za-z]"
_TRACKING = (
    r"(?i)(?:utm_\w+|(?:fb|g|d|tw|y)clid|msclkid|[gw]braid|gad_source|srsltid|igsh(?:id)?|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl)(?:=|$)"
)


def identity(url: str) -> str:
    """The same for all spellings of one item. The link must have passed `checked_url`."""
    parts = urlsplit(url)
    host = ascii_host(parts).rstrip(".").removeprefix("www.")
    if parts.port not in (None, 443 if parts.scheme == "https" else 80):
        host = f"[{host}]:{parts.port}"
    path = _without_dots(_escaped(parts.path.replace("\\", "/")))  # As browsers read it.
    pairs = _escaped(parts.query.replace("+", " "), also_plain="/?").split("&")
    kept = (pair for pair in pairs if pair and not re.match(_TRACKING, pair))
    query = "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))
    place = f"{host}{path}?{query}"
    if paper := _paper(unquote(host + path).lower()) or _paper(unquote(place).lower()):
        return paper
    for form, usual in _ALIASES:
        if found := re.fullmatch(form, place):
            place = found.expand(usual)
    fragment = parts.fragment.partition(":~:")[0]
    is_route = re.search(_ROUTE, fragment) and not path.lower().endswith(".pdf")
    return f"//{place}#{fragment if is_route else ''}"


def ascii_host(parts: SplitResult) -> str:
    """Raises ValueError for a name that DNS cannot hold."""
    host = parts.hostname or ""
    # Python's own codec predates the rules that browsers follow, and turns ß into ss.
    return (host.encode("idna") if host.isascii() else idna.encode(host, uts46=True)).decode()


def _paper(place: str) -> str | None:
    forms = _DOI_PLACES if "10." in place else ()  # Most links are spared the search.
    doi = next((f"doi:{found['doi']}" for form in forms if (found := re.fullmatch(form, place))), None)
    if found := re.fullmatch(_NATURE, place):
        doi = f"doi:10.1038/{found[1]}"
    if found := re.fullmatch(_ARXIV, doi or place):
        return "arxiv:" + re.sub(r"\.[a-z]{2}/", "/", found[1])  # math.GT/0309136 is math/0309136.
    return doi


def _escaped(text: str, also_plain: str = "") -> str:
    """RFC 3986, section 6.2.2: escape what must be, unescape what need not be, and use capital digits."""

    def normal(escape: re.Match[str]) -> str:
        letter = unquote(escape[0])
        plain = re.fullmatch(r"[A-Za-z0-9._~()'!*,:@-]", letter) or letter in also_plain
        return letter if plain else escape[0].upper()

    return re.sub("%[0-9a-fA-F]{2}", normal, quote(text, safe="%/:?@!$&'()*+,;="))


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join(["", *kept]).rstrip("/")
