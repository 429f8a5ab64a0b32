"""Reads GML. networkx refuses repeated edges and text beyond ASCII, which published files have."""

import html
import re

from tipoff.inputs.drawn import Drawing
from tipoff.inputs.files import MAX_DEPTH, Unreadable, decode, within
from tipoff.inputs.model import Graph, quote

_ENTRY = re.compile(r'(?:\s|#.*+|(?!))*+(?:(\w++)\s*+(?:(\[)|"([^"]*+)"|([^\s\[\]"]++))|(\])|(\S++)|\Z)')
_ENTITY = re.compile(r"&#?\w{1,30};")


def read_gml(data: bytes, naming: str | None) -> Graph:
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    drawing, graphs = Drawing("GML", naming, labelled=True), 0
    lists: list[tuple[str, dict[str, str]]] = [("", {})]

    def refuse(cause: str) -> Unreadable:
        return Unreadable(cause, f"line {text.count(chr(10), 0, entry.end()) + 1}")

    for entry in _ENTRY.finditer(text):
        key, opens, string, number, closes, stray = entry.groups()
        if opens:
            lists.append((key, {}))
            within(len(lists), MAX_DEPTH, "levels of nesting")
            graphs += key == "graph" and len(lists) == 2
            if graphs > 1:
                raise refuse("a second graph starts here; keep one in each file")
        elif key:
            lists[-1][1][key] = number or _ENTITY.sub(lambda entity: html.unescape(entity[0]), string)
        elif stray or (closes and len(lists) == 1):
            raise refuse(f"{quote(stray or closes)} is not valid GML")
        elif closes:
            kind, values = lists.pop()
            try:
                if len(lists) == 2 and kind == "node":
                    drawing.node(values["id"], values)
                elif len(lists) == 2 and kind == "edge":
                    drawing.edge(values["source"], values["target"])
            except KeyError as error:
                raise refuse(f"this {kind} has no {error}") from None
    if len(lists) > 1:
        raise Unreadable(f"it ends inside {quote(lists[-1][0])}; the file may be cut short")
    return drawing.graph()
