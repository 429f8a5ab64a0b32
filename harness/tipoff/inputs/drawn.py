"""Graphs that declare their nodes, as GraphML, GEXF, GML, Pajek and networkx do."""

from array import array
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from tipoff import arrow
from tipoff.inputs.files import Unreadable
from tipoff.inputs.labels import encode
from tipoff.inputs.model import Codes, Graph, Notes, counted, quote, simple_graph


class Drawing:
    """Collects nodes and edges in any order.

    Users are named by the attribute `naming`; else by label, if the format is `labelled` and the labels tell
    them apart; else by id.
    """

    def __init__(self, form: str, naming: str | None, *, labelled: bool = False) -> None:
        self.form = form
        self._attribute = naming or ("label" if labelled else "id")
        self._optional = labelled and not naming
        self._places: dict[str, int] = {}
        self.names: dict[str, str] = {}
        """For each declared node, its value of the attribute."""
        self._ends = array("i")

    def node(self, node: str, attributes: Mapping[str, str]) -> None:
        if node in self.names:
            raise Unreadable(f"two nodes have the id {quote(node)}")
        self.names[node] = attributes.get(self._attribute, "")
        self._places.setdefault(node, len(self._places))

    def edge(self, source: str, target: str) -> None:
        places = self._places
        self._ends.append(places.setdefault(source, len(places)))
        self._ends.append(places.setdefault(target, len(places)))

    def graph(self) -> Graph:
        notes: Notes = {"format": self.form, "columns": f"node={self._attribute}"}
        ids = list(self._places)
        users = ids if self._attribute == "id" else [self.names.get(node, "") for node in ids]
        if fault := _unfit(users):
            if not self._optional or "" in ids:
                raise Unreadable(f"cannot name users by {quote(self._attribute)}: {fault}")
            notes |= {"columns": "node=id"} | ({"labels_unused": fault} if any(users) else {})
            users = ids
        notes |= counted(undeclared_users=len(users) - len(self.names))
        return from_nodes(users, np.frombuffer(self._ends, np.int32), notes)


def _unfit(users: list[str]) -> str | None:
    if "" in users:
        return "a node has none"
    if len(set(users)) < len(users):
        return f"two nodes are called {quote(Counter(users).most_common(1)[0][0])}"
    return None


def from_nodes(users: list[str], ends: Codes, notes: Notes) -> Graph:
    """`ends` holds each edge's source and then its target, as positions in `users`."""
    column = encode(pa.chunked_array([arrow.strings(users)]))
    return simple_graph(column.labels, column.codes[ends[::2]], column.codes[ends[1::2]], notes)


def from_networkx(graph: Any, naming: str | None) -> Graph:
    named = graph.nodes(data=naming, default="") if naming else ((node, node) for node in graph)
    users = [str(name) for _, name in named]
    if fault := _unfit(users):
        raise Unreadable(f"each node needs a name of its own as text, but {fault}")
    places = {node: place for place, node in enumerate(graph)}
    ends = np.fromiter((places[node] for edge in graph.edges() for node in edge), np.int32)
    return from_nodes(users, ends, {"format": "networkx", "columns": f"node={naming or 'id'}"})
