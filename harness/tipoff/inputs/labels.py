"""Numbers the distinct values of columns. On a large file, this is most of the work."""

from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tipoff import arrow
from tipoff.inputs.model import Codes, Column

_Encoded: TypeAlias = tuple[pa.Array, list[Codes]]
"""Values, and for each block the position of each of its rows among them."""

_BLOCK_ROWS = 1 << 16
_HASHED_BYTES = 64
_CACHED_BITS = 22
"""A larger table outgrows the processor's cache, so it gets fewer slots than there are rows."""
_THREADS = 4


def encode(*columns: pa.ChunkedArray) -> Column:
    """The columns end to end. The labels are sorted, so that row order leaves no trace; "" means missing."""
    alike = len({cells.type for cells in columns}) == 1
    groups = [columns] if alike else [(cells,) for cells in columns]
    with ThreadPoolExecutor(_THREADS) as pool:
        parts = [
            _distinct(chunks, pool)
            for group in groups
            if (chunks := [chunk for cells in group for chunk in cells.chunks if len(chunk)])
        ]
    if not parts:
        return Column([], np.empty(0, np.int32))
    texts = pa.concat_arrays([_text(values) for values, _ in parts])
    rank = arrow.numbers(pc.rank(texts, tiebreaker="dense")).astype(np.int32) - 1
    order = np.empty(rank.max() + 1, np.int64)
    order[rank] = np.arange(len(rank))
    codes, row = np.empty(sum(map(len, columns)), np.int32), 0
    for values, blocks in parts:
        for block in blocks:
            rank.take(block, out=codes[row : row + len(block)], mode="clip")
            row += len(block)
        rank = rank[len(values) :]
    return Column(texts.take(arrow.integers(order)).to_pylist(), codes)


def _distinct(chunks: list[pa.Array], pool: ThreadPoolExecutor) -> _Encoded:
    kind = chunks[0].type
    if pa.types.is_dictionary(kind):
        return _by_category(chunks, pool)
    blocks = [chunk[at : at + _BLOCK_ROWS] for chunk in chunks for at in range(0, len(chunk), _BLOCK_ROWS)]
    if any(block.null_count for block in blocks):
        return _by_arrow(blocks)
    if kind in (pa.string(), pa.large_string()):
        return _by_number(blocks, pool) or _by_slot(blocks, pool)
    return (pa.types.is_integer(kind) and _by_number(blocks, pool)) or _by_arrow(blocks)


def _by_arrow(blocks: list[pa.Array]) -> _Encoded:
    chunks = pc.dictionary_encode(pa.chunked_array(blocks), null_encoding="encode").chunks
    return chunks[-1].dictionary, [arrow.numbers(chunk.indices) for chunk in chunks]


def _by_category(chunks: list[pa.Array], pool: ThreadPoolExecutor) -> _Encoded:
    """Categories are not spelled out row by row: a long one may stand in millions of rows."""
    parts = [
        _by_arrow([chunk.indices]) if chunk.null_count else (None, [arrow.numbers(chunk.indices)])
        for chunk in chunks
    ]
    kinds = [
        chunk.dictionary if used is None else chunk.dictionary.take(used)
        for chunk, (used, _) in zip(chunks, parts, strict=True)
    ]
    values, places = _distinct(kinds, pool)
    maps = np.split(np.concatenate(places), np.cumsum([len(own) for own in kinds[:-1]], dtype=int))
    return values, [own[blocks[0]] for own, (_, blocks) in zip(maps, parts, strict=True)]


def _by_number(blocks: list[pa.Array], pool: ThreadPoolExecutor) -> _Encoded | None:
    """Most large data sets number their users. Looking those up in an array is much quicker than hashing."""
    most = 4 * sum(map(len, blocks))

    def plain(block: pa.Array) -> Codes | None:
        text = not pa.types.is_integer(block.type)
        if text and not pc.all(pc.ascii_is_decimal(block)).as_py():
            return None
        try:
            values = arrow.numbers(block.cast(pa.int32()))
        except pa.ArrowInvalid:
            return None
        if text:  # 007 is another id than 7.
            digits = len(values) + sum(np.count_nonzero(values >= 10**power) for power in range(1, 10))
            if pc.sum(pc.binary_length(block)).as_py() != digits:
                return None
        return values if values.min() >= 0 and values.max() <= most else None

    if plain(blocks[0]) is None:
        return None
    found = [values for values in pool.map(plain, blocks) if values is not None]
    if len(found) < len(blocks):
        return None
    seen = np.zeros(max(values.max() for values in found) + 1, bool)
    for values in found:
        seen[values] = True
    places = seen.cumsum(dtype=np.int32) - 1
    return arrow.integers(np.flatnonzero(seen)), list(pool.map(places.take, found))


def _by_slot(blocks: list[pa.Array], pool: ThreadPoolExecutor) -> _Encoded:
    """Arrow's hash table waits for memory at every row. Looking up a block at a time hides that wait.

    Each slot of the table belongs to one text. Rows that hash to it with another text are left to Arrow.
    """
    size = sum(map(len, blocks)).bit_length()
    bits = max(min(size, _CACHED_BITS), size - 3)
    table = np.full(1 << bits, -1, np.int32)
    owners, codes, count = [], [], 0
    for block, slots in zip(blocks, pool.map(_slots, blocks, [bits] * len(blocks)), strict=True):
        found = table.take(slots)
        new = np.flatnonzero(found < 0)
        claimed = slots[new]
        table[claimed] = new
        winners = new[table[claimed] == new]
        table[slots[winners]] = np.arange(count, count + len(winners))
        found[new] = table[claimed]
        owners.append(block.take(arrow.integers(winners)))
        codes.append(found)
        count += len(winners)
    values = pa.concat_arrays(owners)

    def strangers(block: pa.Array, found: Codes) -> pa.Array:
        return pc.indices_nonzero(pc.not_equal(block, values.take(arrow.integers(found))))

    left = [
        (block.take(rows), found, arrow.numbers(rows))
        for block, found, rows in zip(blocks, codes, pool.map(strangers, blocks, codes), strict=True)
        if len(rows)
    ]
    if not left:
        return values, codes
    others, places = _by_arrow([texts for texts, _, _ in left])
    for (_, found, rows), place in zip(left, places, strict=True):
        found[rows] = count + place
    return pa.concat_arrays([values, others]), codes


def _slots(block: pa.Array, bits: int) -> Codes:
    """A hash of each text's last bytes, taken eight at a time."""
    _, offsets, data = block.buffers()
    width = np.int32 if block.type == pa.string() else np.int64
    bounds = np.frombuffer(offsets, width, block.offset + len(block) + 1)[block.offset :].astype(np.int64)
    padded = bytes(_HASHED_BYTES) + data[bounds[0] : bounds[-1]]
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    ends, lengths = bounds[1:] + (_HASHED_BYTES - bounds[0]), np.diff(bounds)
    hashes = np.zeros(len(block), np.uint64)
    for back in reversed(range(8, min(_HASHED_BYTES, lengths.max() + 7) + 1, 8)):
        # The shift drops what comes before the text, and a word of zeros leaves a hash of zero as it is.
        hashes ^= hashes >> 32
        hashes ^= words[ends - back] >> (8 * np.maximum(back - lengths, 0)).view(np.uint64)
        hashes *= 0x9E3779B97F4A7C15
    return (hashes >> (64 - bits)).astype(np.int32)


def _text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # One missing value turns a data frame's whole numbers into floats, but 7.0 is still user 7.
        return arrow.strings([cell_text(value) for value in values.to_pylist()])
    return values.cast(pa.large_string()).fill_null(arrow.strings([""])[0])


def cell_text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return str(value)
