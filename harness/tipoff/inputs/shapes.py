"""Without a header, a table's first two columns are read. Refuses those that hold their ids otherwise."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tipoff.inputs.files import Unreadable
from tipoff.inputs.labels import cell_text
from tipoff.inputs.layout import CONVINCING_ROWS, SAMPLE_ROWS
from tipoff.inputs.model import Column, distinct, quote
from tipoff.inputs.names import is_numbering, is_plain, is_telling
from tipoff.inputs.separators import is_number
from tipoff.inputs.table import Table

_SAMPLE_COLUMNS = 8
_RATING_STEPS = 11
"""A column with more different values than this holds no ratings from 0 to 10."""
_HEAD = re.compile(r"[^\s:]+:(?: |$)")
_UNCLOSED = re.compile(r"[(\[][^)\]]*")
_ONE_PAIR = "write one pair in each row, or give the positions of the two with `columns`"
_LISTED = f"its rows hold more than two ids, as in an adjacency list; {_ONE_PAIR}"
_Sample = list[list[str]]
"""The first rows of the first columns, a list for each column."""


def check_pairs(table: Table, left: Column, right: Column, *, users: bool = True) -> None:
    """`users` says that the first column holds users, among whom `ann: bo` is no id."""
    rows = np.flatnonzero((left.codes[:SAMPLE_ROWS] >= 0) & (right.codes[:SAMPLE_ROWS] >= 0)).tolist()
    ones, others = ([column.labels[code] for code in column.codes[rows]] for column in (left, right))
    if users and len(rows) > 1 and all(map(_HEAD.match, ones)) and not any(map(_HEAD.match, others)):
        raise Unreadable(_LISTED)
    if rows and all(map(_UNCLOSED.fullmatch, ones)):
        raise Unreadable(
            f"{quote(ones[0])} lacks its closing bracket; put an id that holds the separator in quotes, and "
            "leave out brackets around a row",
            table.where(rows[0]),
        )
    further = samples(table, range(2, min(table.width, _SAMPLE_COLUMNS)))
    sample = [ones, others, *([texts[row] for row in rows] for texts in further)]
    _note_numbering(table, left, sample)
    if not (rows and further):
        return
    if left.labels is not right.labels and _is_grid(sample):
        raise Unreadable(f"this looks like a matrix, with a column for each item; {_ONE_PAIR}")
    doubts = (
        _sideways(table, sample),
        _row_numbers(left, right, sample),
        _adjacency(table, left, right, sample),
        _split_ids(table, sample),
    )
    if remedy := next(filter(None, doubts), None):
        table.assume(f"only the first two of its {table.width} columns are taken for ids; {remedy}")


def samples(table: Table, positions: Sequence[int], rows: int = SAMPLE_ROWS) -> _Sample:
    """The first rows of those columns that hold no objects, such as an edge's attributes."""
    found = []
    for position in positions:
        with suppress(Unreadable):
            found.append(list(map(cell_text, table.cells(position)[:rows].to_pylist())))
    return found


def _note_numbering(table: Table, left: Column, sample: _Sample) -> None:
    if len(sample[0]) <= CONVINCING_ROWS or "commas" not in str(table.notes["format"]):
        return
    first = [column[0] for column in sample]
    if is_numbering(first) and "0" not in sample[1] and np.count_nonzero(left.codes == left.code("0")) == 1:
        shown = ", ".join(map(quote, first[:4]))
        table.assume(f"{table.where(0)} ({shown}) is taken for a row; if it numbers the columns, delete it")


def _is_grid(sample: _Sample) -> bool:
    """Whether the second column holds ratings like those beside it, or the first row lists the items."""
    if not all(is_number(cell) for column in sample[1:] for cell in column if cell):
        return False
    corner, *heads = (column[0] for column in sample)
    named = is_plain(corner) or is_telling(corner) or (not corner and len(heads) > 2)
    if named and corner not in sample[0][1:] and all(heads) and len(set(heads)) == len(heads):
        return True
    if len(sample) < 4 or len(sample[0]) < 4:
        return False
    second, beside = sample[1], {cell for column in sample[2:] for cell in column}
    fractions = any(re.fullmatch(r"-?\d+\.\d*[1-9]\d*(?:e.*)?", cell) for cell in second)
    few = len(beside) <= _RATING_STEPS and len(set(second)) < len(second)
    alike = set(second) <= beside and all(set(second) & set(column) for column in sample[2:])
    row_each = len(set(sample[0])) == len(second) or set(sample[0]) <= beside
    return fractions or (few and alike and row_each)


# Each check below refuses what it is sure of. Where it is in doubt, it returns what the user could do.


def _sideways(table: Table, sample: _Sample) -> str | None:
    """Two rows, of sources and of targets, as in the `edge_index` of PyTorch Geometric."""
    rows = list(zip(*sample, strict=True))
    if table.width < 4 or len(rows) not in (2, 3) or any(len(set(map(_shape, row))) > 1 for row in rows[:2]):
        return None
    if table.width > _SAMPLE_COLUMNS:
        raise Unreadable(f"it has {len(rows)} rows and {table.width} columns; {_ONE_PAIR}")
    return "if each column holds a pair, swap its rows and columns" if len(rows) == 2 else None


def _adjacency(table: Table, left: Column, right: Column, sample: _Sample) -> str | None:
    ones, others, *further = sample
    shapes, alike = set(map(_shape, ones + others)), False
    for cells in further:
        rest = [cell for cell, *ends in zip(cells, ones, others, strict=True) if cell and cell not in ends]
        known, words = sum(right.code(cell) >= 0 for cell in rest), not any(map(is_number, rest))
        if words and 2 * known >= len(rest) > 0:
            raise Unreadable(_LISTED)
        # In likes, numbers are ratings or times.
        if words or (known and left.labels is right.labels):
            alike |= len(set(rest)) > 1 and set(map(_shape, rest)) <= shapes
    # An adjacency list has one row for each user, and no id twice in a row.
    rows = [list(filter(None, row)) for row in zip(*sample, strict=True)]
    if not alike or any(len(set(row)) < len(row) for row in rows) or _repeats(left):
        return None
    if all(right.code(cell) >= 0 for row in rows for cell in row[2:]):
        listed, mutual = _as_adjacency_list(table)
        ends = np.sort([left.codes, right.codes], axis=0)
        if mutual and listed == 2 * len(distinct(*ends[:, ends[0] >= 0])):
            return None  # Either reading gives the same graph.
        if mutual or (table.width > 3 and len(rows) >= CONVINCING_ROWS):
            raise Unreadable(_LISTED)
    return f"otherwise, {_ONE_PAIR}"


def _as_adjacency_list(table: Table) -> tuple[int, bool]:
    """How many neighbours the rows would list, and whether each of those lists its user back."""
    cells = table.encode(*range(table.width))
    codes = cells.codes.reshape(table.width, -1)
    filled = codes[1:] != cells.code("")
    users, neighbours = np.broadcast_to(codes[0], filled.shape)[filled], codes[1:][filled]
    return len(users), np.array_equal(distinct(users, neighbours), distinct(neighbours, users))


def _row_numbers(left: Column, right: Column, sample: _Sample) -> str | None:
    """The index that pandas and R write first. A ring's users count up too, but no friend repeats."""
    ones, others, third = sample[:3]
    counts = any(ones == [str(start + row) for row in range(len(ones))] for start in (0, 1))
    if not counts or len(ones) < 4 or _repeats(left) or not (_repeats(right) or ones == others):
        return None
    values = set(filter(None, third))
    if len(values) < 2 or any(is_number(cell) and _shape(cell) != "0" for cell in values):
        return None
    remedy = "if it only counts the rows, delete it, or else give the positions of the ids with `columns`"
    if len(ones) >= CONVINCING_ROWS and (len(values) > _RATING_STEPS or not any(map(is_number, values))):
        raise Unreadable(f"its first column runs {ones[0]}, {ones[1]}, {ones[2]}, ...; {remedy}")
    return f"as to the first, {remedy}"


def _split_ids(table: Table, sample: _Sample) -> str | None:
    """Between spaces, `Ann Lee dune` has three fields."""
    ones, others, third = sample[:3]
    words = all(cell[:1].isalpha() for cell in third if cell) and len(set(third)) > 1
    if "spaces" not in str(table.notes["format"]) or not words or all(map(is_number, others)):
        return None
    remedy = "put an id that holds a space in quotes, or separate the fields with tabs"
    pairs = set(zip(ones, others, strict=True))
    if len(ones) >= max(CONVINCING_ROWS, 2 * len(pairs)) and len(pairs) < 1.5 * len(set(ones)):
        raise Unreadable(f"{quote(f'{ones[0]} {others[0]}')} looks like one id; {remedy}")
    return remedy


def _repeats(column: Column) -> bool:
    return bool(np.bincount(column.codes[column.codes >= 0]).max() > 1)


def _shape(text: str) -> str:
    """What `ann` shares with `bo`, and `17` with `5`, but neither with a date or a time in seconds."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d{1,7}", "0", text))
