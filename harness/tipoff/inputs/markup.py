"""Reads GraphML and GEXF of any version, as a stream."""

from typing import NoReturn
from xml.parsers import expat

from tipoff.inputs.drawn import Drawing
from tipoff.inputs.files import MAX_DEPTH, Unreadable, within
from tipoff.inputs.model import Graph, quote

_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}


def read_markup(data: bytes, naming: str | None) -> Graph:
    return _Reader(naming).read(data)


class _Reader:
    def __init__(self, naming: str | None) -> None:
        self.naming = naming
        self.drawing = Drawing("XML", naming)
        self.parser = expat.ParserCreate()
        self.open: list[tuple[str, dict[str, str]]] = []
        self.keys: set[str | None] = set()
        """The ids under which the file declares the attribute that names users."""
        self.text: list[str] = []
        self.graphs = 0

    def read(self, data: bytes) -> Graph:
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.EntityDeclHandler = lambda *_: self.refuse(
            "entities are refused: they can expand without end"
        )
        try:
            self.parser.Parse(data.lstrip(), True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise Unreadable(f"this is not well-formed XML ({error})") from None
        return self.drawing.graph()

    def refuse(self, cause: str) -> NoReturn:
        raise Unreadable(cause, f"line {self.parser.CurrentLineNumber}")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        parent = self.open[-1][0] if self.open else ""
        self.open.append((tag, attributes))
        try:
            if tag == "edge" and parent in ("graph", "edges"):
                self.drawing.edge(attributes["source"], attributes["target"])
            elif tag == "node" and parent in ("graph", "nodes"):
                self.drawing.node(attributes["id"], attributes)
            else:
                self.other(tag, attributes, parent)
        except KeyError as error:
            self.refuse(f"this {tag} has no {error}")

    def other(self, tag: str, attributes: dict[str, str], parent: str) -> None:
        within(len(self.open), MAX_DEPTH, "levels of nesting")
        if not parent:
            if tag not in _FORMATS:
                self.refuse(f"expected GraphML or GEXF, but the document is a {quote(tag)}")
            self.drawing.form = _FORMATS[tag]
        elif tag == "hyperedge":
            self.refuse("a hyperedge does not say who is whose friend")
        elif tag == "graph" and parent in _FORMATS:
            self.graphs += 1
            if self.graphs > 1:
                self.refuse("a second graph starts here; keep one in each file")
        elif self.naming:
            if (
                tag in ("key", "attribute")
                and attributes.get("attr.name", attributes.get("title")) == self.naming
            ):
                self.keys.add(attributes["id"])
            elif tag == "attvalue" and attributes.get("for") in self.keys and len(self.open) > 3:
                self.name(self.open[-3], attributes["value"])
            elif tag == "data" and parent == "node" and attributes.get("key") in self.keys:
                self.parser.CharacterDataHandler = self.text.append

    def name(self, element: tuple[str, dict[str, str]], name: str) -> None:
        tag, attributes = element
        if tag == "node" and attributes.get("id") in self.drawing.names:
            self.drawing.names[attributes["id"]] = name

    def end(self, _: str) -> None:
        tag, _attributes = self.open.pop()
        if tag == "data" and self.naming and self.parser.CharacterDataHandler:
            self.name(self.open[-1], "".join(self.text))
            self.text.clear()
            self.parser.CharacterDataHandler = None
