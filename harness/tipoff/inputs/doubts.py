"""Settles, from the ids in a table, what its form leaves open. A guess is noted as `assumed`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tipoff.inputs.files import Unreadable
from tipoff.inputs.layout import CONVINCING_ROWS, SAMPLE_ROWS
from tipoff.inputs.model import Column, quote
from tipoff.inputs.names import is_plain
from tipoff.inputs.separators import is_number
from tipoff.inputs.table import Table

_RARE = 0.01
_STYLES = (re.compile(r"[\d@/]").search, lambda text: text[:1].isupper())
_UNIT = re.compile(r"|[(\[<]\D*[)\]>]|[-–—:= ]+|text|str(?:ing)?|int(?:eger)?|number", re.IGNORECASE)


def header_rows(table: Table, positions: Sequence[int], ids: Sequence[Column]) -> NDArray[np.bool_]:
    """The rows that are a header: repeats of a sure one, or a first row that turns out to be one."""
    heading = table.names or table.unsure
    if not heading or max(positions[:2]) >= len(heading):
        return np.zeros(len(ids[0].codes), bool)
    names = [heading[position] for position in positions[:2]]
    same: NDArray[np.bool_] = (ids[0].codes == ids[0].code(names[0])) & (
        ids[1].codes == ids[1].code(names[1])
    )
    if table.names and all(map(is_number, names)) and same.any():
        # Under the `,0,1` of pandas, the row `7,0,1` is an edge.
        first_cells = table.encode(0)
        same &= (first_cells.codes == first_cells.code(heading[0])) & (not is_number(heading[0]))
    if not table.unsure or not same.any():
        return same
    codes = [(column.codes, column.code(name)) for column in ids for name in names]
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
    if not (cells and fits) or any((c.codes[1:] == c.code(cell)).any() for c in ids for cell in cells):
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
