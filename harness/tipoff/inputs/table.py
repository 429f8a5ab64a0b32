"""The one form that every table takes, whether it came from text, Parquet, JSON or a data frame."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tipoff import arrow
from tipoff.inputs.files import MAX_BYTES, MAX_ROWS, Unreadable, within
from tipoff.inputs.labels import cell_text, encode
from tipoff.inputs.model import Column, Notes, quote
from tipoff.inputs.names import is_numbering

_DAMAGE = (pa.ArrowException, OSError, UnicodeDecodeError)


def _row(index: int) -> str:
    return f"row {index + 1}"


@dataclass(frozen=True)
class Table:
    names: Sequence[str] | None
    width: int
    cells: Callable[[int], pa.ChunkedArray]
    """The column at a position. Columns that nobody asks for are never converted."""
    notes: Notes
    where: Callable[[int], str] = _row
    """How a message refers to the row at an index."""
    unsure: Sequence[str] = ()
    """The first row, if it may be a header. It is presumed to be one if there are `names`."""

    def assume(self, reading: str) -> None:
        """Note a reading that the content does not prove."""
        earlier = f"{self.notes['assumed']}. Also, " if "assumed" in self.notes else ""
        self.notes["assumed"] = earlier + reading

    def title(self, position: int) -> str:
        return self.names[position] if self.names else f"column {position}"

    def ids(self, *positions: int) -> Column:
        for position in positions:
            cells = self.cells(position)
            if pa.types.is_floating(cells.type):
                exact = 2 ** {16: 11, 32: 24, 64: 53}[cells.type.bit_width]
                if (pc.max(pc.abs(cells.cast(pa.float64()))).as_py() or 0) >= exact:
                    title = quote(self.title(position))
                    raise Unreadable(
                        f"{title} holds floats so large that they have lost digits; load it as text"
                    )
        return self.encode(*positions)

    def encode(self, *positions: int) -> Column:
        """The columns one after another, with one set of labels."""
        try:
            return encode(*map(self.cells, positions))
        except _DAMAGE as error:
            titles = " and ".join(repr(self.title(position)) for position in positions)
            raise Unreadable(f"cannot read {titles} as one id or number in each row ({error})") from None


def from_frame(frame: Any, expected: str = "a path or a data frame") -> Table:
    notes: Notes = {"format": "data frame"}
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.Series):
        frame = frame.to_frame()
    if pandas and isinstance(frame, pandas.DataFrame):
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
        return Table(_names(list(frame)), frame.shape[1], lambda at: _series(frame.iloc[:, at]), notes)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise Unreadable(f"expected {expected}")
    table = pa.table(frame)
    return Table(_names(table.column_names), table.num_columns, lambda at: _without_views(table[at]), notes)


def _without_views(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars hands its text over as views, which few of Arrow's functions take."""
    if pa.types.is_dictionary(cells.type) and pa.types.is_string_view(cells.type.value_type):
        return cells.cast(pa.dictionary(cells.type.index_type, pa.large_string()))
    return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells


def _names(columns: list[Any]) -> list[str] | None:
    names = [str(name) for name in columns]
    return None if is_numbering(names) else names


def _series(series: Any) -> pa.ChunkedArray:
    try:
        cells = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Mixed types, such as 7 and "ann".
        values = series.astype(object).where(series.notna(), None)
        cells = arrow.strings([cell_text(value) for value in values])
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def from_parquet(data: bytes) -> Table:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(pa.BufferReader(data))
        names = about.schema.to_arrow_schema().names
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=range(about.num_columns))
    except _DAMAGE as error:
        raise Unreadable(f"this is not a whole Parquet file ({error})") from None
    within(about.num_rows, MAX_ROWS, "rows")
    within(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), MAX_BYTES, "bytes")

    def cells(position: int) -> pa.ChunkedArray:
        try:
            return file.read([names[position]]).column(0)
        except _DAMAGE as error:
            raise Unreadable(f"the Parquet file is damaged ({quote(error)})") from None

    return Table(_names(names), len(names), cells, {"format": "Parquet"})
