"""Reads Pajek and Matrix Market, whose users are numbered from 1 to a count that the file declares."""

import io
import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from tipoff.inputs.drawn import Drawing, from_nodes
from tipoff.inputs.files import MAX_DECLARED_USERS, MAX_ROWS, Unreadable, decode, within
from tipoff.inputs.model import Graph, counted, quote

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_SECTIONS = {"vertices", "edges", "arcs", "edgeslist", "arcslist", "matrix"}
_ASIDES = {"network", "partition", "vector", "permutation", "cluster", "hierarchy"}


def read_pajek(data: bytes, naming: str | None) -> Graph:
    """networkx misreads `*Edgeslist` without a word, so it is not used."""
    drawing = Drawing("Pajek", naming, labelled=True)
    labels: dict[str, str] = {}
    numbers: dict[str, str] = {}
    count, section, row = -1, "network", 0

    @cache
    def vertex(word: str) -> str:
        if word.isdecimal() and len(word) < 10 and 1 <= int(word) <= count:
            return str(int(word))
        if not numbers:
            numbers.update((label, node) for node, label in labels.items())
        if word not in numbers:
            raise Unreadable(f"{quote(word)} is not one of the {count} vertices", where)
        return numbers[word]

    for where, words in _pajek_lines(data):
        if words[0].startswith("*"):
            heading = words[0][1:].lower()
            if heading not in _SECTIONS | _ASIDES:
                raise Unreadable(f"{quote(words[0])} is no section of a Pajek file", where)
            if heading == "vertices" and section in _ASIDES - {"network"}:
                continue
            section = heading
            if section == "vertices":
                if count >= 0:
                    raise Unreadable("a second graph starts here; keep one in each file", where)
                if not re.fullmatch(r"\d{1,18}", "".join(words[1:2])):
                    raise Unreadable("*Vertices needs their number", where)
                count = int(words[1])
                within(count, MAX_DECLARED_USERS, "declared users")
        elif section == "vertices":
            labels[vertex(words[0])] = "".join(words[1:2])
        elif section == "matrix":
            row += 1
            if len(words) != count:
                raise Unreadable(f"this row of the matrix has {len(words)} values, not {count}", where)
            for column, word in enumerate(words, 1):
                if word.strip("0.-"):
                    drawing.edge(str((row - 1) % count + 1), str(column))
        elif section in _SECTIONS:
            if len(words) < 2 and not section.endswith("list"):
                raise Unreadable("this edge has only one end", where)
            for word in words[1:] if section.endswith("list") else words[1:2]:
                drawing.edge(vertex(words[0]), vertex(word))
    if row % max(count, 1):
        raise Unreadable(f"the matrix has {row % count} of its {count} rows")
    for node in map(str, range(1, count + 1)):
        drawing.node(node, {"label": labels.get(node) or node})
    return drawing.graph()


def _pajek_lines(data: bytes) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(io.StringIO(decode(data), newline=None), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)] if '"' in line else line.split()
        if words and not words[0].startswith("%"):
            # In a network with several relations, an edge may start with its relation, as "2:".
            yield f"line {number}", words[1:] if words[0].endswith(":") and len(words) > 2 else words


def read_matrix(data: bytes, naming: str | None) -> Graph:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    if naming not in (None, "id"):
        raise Unreadable("the users of a Matrix Market file have only numbers")
    # Network Repository's files open with one % too few.
    data = re.sub(rb"(?i)\A\s*%+ ?MatrixMarket", b"%%MatrixMarket", data, count=1)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip() + b"\n"
    if b"\0" in data:
        raise Unreadable("this is not UTF-8 text; save the file as UTF-8")
    try:
        height, width, entries, *_ = mminfo(io.BytesIO(data))
        if height != width:
            raise Unreadable(f"a graph needs a square matrix, not {height} by {width}")
        within(height, MAX_DECLARED_USERS, "declared users")
        within(entries, MAX_ROWS, "rows")
        if entries > 2 * len(data):
            raise Unreadable(f"it declares {entries:,} entries but is cut short")
        matrix = coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise Unreadable(f"this is not valid Matrix Market ({error})") from None
    present = matrix.data != 0
    if matrix.nnz > entries:  # scipy has added the other half of a symmetric matrix.
        present &= matrix.row >= matrix.col
    ends = np.column_stack([matrix.row[present], matrix.col[present]]).ravel()
    notes = {"format": "Matrix Market", "columns": "node=id"} | counted(
        zero_entries=np.sum(matrix.data[:entries] == 0)
    )
    return from_nodes([str(node) for node in range(1, height + 1)], ends, notes)
