"""One HTML file that needs nothing else: it leads with the answer, and the evidence follows."""

import base64
import hashlib
import re
from collections.abc import Container
from itertools import groupby
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from tipoff.report.canvas import Figure, dark_css
from tipoff.report.markup import asset, number, tag
from tipoff.report.tables import Columns, html_table, write_csv

Tone = Literal["good", "bad", "warn", "plain"]
_WIDE = 700


class Page:
    """Parts appear in the order in which they are added, under the verdict and the headline figures."""

    def __init__(self, title: str, subtitle: str = "", *, verdict: str = "", tone: Tone = "plain") -> None:
        self.title = title
        self.figures: dict[str, Markup] = {}
        self.tables: dict[str, Columns] = {}
        badge = tag("span", verdict, class_=f"verdict {tone}") if verdict else None
        self._header = tag("header", tag("h1", title), badge, tag("p", subtitle))
        self._headlines: list[Markup] = []
        self._parts: list[tuple[bool, Markup]] = []  # each with whether it may share a row
        self.scripts = ["downloads.js"]  # in assets/

    def headline(self, label: str, value: object, note: str = "", *, tone: Tone = "plain") -> None:
        figure = tag("dd", number(value), class_=f"value {tone}")
        self._headlines.append(tag("div", tag("dt", label), figure, tag("dd", note)))

    def section(self, title: str) -> None:
        self.add(tag("h2", title))

    def text(self, words: str, *, tone: Tone = "plain") -> None:
        """A paragraph; with a tone, one that stands out."""
        self.add(tag("p", words, class_=None if tone == "plain" else f"callout {tone}"))

    def code(self, title: str, listing: str) -> None:
        """A listing, folded away under its title."""
        self.add(tag("details", tag("summary", title), tag("pre", listing)))

    def figure(self, name: str, figure: Figure, caption: str = "", *, controls: Markup | None = None) -> None:
        """Saved as figures/NAME.svg. Figures share a row, unless they are over 700 wide."""
        name = _file_name(name, self.figures)
        svg = self.figures[name] = figure.svg(caption)
        download = tag("button", "SVG", class_="download", data_name=name, title="Save this figure")
        element = tag("figure", controls, svg, tag("figcaption", tag("span", caption), download), id=name)
        self._parts.append((figure.width <= _WIDE, element))

    def table(self, name: str, columns: Columns, caption: str = "", *, most_rows: int = 100) -> None:
        """Saved whole as tables/NAME.csv; the page shows the first rows."""
        name = _file_name(name, self.tables)
        self.tables[name] = columns
        rows = max(map(len, columns.values()), default=0)
        if rows > most_rows:
            caption += f" The first {most_rows:,} of {rows:,} rows; tables/{name}.csv has them all."
        table = tag("div", html_table(columns, most_rows), class_="scroll")
        self.add(tag("figure", table, tag("figcaption", caption) if caption else None, class_="table"))

    def add(self, element: Markup) -> None:
        """An element made with `markup.tag`."""
        self._parts.append((False, element))

    def body(self) -> Markup:
        parts = [tag("dl", *self._headlines, class_="headlines")] if self._headlines else []
        for in_row, group in groupby(self._parts, key=lambda part: part[0]):
            elements = [element for _, element in group]
            parts += [tag("div", *elements, class_="row")] if in_row else elements
        return tag("main", self._header, *parts)

    def html(self) -> str:
        script = "\n".join(map(asset, self.scripts))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        # Should escaping ever fail, the browser still runs only our script and talks to no other site.
        policy = (
            f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'; connect-src 'self'"
        )
        head = Markup(asset("head.html")).format(policy=policy, title=tag("title", self.title))
        style = tag("style", Markup(asset("page.css") + dark_css()))
        body = tag("body", self.body(), tag("script", Markup(script)))
        return f"<!doctype html>\n{tag('html', tag('head', head, style), body, lang='en')}\n"

    def save(self, folder: Path | str) -> Path:
        """Write report.html, figures/ and tables/, and return the path of the page."""
        folder = Path(folder)
        for name, svg in self.figures.items():
            _made(folder / "figures" / f"{name}.svg").write_text(svg + "\n", encoding="utf-8")
        for name, columns in self.tables.items():
            write_csv(_made(folder / "tables" / f"{name}.csv"), columns)
        path = _made(folder / "report.html")
        path.write_text(self.html(), encoding="utf-8")
        return path

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:720px;border:0;resize:vertical"
        sandbox = "allow-scripts allow-downloads"
        return str(tag("iframe", srcdoc=self.html(), sandbox=sandbox, style=style, title=self.title))


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _file_name(name: str, taken: Container[str]) -> str:
    """Names can come from users' keys and ids, so they are cut down to what is safe as a file's name."""
    stem = name = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:80] or "untitled"
    copy = 1
    while name in taken:
        copy += 1
        name = f"{stem}-{copy}"
    return name
