"""Moves values in and out of Arrow by their buffers.

`pa.array`, `pa.scalar` and `to_numpy` all import pandas, which takes longer than a small run does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Column


def strings(values: Sequence[str]) -> pa.Array:
    try:
        encoded = [value.encode() for value in values]
    except UnicodeEncodeError as error:
        raise Unreadable(f"{error.object[:60]!r} is not valid Unicode") from None
    return _strings(b"".join(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded)))


def _strings(data: bytes, lengths: NDArray[np.int64]) -> pa.Array:
    offsets = np.concatenate([[0], lengths.cumsum()])
    return pa.Array.from_buffers(pa.large_string(), len(lengths), [None, *map(pa.py_buffer, (offsets, data))])


def substitute(pattern: str, replacement: str, text: bytes) -> bytes:
    """Like `re.sub`, but in linear time and without an object for each match."""
    result = pc.replace_substring_regex(_strings(text, np.array([len(text)])), pattern, replacement)
    return bytes(result[0].as_buffer())


def numbers(array: pa.Array) -> NDArray[Any]:
    return np.from_dlpack(array) if len(array) else np.empty(0, np.int32)


def encode(cells: pa.ChunkedArray) -> Column:
    """The column with its labels sorted, so that row order leaves no trace. A missing value becomes ""."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if not encoded.num_chunks:
        return Column([], np.empty(0, np.int32))
    labels = pc.dictionary_encode(_text(encoded.chunks[-1].dictionary))
    order = pc.sort_indices(labels.dictionary)
    rank = np.empty(len(order), np.int32)
    rank[numbers(order)] = np.arange(len(order), dtype=np.int32)
    rank = rank[numbers(labels.indices)]
    codes = np.concatenate([rank[numbers(chunk.indices)] for chunk in encoded.chunks])
    return Column(labels.dictionary.take(order).to_pylist(), codes)


def _text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # One missing value turns a data frame's whole numbers into floats, but 7.0 is still user 7.
        return strings([cell_text(value) for value in values.to_pylist()])
    return values.cast(pa.large_string()).fill_null(strings([""])[0])


def cell_text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return str(value)


def lists(rows: Sequence[Sequence[str]]) -> pa.Array:
    offsets = integers(np.cumsum([0, *map(len, rows)]))
    return pa.LargeListArray.from_arrays(offsets, strings([value for row in rows for value in row]))


def integers(values: NDArray[np.int64]) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])
