"""Which links are one item. Only the text of a link is used: a link is never fetched."""

import re
from urllib.parse import SplitResult, quote, unquote, urlsplit

DOI = r"10\.\d{4,9}/\S+"
ARXIV_ID = r"(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})"

# A DOI counts only on a host that is known to serve it. Otherwise a friend could put a page of their own
# under the names of everyone who later sends the real paper.
_DOI_PLACES = (
    r"(?:dx\.)?doi\.org/(?P<doi>10\..+)",
    r"(?:dl\.acm\.org|(?:\w+\.)?onlinelibrary\.wiley\.com|tandfonline\.com|science\.org|pnas\.org|nejm\.org"
    r"|journals\.sagepub\.com|epubs\.siam\.org|pubs\.acs\.org|pubsonline\.informs\.org|journals\.uchicago\.edu)"
    r"/doi/(?:(?:abs|full|fullhtml|e?pdf|pdfdirect)/)?(?P<doi>10\..+)",
    r"link\.springer\.com/(?:article|chapter|book|content/pdf)/(?P<doi>10\..+?)(?:\.pdf)?",
    r"journals\.aps\.org/\w+/(?:abstract|pdf)/(?P<doi>10\..+)",
    r"(?:bio|med)rxiv\.org/content/(?P<doi>10\.\d+/[\d.]*\d)(?:v\d+)?(?:\.full|\.abstract)?(?:\.pdf)?",
)
_NATURE = r"nature\.com/articles/([\w-]+)(?:\.pdf)?"
_ARXIV = (
    rf"(?:(?:export\.)?arxiv\.org/(?:abs|pdf|html)/|doi:10\.48550/arxiv\.)({ARXIV_ID})(?:v\d+)?(?:\.pdf)?"
)
_TRACKING = r"(?i)(?:utm_\w+|fbclid|gclid|dclid|msclkid|igshid|mc_cid|mc_eid|_hsenc|_hsmi)(?:=|$)"


def identity(url: str) -> str:
    """The same for all spellings of one item. The link must have passed `checked_url`."""
    parts = urlsplit(url)
    host = ascii_host(parts).rstrip(".").removeprefix("www.")
    if parts.port not in (None, 443 if parts.scheme == "https" else 80):
        host = f"[{host}]:{parts.port}"
    path = _without_dots(_escaped(parts.path))
    if paper := _paper(host + unquote(path).lower()):
        return paper
    pairs = [pair for pair in _escaped(parts.query).split("&") if pair and not re.match(_TRACKING, pair)]
    query = "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    # Most fragments are a place in the page, but in some applications they choose the page.
    route = parts.fragment if re.search("^!|[/=]", parts.fragment.partition(":~:")[0]) else ""
    return f"//{host}{path}?{query}#{route}"


def ascii_host(parts: SplitResult) -> str:
    """Raises ValueError for a name that DNS cannot hold."""
    return (parts.hostname or "").encode("idna").decode()


def _paper(place: str) -> str | None:
    doi = next((f"doi:{found['doi']}" for form in _DOI_PLACES if (found := re.fullmatch(form, place))), None)
    if found := re.fullmatch(_NATURE, place):
        doi = f"doi:10.1038/{found[1]}"
    if found := re.fullmatch(_ARXIV, doi or place):
        return "arxiv:" + re.sub(r"\.[a-z]{2}/", "/", found[1])  # math.GT/0309136 is math/0309136.
    return doi


def _escaped(text: str) -> str:
    """RFC 3986, section 6.2.2: escape what must be, unescape what need not be, and use capital digits."""

    def normal(escape: re.Match[str]) -> str:
        letter = unquote(escape[0])
        return letter if re.fullmatch(r"[A-Za-z0-9._~()'!*-]", letter) else escape[0].upper()

    return re.sub("%[0-9a-fA-F]{2}", normal, quote(text, safe="%/:?@!$&'()*+,;="))


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join(["", *kept]).rstrip("/")
