"""Tables, as HTML and as CSV that is safe to open in a spreadsheet."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from tipoff.report.markup import number, shortened, tag

Columns = Mapping[str, Collection[Any]]

# What a spreadsheet would run: text that starts with = + - or @, even after blanks, or with a tab or return.
# Text that starts with the guard itself is guarded too, so that dropping one apostrophe always undoes it.
_FORMULA = r"^([\t\r\n']|[\s\pZ]*[=+\-@＝＋－＠])"


def write_csv(path: Path | str, columns: Columns) -> None:
    """Write columns of equal length as UTF-8. Text that would be a formula gets an apostrophe in front."""
    import pyarrow as pa
    import pyarrow.csv

    table = pa.Table.from_arrays([_column(c) for c in columns.values()], _column(list(columns)).to_pylist())
    with Path(path).open("wb") as file:  # Arrow would expand a ~, and refuse a name that is not UTF-8.
        pyarrow.csv.write_csv(table, file)


def _column(values: Collection[Any]) -> Any:
    """An Arrow array, built from buffers because `pyarrow.array` spends a second importing pandas."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from tipoff import arrow

    array = np.asarray(values) if hasattr(values, "__array__") else np.fromiter(values, object, len(values))
    missing = np.zeros(len(array), bool)
    if array.dtype == object:
        kinds = set(map(type, array))
        if kinds != {str}:
            missing = np.equal(array, np.array(None)) | (array != array)
        if all(issubclass(kind, Real | None) for kind in kinds):
            array = np.array(np.where(missing, False, array).tolist())
    if array.dtype.kind == "f":
        missing |= np.isnan(array)
    present = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    if array.dtype.kind in "biuf":
        data = np.packbits(array, bitorder="little") if array.dtype == bool else np.ascontiguousarray(array)
        return pa.Array.from_buffers(
            pa.from_numpy_dtype(array.dtype), len(array), [present, pa.py_buffer(data)]
        )
    texts = arrow.strings(list(map(str, array.tolist())), "replace", present)
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1")


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Rows as columns, without those that are empty all the way down."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [row.get(name) for row in rows] for name in names}
    return {name: cells for name, cells in columns.items() if any(cell not in (None, "") for cell in cells)}


def flattened(tree: Mapping[str, Any]) -> dict[str, Any]:
    """Nested tables as one, with dotted keys such as `faults.0.kind`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
            value = {str(place): entry for place, entry in enumerate(value)}
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": leaf for inner, leaf in flattened(value).items()}
        else:
            flat[key] = ", ".join(map(str, value)) if isinstance(value, list) else value
    return flat


def html_table(columns: Columns, most_rows: int) -> Markup:
    shown = [[_plain(value) for value in islice(values, most_rows)] for values in columns.values()]
    kinds = ["number" if any(_is_number(value) for value in values) else None for values in shown]
    head = (tag("th", name, class_=kind, scope="col") for name, kind in zip(columns, kinds, strict=True))
    rows = (
        tag("tr", *(tag("td", shortened(number(v), 400), class_=k) for v, k in zip(row, kinds, strict=True)))
        for row in zip(*shown, strict=True)
    )
    return tag("table", tag("thead", tag("tr", *head)), tag("tbody", *rows))


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
