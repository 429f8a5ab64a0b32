"""Turns the usual shapes of JSON into a table."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from tipoff import arrow
from tipoff.inputs.files import MAX_COLUMNS, MAX_LINE_BYTES, Unreadable, decode, within
from tipoff.inputs.labels import cell_text
from tipoff.inputs.layout import SAMPLE_ROWS, could_be_header
from tipoff.inputs.model import quote
from tipoff.inputs.names import is_plain, is_rating, is_telling
from tipoff.inputs.table import Table


def from_flat_lines(data: bytes) -> Table | None:
    """JSON Lines whose objects are flat and typed like the first, which Arrow reads many times as fast."""
    import pyarrow.json

    line, _, rest = data[:MAX_LINE_BYTES].partition(b"\n")
    try:
        first = json.loads(line) if rest.lstrip().startswith(b"{") else None
        if not isinstance(first, dict) or not 0 < len(first) <= MAX_COLUMNS:
            return None
        # A float has lost its spelling, which matters in an id but not in a rating.
        kinds = {str: pa.string(), int: pa.int64()}
        schema = pa.schema(
            (name, pa.float64() if is_rating(name) and type(value) in (int, float) else kinds[type(value)])
            for name, value in first.items()
        )
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.BufferReader(data), parse_options=options)
        table.validate(full=True)
    except (KeyError, ValueError, RecursionError, pa.ArrowException):
        return None  # `parse_json` reads it, or names the fault.
    return Table(table.column_names, table.num_columns, table.column, {"format": "JSON"})


def parse_json(data: bytes) -> Any:
    """The document, or the list of them in JSON Lines. Numbers stay the text that they were written as."""
    text = decode(data).rstrip()
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object)
    documents, end = [], 0
    try:
        while end < len(text):
            while text[end] in " \t\r\n":
                end += 1
            document, end = decoder.raw_decode(text, end)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise Unreadable(f"this is not valid JSON ({error.msg})", f"line {error.lineno}") from None
    except RecursionError:
        raise Unreadable("it is past Python's limit of nesting, which is about 1,000 levels") from None
    return documents[0] if len(documents) == 1 else documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = next(key for key, _ in pairs if found.pop(key, found) is found)
        raise Unreadable(f"an object has the key {quote(twice)} twice")
    return found


def from_json(document: Any, *, single: bool = False) -> Table:
    if isinstance(document, dict):
        return _from_object(document, single)
    if not isinstance(document, list) or not document:
        raise Unreadable("it has no rows")
    if all(isinstance(row, dict) for row in document):
        names = list(dict.fromkeys(chain.from_iterable(document)))
        return _table(names, len(names), lambda at: [row.get(names[at]) for row in document])
    rows = [row if isinstance(row, list) else [row] for row in document]
    if len(rows[0]) > 1 and all(isinstance(cell, str) and is_plain(cell) for cell in rows[0]):
        return _from_rows(rows[0], rows[1:])
    table = _from_rows(None, rows)
    sample = [list(map(str, row)) for row in rows[:SAMPLE_ROWS]]
    words = all(isinstance(cell, str) for cell in rows[0])
    return replace(table, unsure=sample[0]) if words and could_be_header(sample[0], sample[1:]) else table


def _from_object(document: dict[str, Any], single: bool) -> Table:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_rows([str(name) for name in document["columns"]], document["data"])
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and _holds_rows(lists[0]):
        return _beside_facts(document, lists[0])
    linked = _lists_own_keys(document)
    if not linked and len(values) <= MAX_COLUMNS and _are_names(list(document), values, min(2, len(values))):
        if all(isinstance(value, dict) for value in values):
            index = dict.fromkeys(chain.from_iterable(values))
            return _table(list(document), len(values), lambda at: list(map(values[at].get, index)))
        if all(isinstance(value, list) for value in values):
            if len(set(map(len, values))) > 1:
                raise Unreadable("its columns differ in length")
            return _table(list(document), len(values), values.__getitem__)
        return from_json([document])
    if values and all(isinstance(value, dict) for value in values):
        if not linked and _are_names(list(values[0]), values, 2):
            return from_json(values)
        rows = [[key, *pair] for key, value in document.items() for pair in value.items() or [(None, None)]]
        return _from_rows(None, rows)
    if single and len(values) == 1:
        return from_json(values[0])
    return _from_rows(None, list(document.items()))


def _beside_facts(document: dict[str, Any], rows: list[Any]) -> Table:
    """Rows under one key. The other keys should hold only facts about them."""
    table = from_json(rows)
    for key, value in document.items():
        if isinstance(value, dict) and any(map(_holds_rows, value.values())):
            used = next(name for name in document if document[name] is rows)
            table.assume(f"{quote(used)} is taken for the rows; if they are in {quote(key)}, save them alone")
            break
    return table


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _lists_own_keys(document: dict[str, Any]) -> bool:
    """Whether most of what is listed under the keys are keys too, as a user's friends are."""
    listed = chain.from_iterable(value for value in document.values() if isinstance(value, dict | list))
    found = [isinstance(one, str) and one in document for one in islice(listed, SAMPLE_ROWS)]
    return 2 * sum(found) > len(found)


def _are_names(keys: list[str], values: list[Any], least: int) -> bool:
    """Whether the keys name columns. Among many ids, a few are such words by chance, as `Count` is."""
    plain = list(map(is_plain, keys))
    if not sum(plain) >= least > 0:
        return False
    even = len({len(value) for value in values if isinstance(value, dict | list)}) < 2
    return even or all(plain[:2]) or 2 * sum(plain) >= len(keys) or any(map(is_telling, keys))


def _from_rows(names: list[str] | None, rows: Sequence[Any]) -> Table:
    if not rows:
        raise Unreadable("it has no rows")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple) or len(row) != len(names or rows[0]):
            raise Unreadable("this row differs in length from the first", f"row {number}")
    return _table(names, len(rows[0]), lambda at: [row[at] for row in rows])


def _table(names: list[str] | None, width: int, column: Callable[[int], list[Any]]) -> Table:
    within(width, MAX_COLUMNS, "columns")

    def cells(position: int) -> pa.ChunkedArray:
        values = column(position)
        if set(map(type, values)) == {str}:
            return pa.chunked_array([arrow.strings(values)])
        if any(isinstance(value, list) for value in values):
            return pa.chunked_array([arrow.lists([_texts(value, at) for at, value in enumerate(values)])])
        return pa.chunked_array([arrow.strings([scalar(value, at) for at, value in enumerate(values)])])

    return Table(names, width, cells, {"format": "JSON"})


def _texts(value: Any, row: int) -> list[str]:
    return [scalar(one, row) for one in (value if isinstance(value, list) else [value])]


def scalar(value: Any, row: int) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise Unreadable("expected an id or a number, but found a list or an object", f"row {row + 1}")
    return json.dumps(value) if isinstance(value, bool) else cell_text(value)
