"""Reads a column of numbers, written with decimal points or decimal commas."""

import math
import re
from contextlib import suppress
from typing import NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Column, quote
from tipoff.inputs.separators import is_number
from tipoff.inputs.table import Table

_GAPS = "[ '’\u00a0\u202f]"
_NO_VALUE = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_SPELLINGS = {
    point: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{_GAPS})\d{{3}})+)(?:[{point}]\d*)?|[{point}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for point, group in (".,", ",.")
}


def _value(text: str, point: str) -> float:
    text = text.strip().replace("−", "-")
    if not _SPELLINGS[point].fullmatch(text):
        return math.nan
    value = float(re.sub(rf"[^-+\deE{point}]", "", text).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def _values(texts: list[str], point: str) -> NDArray[np.float64]:
    """NaN for each text that is no number, and one more for the code -1."""
    if point == "." and re.fullmatch("[-.0-9]*", "".join(texts)):
        with suppress(ValueError):
            values = np.array([text or "nan" for text in [*texts, ""]], float)
            return np.where(np.isinf(values), math.nan, values)
    return np.array([*(_value(text, point) for text in texts), math.nan])


def is_mostly_numbers(column: Column) -> bool:
    fits = np.array([is_number(text) or text.lower() in _NO_VALUE for text in column.labels], bool)
    return bool(fits[column.codes].mean() >= 0.5)


def as_stored(value: float, kind: pa.DataType) -> float:
    """The value as a column of this type would hold it: in 32 bits, 4.1 is a little less than 4.1."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if not pa.types.is_floating(kind):
        return value
    with np.errstate(over="ignore"):
        return float(np.array(value, f"float{kind.bit_width}"))


def check_decimals(table: Table, position: int, ratings: NDArray[np.float64], like_from: float) -> None:
    """Without a header, `ann,x,4,5` may hold the rating 4.5. Refuse it if that would change the likes."""
    if "commas" not in str(table.notes["format"]) or position + 1 >= table.width:
        return
    # Decimals carry a whole number away from zero, by less than 1.
    away = np.where(np.signbit(ratings), ratings - like_from, like_from - ratings)
    close = np.flatnonzero((away >= 0) & (away < 1) & (np.signbit(ratings) | (away > 0)))
    if (ratings % 1 > 0).any():
        return
    for row in map(int, close):
        one, other = (table.cells(at)[row].as_py() for at in (position, position + 1))
        # A date or a time has 8 to 13 digits.
        if not re.fullmatch(r"-?\d+,(?:\d{0,7}|\d{14,})", f"{one},{other}"):
            return
        if (float(f"{one}.{other}") >= like_from) != (ratings[row] >= like_from):
            raise Unreadable(
                f"'{one},{other}' may be one rating with a decimal comma. If so, put it in quotes or "
                f"separate the fields with semicolons; if not, choose rating={position} with `columns`",
                table.where(row),
            )


def to_numbers(table: Table, column: Column, what: str, *, exact: bool = True) -> NDArray[np.float64]:
    """The value in each row, and NaN where there is none. Unless `exact`, 1,234 may be read either way."""
    filled = np.array([bool(text.strip()) for text in column.labels] + [False])
    filled &= np.bincount(column.codes[column.codes >= 0], minlength=len(filled)) > 0

    def refuse(labels: NDArray[np.bool_], cause: str) -> NoReturn:
        row = int(labels[column.codes].argmax())
        raise Unreadable(f"the {what} {quote(column.labels[column.codes[row]])} {cause}", table.where(row))

    points = _values(column.labels, ".")
    european = "semicolons" in str(table.notes["format"])
    unlike_points = filled & np.isnan(points)
    if not (unlike_points.any() or european or any("," in text for text in column.labels)):
        return points[column.codes]
    commas = _values(column.labels, ",")
    unlike_commas = filled & np.isnan(commas)
    if (unlike_points & unlike_commas).any():
        refuse(unlike_points & unlike_commas, "is not a number")
    doubtful = filled & ~unlike_points & ~unlike_commas & (points != commas)
    # Other values in the column settle what the mark means, unless they are split themselves.
    if exact and doubtful.any() and unlike_points.any() == unlike_commas.any():
        refuse(
            doubtful, "may have decimals or thousands; write it without a thousands mark, or add a decimal"
        )
    first, second = (commas, points) if unlike_points.any() else (points, commas)
    values: NDArray[np.float64] = np.where(np.isnan(first), second, first)[column.codes]
    return values
