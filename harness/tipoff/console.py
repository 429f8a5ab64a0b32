"""Small tables for the terminal."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from tipoff.report import number
from tipoff_broker.terminal import printable


def aligned(columns: Mapping[str, Sequence[Any]], most_rows: int | None = None) -> str:
    """Columns under their titles, numbers to the right."""
    padded = []
    for title, values in columns.items():
        cells = [printable(number(value)) for value in (title, *values[:most_rows])]
        width, numeric = max(map(len, cells)), any(isinstance(value, Real) for value in values)
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
    more = max(map(len, columns.values())) + 1 - len(lines)
    return "\n".join(lines + [f"… and {more:,} more rows"] * (more > 0))
