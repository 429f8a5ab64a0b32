"""The JSON in which networkx, D3 and Cytoscape list a graph's nodes apart from its edges."""

from typing import Any

from tipoff.inputs.drawn import Drawing
from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Graph
from tipoff.inputs.records import scalar


def is_node_link(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    elements = document.get("elements")
    if isinstance(elements, dict) and isinstance(elements.get("nodes"), list):
        return True
    return "nodes" in document and bool(document.keys() & {"links", "edges", "adjacency"})


def from_node_link(document: dict[str, Any], naming: str | None) -> Graph:
    """In D3's form, nodes without ids are known by their name or position."""
    drawing = Drawing("node-link JSON", naming)
    try:
        nodes, edges = _parts(document)
        by_name = any(isinstance(edge, dict) and not str(edge["source"]).isdecimal() for edge in edges)
        for place, node in enumerate(nodes):
            values = node if isinstance(node, dict) else {"id": node}
            name = {naming: scalar(values.get(naming), place)} if naming else {}
            drawing.node(
                scalar(values.get("id", values.get("key", values.get("name") if by_name else place)), place),
                name,
            )
        for place, edge in enumerate(edges):
            source, target = edge[:2] if isinstance(edge, list) else (edge["source"], edge["target"])
            drawing.edge(scalar(source, place), scalar(target, place))
    except (KeyError, TypeError, ValueError):
        raise Unreadable("expected a list of nodes, and a list of edges with a source and a target") from None
    return drawing.graph()


def _parts(document: dict[str, Any]) -> tuple[Any, Any]:
    """The nodes and the edges."""
    if "nodes" not in document:
        elements = document["elements"]
        nodes, edges = ([part["data"] for part in elements.get(key, ())] for key in ("nodes", "edges"))
        if "multigraph" in document:  # networkx wrote it, and its edges refer to a node's value.
            nodes = [node | {"id": node["value"]} for node in nodes]
        return nodes, edges
    nodes = document["nodes"]
    if document.keys() & {"links", "edges"}:
        return nodes, document["links" if "links" in document else "edges"]
    listed = zip(nodes, document["adjacency"], strict=True)
    return nodes, [[node["id"], other["id"]] for node, others in listed for other in others]
