"""Reads a graph from any source."""

import re
import sys

import numpy as np

from tipoff import arrow
from tipoff.inputs.drawn import from_networkx
from tipoff.inputs.files import Unreadable, is_file, load, reading, state
from tipoff.inputs.gml import read_gml
from tipoff.inputs.markup import read_markup
from tipoff.inputs.model import Column, Columns, Graph, Source, simple_graph
from tipoff.inputs.names import is_plain
from tipoff.inputs.nodelink import from_node_link, is_node_link
from tipoff.inputs.numbered import read_matrix, read_pajek
from tipoff.inputs.records import from_flat_lines, from_json, parse_json
from tipoff.inputs.rows import complete, named, parse_table, select
from tipoff.inputs.separators import is_number
from tipoff.inputs.shapes import check_pairs, samples
from tipoff.inputs.table import Table, from_frame

_ARROW = re.compile(r"<?[-=]+>?|[→↔–]")
_EXPECTED = "a path, a data frame or a networkx graph, which `networkx.Graph(edges)` makes from edges"
_READERS = {"XML": read_markup, "GML": read_gml, "Pajek": read_pajek, "Matrix Market": read_matrix}


def read_graph(source: Source, columns: Columns | None = None) -> Graph:
    """An undirected graph without loops or repeats, with its users and edges sorted.

    `columns` chooses a table's `source` and `target`, or, as `node`, the attribute that names the users.
    """
    with reading(source, "graph"):
        graph = _read(source, columns or {})
        if not graph.users:
            raise Unreadable("it has no users")
        state(source, graph.notes)
        return graph


def _read(source: Source, columns: Columns) -> Graph:
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(source, networkx.Graph):
        return from_networkx(source, _naming(columns))
    if not is_file(source):
        return _from_table(from_frame(source, _EXPECTED), columns)
    content = load(source)
    if content.form in _READERS:
        return _READERS[content.form](content.take(), _naming(columns))
    if content.form != "JSON":
        return _from_table(parse_table(content, columns), columns)
    data = content.take()
    if lines := from_flat_lines(data):
        return _from_table(lines, columns)
    document = parse_json(data)
    if is_node_link(document):
        return from_node_link(document, _naming(columns))
    return _from_table(from_json(document), columns)


def _naming(columns: Columns) -> str | None:
    if columns.keys() - {"node"}:
        raise Unreadable("this is no table: `columns` takes only `node`, the attribute that names users")
    return str(columns["node"]) if columns else None


def _from_table(table: Table, columns: Columns) -> Graph:
    if "bipartite" in table.notes:
        raise Unreadable("its first line says that it links users to items, so it is a file of likes")
    if not columns and not any(map(is_plain, table.names or ())) and _is_matrix(table):
        raise Unreadable("this looks like an adjacency matrix; write one edge in each row")
    if (
        not (columns or table.names)
        and table.width > 2
        and any(_ARROW.fullmatch(str(cell)) for cell in table.cells(1)[:1])
    ):
        columns = {"target": 2}
    table, chosen = select(table, ("source", "target"), columns)
    positions = list(chosen.values())
    both = table.ids(*positions)
    rows = len(both.codes) // 2
    ends = [Column(both.labels, half) for half in both.codes.reshape(2, rows)]
    kept, notes = complete(table, positions, *ends)
    if not (columns or table.names):
        check_pairs(table, *ends)
    notes = table.notes | notes
    del table
    arrow.release()
    users = named(both)
    if not kept.any() and np.count_nonzero(users.codes >= 0) > len(users.labels):
        raise Unreadable(f"no row has both source and target ({notes['columns']})")
    return simple_graph(users.labels, users.codes[:rows][kept], users.codes[rows:][kept], notes)


def _is_matrix(table: Table) -> bool:
    """A square of numbers that names its rows as it does its columns, holds only 0 and 1, or is symmetric."""
    if table.width < 3 or len(table.cells(0)) > 2 * table.width:
        return False
    columns = samples(table, range(table.width), 2 * table.width)
    if len(columns) < table.width:
        return False
    rows = [row for row in zip(*columns, strict=True) if any(row)]
    framed = [tuple(table.names), *rows] if table.names else rows
    if framed and not is_number(framed[0][0]) and framed[0] == tuple(row[0] for row in framed):
        return all(is_number(cell or "0") for row in framed[1:] for cell in row[1:])
    if len(rows) != table.width:
        return False
    if table.width > 3 and rows == list(zip(*rows, strict=True)):
        return True
    return all(re.fullmatch(r"[01](\.0*(e\+00)?)?", cell) for row in rows for cell in row)
