"""The one path from any source to the columns that a reader asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tipoff import arrow
from tipoff.inputs.delimited import from_text
from tipoff.inputs.doubts import header_rows, is_caption, lists_in_text
from tipoff.inputs.files import Content, Unreadable, is_file, load
from tipoff.inputs.model import Column, Columns, Notes, Source, counted, quote
from tipoff.inputs.names import choose, is_plural, is_total
from tipoff.inputs.records import from_flat_lines, from_json, parse_json
from tipoff.inputs.table import Table, from_frame, from_parquet


def open_table(source: Source, columns: Columns, *, single: bool = False) -> Table:
    return parse_table(load(source), columns, single=single) if is_file(source) else from_frame(source)


def parse_table(content: Content, columns: Columns, *, single: bool = False) -> Table:
    if content.form == "text":
        return from_text(content, columns, single=single)
    if content.form == "Parquet":
        return from_parquet(content.take())
    if content.form == "JSON":
        data = content.take()
        return from_flat_lines(data) or from_json(parse_json(data), single=single)
    raise Unreadable(f"expected a table (delimited text, Parquet or JSON), but this is {content.form}")


def select(table: Table, roles: Sequence[str], columns: Columns) -> tuple[Table, dict[str, int]]:
    """The table with one value in each cell of the roles' columns, and the positions of those."""
    for role in columns:
        if role not in roles:
            raise Unreadable(f"`columns` has the unknown key {quote(role)}; choose from {', '.join(roles)}")
    chosen = choose(table.names, table.width, roles, columns)
    used = ", ".join(f"{role}={table.title(position)}" for role, position in chosen.items())
    table = replace(table, cells=cache(table.cells), notes=table.notes | {"columns": used})
    positions = list(chosen.values())[:2]
    for position in positions:
        cells = table.cells(position)
        if len(positions) == 2 and is_plural(table.title(position)):
            cells = lists_in_text(table, position, sum(positions) - position)
        if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
            return _unnested(table, position, cells.combine_chunks()), chosen
    return table, chosen


def _unnested(table: Table, position: int, lists: pa.Array) -> Table:
    """One row for each value in a column of lists, and one with a missing value for an empty list."""
    parents = arrow.numbers(pc.list_parent_indices(lists)).astype(np.int64)
    rows = np.concatenate([parents, np.flatnonzero(np.bincount(parents, minlength=len(lists)) == 0)])
    values = pc.list_flatten(lists)
    flat = pa.chunked_array([values, pa.nulls(len(rows) - len(parents), values.type)])
    return replace(
        table,
        cells=lambda at: flat if at == position else table.cells(at).take(arrow.integers(rows)),
        where=lambda row: table.where(int(rows[row])),
    )


def complete(table: Table, positions: Sequence[int], *ids: Column) -> tuple[NDArray[np.bool_], Notes]:
    """Which rows hold both of their ids, and what the others were.

    Headers, a caption and a closing total get the code -1, in place, so that they name nobody.
    """
    blank = [column.codes == 0 if column.labels[:1] == [""] else np.False_ for column in ids]
    kept = np.ones(len(ids[0].codes), bool) & ~(blank[0] | blank[1])
    headers = header_rows(table, positions, ids)
    lone = ~kept & ~(blank[0] & blank[1])
    repeated = np.count_nonzero(headers[bool(table.unsure) :])
    if is_caption(table, ids, lone):
        headers[0], lone[0] = True, False
    totals = np.zeros_like(lone)
    if lone.any():
        last = np.flatnonzero(kept | lone)[-1]
        totals[last] = lone[last] and is_total(ids[0].labels[ids[0].codes[last]])
    for column in ids:
        column.codes[headers | totals] = -1
    notes = counted(
        incomplete_rows=np.count_nonzero(lone & ~totals),
        repeated_headers=repeated,
        total_rows=np.count_nonzero(totals),
    )
    return kept & ~headers, notes


def named(column: Column) -> Column:
    """The column without the empty label and the unused ones. Rows that had no id get the code -1."""
    used = np.zeros(len(column.labels) + 1, bool)
    used[column.codes] = True
    used[0] &= column.labels[:1] != [""]
    used[-1] = False
    if used[:-1].all():
        return column
    codes = np.where(used, used.cumsum() - 1, -1).astype(np.int32)
    return Column(
        [label for label, use in zip(column.labels, used.tolist(), strict=False) if use], codes[column.codes]
    )
