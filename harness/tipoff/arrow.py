"""Moves values in and out of Arrow by their buffers.

`pa.array`, `pa.scalar` and `to_numpy` all import pandas, which takes longer than a small run does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def strings(values: Sequence[str], errors: str = "strict", present: pa.Buffer | None = None) -> pa.Array:
    """`errors` is as in `str.encode`. `present` has a bit for each value, which is 0 if that is missing."""
    joined = "".join(values)
    sized = values if joined.isascii() else (value.encode(errors=errors) for value in values)
    lengths = np.fromiter(map(len, sized), np.int64, len(values))
    return _strings(joined.encode(errors=errors), lengths, present)


def _strings(data: bytes, lengths: NDArray[np.int64], present: pa.Buffer | None = None) -> pa.Array:
    offsets = np.concatenate([[0], lengths.cumsum()])
    return pa.Array.from_buffers(
        pa.large_string(), len(lengths), [present, *map(pa.py_buffer, (offsets, data))]
    )


def substitute(pattern: str, replacement: str, text: bytes) -> bytes:
    """Like `re.sub`, but in linear time and without an object for each match."""
    result = pc.replace_substring_regex(_strings(text, np.array([len(text)])), pattern, replacement)
    return bytes(result[0].as_buffer())


def numbers(array: pa.Array) -> NDArray[Any]:
    return np.from_dlpack(array) if len(array) else np.empty(0, np.int32)


def integers(values: NDArray[np.integer[Any]]) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def lists(rows: Sequence[Sequence[str]]) -> pa.Array:
    offsets = integers(np.cumsum([0, *map(len, rows)]))
    return pa.LargeListArray.from_arrays(offsets, strings([value for row in rows for value in row]))


def release() -> None:
    """Arrow keeps freed memory for itself, where numpy cannot use it."""
    pa.default_memory_pool().release_unused()
