"""Graphs that declare their nodes, as GraphML, GEXF, GML, Pajek and networkx do."""

from array import array
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from tipoff.inputs import arrow
from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Graph, Notes, counted, quote, simple_graph


class Drawing:
    """Collects nodes and edges in any order."""

    def __init__(self, form: str) -> None:
        self.form = form
        self._places: dict[str, int] = {}
        self._attributes: dict[str, Mapping[str, str]] = {}
        self._ends = array("i")

    def node(self, node: str, attributes: Mapping[str, str]) -> None:
        if node in self._attributes:
            raise Unreadable(f"two nodes have the id {quote(node)}")
        self._attributes[node] = attributes
        self._places.setdefault(node, len(self._places))

    def edge(self, source: str, target: str) -> None:
        places = self._places
        self._ends.append(places.setdefault(source, len(places)))
        self._ends.append(places.setdefault(target, len(places)))

    def graph(self, naming: str | None, *, labelled: bool = False) -> Graph:
        """Users are named by the attribute `naming`; else by label if the format is `labelled`; else by id."""
        notes: Notes = {"format": self.form}
        users = self._named(naming or ("label" if labelled else "id"))
        if fault := _unfit(users):
            if naming or not labelled:
                raise Unreadable(f"cannot name users by {quote(naming or 'id')}: {fault}")
            users, naming = list(self._places), "id"
            notes |= {"labels_unused": fault} if any(self._named("label")) else {}
        notes["columns"] = f"node={naming or ('label' if labelled else 'id')}"
        notes |= counted(undeclared_users=len(users) - len(self._attributes))
        return from_nodes(users, np.frombuffer(self._ends, np.int32), notes)

    def _named(self, attribute: str) -> list[str]:
        if attribute == "id":
            return list(self._places)
        return [self._attributes.get(node, {}).get(attribute, "") for node in self._places]


def _unfit(users: list[str]) -> str | None:
    if "" in users:
        return "a node has none"
    if len(set(users)) < len(users):
        return f"two nodes are called {quote(Counter(users).most_common(1)[0][0])}"
    return None


def from_nodes(users: list[str], ends: Any, notes: Notes) -> Graph:
    """`ends` holds each edge's source and then its target, as positions in `users`."""
    column = arrow.encode(pa.chunked_array([arrow.strings(users)]))
    return simple_graph(column.labels, column.codes[ends[::2]], column.codes[ends[1::2]], notes)


def from_networkx(graph: Any, naming: str | None) -> Graph:
    named = graph.nodes(data=naming, default="") if naming else ((node, node) for node in graph)
    users = [str(name) for _, name in named]
    if fault := _unfit(users):
        raise Unreadable(f"each node needs a name of its own as text, but {fault}")
    places = {node: place for place, node in enumerate(graph)}
    ends = np.fromiter((places[node] for edge in graph.edges() for node in edge), np.int32)
    return from_nodes(users, ends, {"format": "networkx", "columns": f"node={naming or 'id'}"})
