"""Turns the usual shapes of JSON into a table."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from tipoff.inputs import arrow
from tipoff.inputs.files import MAX_COLUMNS, MAX_DEPTH, Unreadable, decode, within
from tipoff.inputs.model import quote
from tipoff.inputs.names import is_usual, stem
from tipoff.inputs.table import Table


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
        raise Unreadable(f"it is past the limit of {MAX_DEPTH} levels of nesting") from None
    return documents[0] if len(documents) == 1 else documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = next(key for key, _ in pairs if found.pop(key, found) is found)
        raise Unreadable(f"an object has the key {quote(twice)} twice")
    return found


def from_json(document: Any) -> Table:
    if isinstance(document, dict):
        return _from_object(document)
    if not isinstance(document, list) or not document:
        raise Unreadable("it has no rows")
    if all(isinstance(row, dict) for row in document):
        names = list(dict.fromkeys(name for row in document for name in row))
        within(len(names), MAX_COLUMNS, "columns")
        return _from_rows(names, [[row.get(name) for name in names] for row in document])
    rows = [row if isinstance(row, list) else [row] for row in document]
    if len(rows[0]) > 1 and all(isinstance(cell, str) and _is_name(cell) for cell in rows[0]):
        return _from_rows(rows[0], rows[1:])
    return _from_rows(None, rows)


def _is_name(key: str) -> bool:
    return is_usual(key) and len(key) > 1 and not stem(key)


def _from_object(document: dict[str, Any]) -> Table:
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_rows([str(name) for name in document["columns"]], document["data"])
    nested = [value for value in values if isinstance(value, list | dict)]
    tables = [
        value for value in nested if isinstance(value, list) and value and not isinstance(value[0], str)
    ]
    if len(tables) == 1 and (len(values) > 1 or isinstance(tables[0][0], dict | list)):
        if sum(isinstance(value, list) for value in values) == 1:
            return from_json(tables[0])  # Rows under one key, beside facts about them.
    if len(values) <= MAX_COLUMNS and sum(map(_is_name, document)) >= min(2, len(values)) > 0:
        if all(isinstance(value, dict) for value in values):
            index = dict.fromkeys(key for value in values for key in value)
            return _from_rows(list(document), [[value.get(key) for value in values] for key in index])
        if all(isinstance(value, list) for value in values):
            if len(set(map(len, values))) > 1:
                raise Unreadable("its columns differ in length")
            return _from_rows(list(document), list(zip(*values, strict=True)))
        return from_json([document])
    if values and all(isinstance(value, dict) for value in values):
        if sum(map(_is_name, values[0])) > 1:
            return from_json(values)
        rows = [[key, *pair] for key, value in document.items() for pair in value.items() or [(None, None)]]
        return _from_rows(None, rows)
    return _from_rows(None, list(document.items()))


def _from_rows(names: list[str] | None, rows: Sequence[Any]) -> Table:
    if not rows:
        raise Unreadable("it has no rows")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple) or len(row) != len(names or rows[0]):
            raise Unreadable("this row differs in length from the first", f"row {number}")

    def cells(position: int) -> pa.ChunkedArray:
        values = [row[position] for row in rows]
        if any(isinstance(value, list) for value in values):
            return pa.chunked_array([arrow.lists([_texts(value, at) for at, value in enumerate(values)])])
        return pa.chunked_array([arrow.strings([scalar(value, at) for at, value in enumerate(values)])])

    return Table(names, len(rows[0]), cells, {"format": "JSON"})


def _texts(value: Any, row: int) -> list[str]:
    return [scalar(one, row) for one in (value if isinstance(value, list) else [value])]


def scalar(value: Any, row: int) -> str:
    if isinstance(value, list | dict):
        raise Unreadable("expected an id or a number, but found a list or an object", f"row {row + 1}")
    return json.dumps(value) if isinstance(value, bool) else arrow.cell_text(value)
