"""Works out from its first lines how a delimited file is laid out: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tipoff.inputs.files import MAX_COLUMNS, Unreadable, within
from tipoff.inputs.model import Columns, quote
from tipoff.inputs.names import is_telling, is_usual, stem

SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    "::": "double colons",
    " ": "spaces",
}
_SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*+|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str] | None
    width: int
    start: int
    """How many lines come before the first row."""
    titles: int = 0


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def find_layout(lines: Sequence[str], columns: Columns, *, single: bool) -> Layout:
    """`single` says that one column is enough, as in a list of numbers."""
    filled = [at for at, line in enumerate(lines) if line.strip(' \t,;"')]
    places = [at for at in filled if not lines[at].lstrip().startswith(("#", "%"))][:_SAMPLE_ROWS]
    if not places:
        raise Unreadable("it has no rows")
    sample = [lines[at] for at in places]
    wanted = {name.casefold() for name in columns.values() if isinstance(name, str)}
    separator = _separator(sample, wanted, single)
    rows = [_split(line, separator) for line in sample]
    width = max(map(len, rows))
    within(width, MAX_COLUMNS, "columns")

    for index, row in enumerate(rows[:_TITLE_ROWS]):
        below = rows[index + 1 :]
        if _is_header(row, below, wanted, single) and not _is_title(row, below, wanted):
            if index == 0 or not _is_row(rows[index - 1], row) or places[index - 1] + 1 < places[index]:
                return Layout(separator, row, len(row), places[index] + 1, index)
            if all(map(is_usual, row)) and not any(map(stem, row)) and min(map(len, row)) > 2:
                raise Unreadable(
                    "this looks like a header, but rows come before it", f"line {places[index] + 1}"
                )
        if index and all(_is_row(earlier, row) for earlier in rows[index - 1 : index + 1]) and index > 4:
            break

    # SNAP and numpy put the header in a comment.
    above = [lines[at].lstrip("#% \t") for at in filled if at < places[0]]
    for names in (_split(line, mark) for line in above[-1:] for mark in (separator, " ")):
        known = all(is_usual(name) for name in names) or (wanted and wanted <= {n.casefold() for n in names})
        if len(names) == width and known:
            return Layout(separator, names, width, places[0])
    if not columns and _over_numbers(rows[0], rows[1:]) and "rating" not in columns:
        cell = quote(rows[0][_over_numbers(rows[0], rows[1:])[0]])
        if width > 2 and not any(_recurs(name, rows[1:]) for name in rows[0]):
            raise Unreadable(
                f"{cell} is no number, unlike the values below it. If this line is a header, name the "
                "columns with `columns`; if it is a row, give their positions",
                f"line {places[0] + 1}",
            )
    # A line that starts with % is a comment only in files that open with one.
    first = next(
        at for at in filled if at == places[0] or not re.match(r"\s*(?:#|%(?!\w+\W\S+$))", lines[at])
    )
    return Layout(separator, None, width, first)


def _split(line: str, separator: str) -> list[str]:
    if separator == "::":
        return line.split(separator)
    line = line.replace("\t", " ").strip() if separator == " " else line
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return line.split(separator)


def _separator(sample: Sequence[str], wanted: set[str], single: bool) -> str:
    # A decimal comma is no separator: not after two other fields, and not in a list of numbers.
    decimal = r"^(\s*(?:\S+\s+){2,}-?\d+),(\d+\s*)$" if not single else r"^(\s*-?\d+),(\d+\s*)$"
    if single and "," in sample[0] and not is_number(sample[0].strip()):
        decimal = r"^()()$"
    sample = [re.sub(decimal, r"\1.\2", line) if len(line) < 500 else line for line in sample]
    splits = {mark: [_split(line, mark) for line in sample] for mark in SEPARATORS}

    def evenness(mark: str) -> tuple[bool, float]:
        rows = splits[mark]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        parted = sum(len(row) > 1 for row in rows)
        named = any(
            sum(is_usual(cell) or cell.casefold() in wanted for cell in row[:MAX_COLUMNS]) > 1
            for row in rows[:1]
        )
        if named and (parted > 1 or len(rows) == 1):
            return True, parted / len(rows)
        return False, count / len(rows) if width > 1 else parted / len(rows) * (parted * 2 >= len(rows))

    best = max((mark for mark in SEPARATORS if mark != " "), key=evenness)
    blanks = splits[" "]
    if evenness(best) == (False, 0):
        return (
            "\t"
            if single and not all(is_number(cell) for cell in blanks[-1]) and len(blanks[0]) == 1
            else " "
        )
    if evenness(best)[1] < 1 and len(set(map(len, blanks))) == 1 and len(blanks[0]) > 1:
        # Tabs that only line things up, or commas in a few of the ids.
        if best == "\t" or not all(len(row) > 1 for row in splits[best]):
            return " "
    if best == "\t" and any(" " in cell for cell in splits[best][-1]):
        return " " if all(is_number(cell) for row in blanks for cell in row) else best
    return best


def _is_header(row: list[str], below: list[list[str]], wanted: set[str], single: bool) -> bool:
    if wanted:
        if wanted & {cell.casefold() for cell in row}:
            return True
    cells = [cell for cell in row if cell]
    if row == ["", *map(str, range(len(row) - 1))] and len(row) > 2 - single:
        return True  # pandas, writing a frame whose columns have no names
    if (len(cells) < 2 and not single) or any(map(is_number, cells)):
        return False
    stems = {stem(cell) for other in below for cell in other[: len(row)]} - {None}
    plain = [cell for cell in cells if is_usual(cell) and len(cell) > 1 and not stem(cell)]
    if len(plain) == len(cells) and (len(cells) > 1 or below):
        return True
    if any(_recurs(cell, below) or stem(cell) in stems for cell in cells):
        return False
    usual = sum(map(is_usual, cells))
    if (usual > 1 and (plain or below)) or any(map(is_telling, cells)):
        return True
    numeric = _over_numbers(row, below)
    return len(numeric) >= min(2, len(cells)) or (bool(numeric) and usual > 0)


def _is_title(row: list[str], below: list[list[str]], wanted: set[str]) -> bool:
    """Whether a better header follows."""

    def fit(cells: list[str]) -> int:
        if not all(cell and not stem(cell) for cell in cells[1:2]):
            return 0
        return sum(is_usual(cell) + (cell.casefold() in wanted) for cell in cells)

    whole = all(is_usual(cell) or cell.casefold() in wanted for cell in row if cell) and len(row) > 1
    return not whole and any(fit(other) > max(fit(row), 1) for other in below[:3])


def _is_row(cells: list[str], header: list[str]) -> bool:
    return len(cells) == len(header) and all(
        cell and " " not in cell and cell[-1] != ":" for cell in cells[:2]
    )


def _recurs(cell: str, below: list[list[str]]) -> bool:
    return any(cell in other for other in below)


def _over_numbers(row: list[str], below: list[list[str]]) -> list[int]:
    """The positions at which this row has a word and the rows below have only numbers."""
    found = []
    for at, cell in enumerate(row):
        values = [other[at] for other in below if at < len(other) and other[at]]
        if cell and not is_number(cell) and values and all(map(is_number, values)):
            found.append(at)
    return found
