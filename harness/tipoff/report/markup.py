"""Elements for HTML and SVG. All text reaches a page through `tag`, which escapes it."""

import math
import re
from importlib.resources import files
from numbers import Integral, Real

from markupsafe import Markup, escape

# XML cannot hold these even escaped, and UTF-8 cannot hold a lone surrogate.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def tag(element: str, /, *children: object, **attributes: object) -> Markup:
    """An element. `stroke_width` gives `stroke-width`, `class_` gives `class`, and `None` gives nothing."""
    opening = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(_escaped(child) for child in children if child is not None)
    return Markup(f"<{element}{opening}>{inside}</{element}>")


def _attribute(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else _escaped(value)


def _escaped(value: object) -> str:
    return value if isinstance(value, Markup) else escape(UNWRITABLE.sub("\ufffd", str(value)))


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def number(value: object) -> str:
    """A value as people read it: grouped thousands, about four significant digits, a dash for none."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}".replace("-", "−")
    if isinstance(value, Real):
        real = float(value)
        if math.isnan(real):
            return "–"
        if math.isinf(real):
            return "∞" if real > 0 else "−∞"
        return (f"{real:,.0f}" if 999.95 <= abs(real) < 1e15 else f"{real + 0.0:.4g}").replace("-", "−")
    return "–" if value is None else str(value)


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float | None) -> str:
    """Never 0% or 100% unless it is exactly so."""
    if share is None or share in (0, 1):
        return "–" if share is None else f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
