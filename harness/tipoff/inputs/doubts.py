"""Settles, from the ids in a table, what its form leaves open. A guess is noted as `assumed`."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tipoff.inputs.files import Unreadable
from tipoff.inputs.labels import cell_text
from tipoff.inputs.layout import CONVINCING_ROWS, SAMPLE_ROWS
from tipoff.inputs.model import Column, distinct, quote
from tipoff.inputs.names import is_plain
from tipoff.inputs.separators import is_number
from tipoff.inputs.table import Table

_RARE = 0.01
_SAMPLE_COLUMNS = 8
_HEAD = re.compile(r"[^\s:]+:(?: |$)")
_STYLES = (re.compile(r"[\d@/]").search, lambda text: text[:1].isupper())
_UNIT = re.compile(r"|[(\[<]\D*[)\]>]|[-–—:= ]+|text|str(?:ing)?|int(?:eger)?|number", re.IGNORECASE)
_ONE_PAIR = "write one pair in each row, or give the positions of the two with `columns`"
_LISTED = f"its rows hold more than two ids, as in an adjacency list; {_ONE_PAIR}"


def header_rows(table: Table, positions: Sequence[int], ids: Sequence[Column]) -> NDArray[np.bool_]:
    """The rows that are a header: repeats of a sure one, or a first row that turns out to be one."""
    heading = table.names or table.unsure
    if not heading or max(positions[:2]) >= len(heading):
        return np.zeros(len(ids[0].codes), bool)
    names = [heading[position] for position in positions[:2]]
    same: NDArray[np.bool_] = (ids[0].codes == _code(ids[0], names[0])) & (
        ids[1].codes == _code(ids[1], names[1])
    )
    if not table.unsure or not same.any():
        return same
    codes = [(column.codes, _code(column, name)) for column in ids for name in names]
    if any((~same[cells == code]).any() for cells, code in codes):
        return np.zeros_like(same)
    first = f"{table.where(0)} ({', '.join(map(quote, table.unsure[:4]))})"
    if table.names or _stands_out(names, ids, same):
        if not table.names and len(table.unsure) > 2:
            raise Unreadable(
                "this looks like a header; name the columns with `columns`, or, if it is a row, put a header "
                "above it",
                table.where(0),
            )
        table.assume(f"{first} is taken for a header; if it is a row, put a header above it")
        return same
    table.assume(f"{first} is taken for a row; if it is a header, delete it")
    return np.zeros_like(same)


def is_caption(table: Table, ids: Sequence[Column], lone: NDArray[np.bool_]) -> bool:
    """Whether the first row of a text file is a title, or, under a header, the columns' units.

    `lone` marks the rows with only one id.
    """
    if len(lone) < 2 or table.unsure or not str(table.notes["format"]).startswith("text"):
        return False
    first, second = ([column.labels[column.codes[row]] for column in ids] for row in (0, 1))
    cells = list(filter(None, first))
    if table.names:
        alike = [all(_UNIT.fullmatch(cell) or is_plain(cell) for cell in row) for row in (first, second)]
        what, fits = "units", alike[0] and not (alike[1] and any(second))
    else:
        what, fits = "a title", lone[0] and not lone[1:].any() and not is_number(cells[0])
    if not (cells and fits) or any((c.codes[1:] == _code(c, cell)).any() for c in ids for cell in cells):
        return False
    shown = ", ".join(map(quote, cells))
    table.assume(f"{table.where(0)} ({shown}) is taken for {what}; if it is a row, move it down")
    return True


def _stands_out(names: Sequence[str], ids: Sequence[Column], first: NDArray[np.bool_]) -> bool:
    """Whether the first row, whose words are in no other, is written unlike the rest or is a rare case."""
    rows = np.flatnonzero(~first)[:SAMPLE_ROWS]
    below = [[text for code in column.codes[rows] if (text := column.labels[code])] for column in ids]
    if min(map(len, below)) >= CONVINCING_ROWS and any(
        all(
            bool(style(text)) != bool(style(name))
            for name, texts in zip(names, below, strict=True)
            for text in texts
        )
        for style in _STYLES
    ):
        return True
    uses = [np.bincount(column.codes, minlength=len(column.labels)) for column in ids]
    if ids[0].labels is ids[1].labels:
        uses = [uses[0] + uses[1]] * 2
    alone = (uses[0][ids[0].codes] <= first.sum()) & (uses[1][ids[1].codes] <= first.sum())
    return bool(alone.mean() <= _RARE)


def check_pairs(table: Table, left: Column, right: Column, *, users: bool = True) -> None:
    """Without a header, the first two columns are read. Refuse a table whose rows hold further ids.

    `users` says that the first column holds users, among whom `ann: bo` is no id.
    """
    rows = np.flatnonzero((left.codes[:SAMPLE_ROWS] >= 0) & (right.codes[:SAMPLE_ROWS] >= 0)).tolist()
    ones, others = ([column.labels[code] for code in column.codes[rows]] for column in (left, right))
    if users and len(rows) > 1 and all(map(_HEAD.match, ones)) and not any(map(_HEAD.match, others)):
        raise Unreadable(_LISTED)
    further = [
        [texts[row] for row in rows] for texts in samples(table, range(2, min(table.width, _SAMPLE_COLUMNS)))
    ]
    shapes, alike = set(map(_shape, ones + others)), False
    for cells in further:
        rest = [cell for cell, *ends in zip(cells, ones, others, strict=True) if cell and cell not in ends]
        known, words = sum(_code(right, cell) >= 0 for cell in rest), not any(map(is_number, rest))
        if words and 2 * known >= len(rest) > 0:
            raise Unreadable(_LISTED)
        # In likes, numbers are ratings or times.
        if words or (known and left.labels is right.labels):
            alike |= len(set(rest)) > 1 and set(map(_shape, rest)) <= shapes
    # An adjacency list has one row for each user, and no id twice in a row.
    sample = [list(filter(None, row)) for row in zip(ones, others, *further, strict=True)]
    if not alike or any(len(set(row)) < len(row) for row in sample):
        return
    if np.bincount(left.codes[left.codes >= 0]).max() > 1:
        return
    if all(_code(right, cell) >= 0 for row in sample for cell in row[2:]):
        listed, mutual = _as_adjacency_list(table)
        ends = np.sort([left.codes, right.codes], axis=0)
        if mutual and listed == 2 * len(distinct(*ends[:, ends[0] >= 0])):
            return  # Either reading gives the same graph.
        if mutual or (table.width > 3 and len(sample) >= CONVINCING_ROWS):
            raise Unreadable(_LISTED)
    table.assume(f"only the first two of its {table.width} columns are taken for ids; otherwise, {_ONE_PAIR}")


def samples(table: Table, positions: Sequence[int], rows: int = SAMPLE_ROWS) -> list[list[str]]:
    """The first rows of those columns that hold no objects, such as an edge's attributes."""
    found = []
    for position in positions:
        with suppress(Unreadable):
            found.append(list(map(cell_text, table.cells(position)[:rows].to_pylist())))
    return found


def _as_adjacency_list(table: Table) -> tuple[int, bool]:
    """How many neighbours the rows would list, and whether each of those lists its user back."""
    cells = table.encode(*range(table.width))
    codes = cells.codes.reshape(table.width, -1)
    filled = codes[1:] != _code(cells, "")
    users, neighbours = np.broadcast_to(codes[0], filled.shape)[filled], codes[1:][filled]
    return len(users), np.array_equal(distinct(users, neighbours), distinct(neighbours, users))


def lists_in_text(table: Table, position: int, other: int) -> pa.ChunkedArray:
    """The column, as lists if its cells are like `a|b`, `a; b`, `a, b` or `['a', 'b']`."""
    cells = table.cells(position)
    texts, beside = (
        {cell for cell in table.cells(at)[:SAMPLE_ROWS].to_pylist() if cell and isinstance(cell, str)}
        for at in (position, other)
    )
    if texts and all(re.fullmatch(r"\[(?:['\"\d].*)?\]", text) for text in texts):
        cells = pc.replace_substring_regex(cells.cast(pa.large_string()), r"^\[['\"]?|['\"]?\]$", "")
        between = r"['\"], ?['\"]" if any(text[1] in "'\"" for text in texts) else ", ?"
        return pc.split_pattern_regex(cells, between)
    mark = next((mark for mark in "|;," if mark in "".join(texts) and mark not in "".join(beside)), "")
    if not mark:
        return cells
    # `Matrix, The` is no list: no more than half of such parts stand anywhere else.
    parts = {text: [part.strip() for part in text.split(mark)] for text in texts}
    uses = Counter(chain(beside, *parts.values()))
    shared = [uses[part] > 1 for listed in parts.values() if len(listed) > 1 for part in listed]
    name = quote(table.title(position))
    if mark == "," and 2 * sum(shared) <= len(shared):
        table.assume(f"each cell of {name} is taken for one id; if it lists several, separate them with |")
        return cells
    table.assume(
        f"{mark!r} is taken to separate ids in {name}; if it does not, name that column in the singular"
    )
    return pc.split_pattern_regex(cells.cast(pa.large_string()), rf"\s*[{mark}]\s*")


def _shape(text: str) -> str:
    """What `ann` shares with `bo`, and `17` with `5`, but neither with a date or a time in seconds."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d{1,7}", "0", text))


def _code(column: Column, text: str) -> int:
    """The label's position, or -2, which no row has."""
    at = bisect_left(column.labels, text)
    return at if column.labels[at : at + 1] == [text] else -2
