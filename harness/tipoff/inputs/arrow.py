"""Moves values in and out of Arrow by their buffers.

`pa.array`, `pa.scalar` and `to_numpy` all import pandas, which takes longer than a small run does.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Column

_Encoded: TypeAlias = tuple[pa.Array, list[NDArray[np.int32]]]
"""The distinct values, and each row's position among them, in blocks."""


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


def encode(*columns: pa.ChunkedArray) -> Column:
    """The columns end to end. The labels are sorted, so that row order leaves no trace; "" means missing."""
    with ThreadPoolExecutor() as pool:
        parts = [part for found in pool.map(_distinct, columns) for part in found]
    if not parts:
        return Column([], np.empty(0, np.int32))
    labels, places = _by_hash(pa.chunked_array([_text(values) for values, _ in parts]))
    order = pc.sort_indices(labels)
    rank = np.empty(len(order), np.int32)
    rank[numbers(order)] = np.arange(len(order), dtype=np.int32)
    rank = rank[np.concatenate(places)]
    codes, row = np.empty(sum(map(len, columns)), np.int32), 0
    for values, blocks in parts:
        for block in blocks:
            codes[row : row + len(block)] = rank[block]
            row += len(block)
        rank = rank[len(values) :]
    return Column(labels.take(order).to_pylist(), codes)


def _distinct(cells: pa.ChunkedArray) -> list[_Encoded]:
    if not pa.types.is_dictionary(cells.type):
        return [_by_table(cells) or _by_hash(cells)] if len(cells) else []
    # Categories are not spelled out row by row: a long one may stand in millions of rows.
    parts = []
    for chunk in filter(len, cells.chunks):
        if chunk.null_count:
            used, blocks = _by_hash(pa.chunked_array([chunk.indices]))
            parts.append((chunk.dictionary.take(used), blocks))
        else:
            parts.append((chunk.dictionary, [numbers(chunk.indices)]))
    return parts


def _by_hash(cells: pa.ChunkedArray) -> _Encoded:
    chunks = pc.dictionary_encode(cells, null_encoding="encode").chunks
    return chunks[-1].dictionary, [numbers(chunk.indices) for chunk in chunks]


def _by_table(cells: pa.ChunkedArray) -> _Encoded | None:
    """Most large data sets number their users. Looking those up in an array is much quicker than hashing."""
    if cells.null_count or not (pa.types.is_integer(cells.type) or pa.types.is_string(cells.type)):
        return None
    blocks = []
    for chunk in filter(len, cells.chunks):
        try:
            block = numbers(chunk.cast(pa.int32()))
        except pa.ArrowInvalid:
            return None
        if block.min() < 0 or block.max() > 4 * len(cells):
            return None
        if pa.types.is_string(cells.type):
            # 007 and 0x7 are other ids than 7.
            digits = len(block) + sum(np.count_nonzero(block >= 10**power) for power in range(1, 10))
            if pc.sum(pc.binary_length(chunk)).as_py() != digits or not _is_decimal(chunk):
                return None
        blocks.append(block)
    seen = np.zeros(max(block.max() for block in blocks) + 1, bool)
    for block in blocks:
        seen[block] = True
    places = seen.cumsum(dtype=np.int32) - 1
    for at, block in enumerate(blocks):
        blocks[at] = places[block]
    return integers(np.flatnonzero(seen).astype(np.int64)), blocks


def _is_decimal(chunk: pa.Array) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(chunk)).as_py())


def release() -> None:
    """Arrow keeps freed memory for itself, where numpy cannot use it."""
    pa.default_memory_pool().release_unused()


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
