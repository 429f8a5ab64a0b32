"""Works out from its first lines where a delimited file's rows start, and whether it has a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

from tipoff.inputs.files import MAX_COLUMNS, Unreadable, within
from tipoff.inputs.model import Columns, quote
from tipoff.inputs.names import are_twins, is_numbering, is_plain, is_telling, is_usual
from tipoff.inputs.separators import find_separator, is_number, split

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
CONVINCING_ROWS = 8
"""A word unlike this many values below it names their column. Above fewer, it may be an id such as `NA`."""
_WORDS = re.compile(r"(?:[^\W\d](?:[^\W\d]|[ .()-]){0,40}[012]?)?")
_Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str] | None
    width: int
    start: int
    """How many lines come before the first row."""
    titles: int = 0
    ragged: bool = False
    """Whether only some rows have the last field, which must then be a number."""
    unsure: Sequence[str] = ()
    """A first row that only the whole file can tell from a header."""


def find_layout(lines: Sequence[str], columns: Columns, *, single: bool) -> Layout:
    """`single` says that one column is enough, as in a list of numbers."""
    filled = [at for at, line in enumerate(lines) if line.strip(' \t,;"')]
    places = [at for at in filled if not lines[at].lstrip().startswith(("#", "%"))][:SAMPLE_ROWS]
    hashed = [at for at in filled if not places or at < places[0]]
    if not places:
        raise Unreadable("it has no rows")
    separator = find_separator([lines[at] for at in places], single=single)
    rows = [split(lines[at], separator) for at in places]
    within(max(map(len, rows)), MAX_COLUMNS, "columns")
    wanted = {name.casefold() for name in columns.values() if isinstance(name, str)}
    if _numbers_columns(rows[0], rows[1:]):
        return Layout(separator, None, len(rows[0]), places[0] + 1)

    index = _header(rows, wanted, single)
    if index is not None:
        apart = index == 0 or places[index - 1] + 1 < places[index]
        if apart or wanted or _are_titles(rows[:index], rows[index], rows[index + 1 :]):
            names = rows[index]
            if single or _holds(names, wanted) or _is_sure(names, rows[index + 1 :]):
                return Layout(separator, names, len(names), places[index] + 1, index)
            return Layout(separator, names, len(names), places[index], index, unsure=names)
        if not columns:
            raise Unreadable(
                "this looks like a header, but rows come before it. Start a title with #, or, if this is a "
                "row, give the columns' positions with `columns`",
                f"line {places[index] + 1}",
            )
    width = _width(rows, separator)
    # SNAP and numpy put the header in a comment.
    for names in (split(lines[at].lstrip("#% \t"), mark) for at in hashed[-1:] for mark in (separator, " ")):
        if len(names) == width and (all(map(is_usual, names)) or _holds(names, wanted)):
            return Layout(separator, names, width, places[0])
    words = [at for at in _over_numbers(rows[0], rows[1:]) if at > 1]
    if words and not columns and not any(is_number(c) or _recurs(c, rows[1:]) for c in rows[0][:2]):
        raise Unreadable(
            f"{quote(rows[0][words[0]])} is no number, unlike the values below it. If this line is a header, "
            "name the columns with `columns`; if it is a row, give their positions",
            f"line {places[0] + 1}",
        )
    titles = _lone_titles(rows, places) if width > 1 else 0
    # An id such as %C3%A9 may open the file.
    escaped = (at for at in hashed if re.match(r"%[0-9A-F]{2}", lines[at]))
    ragged = any(1 < len(row) < width for row in rows)
    start = next(escaped, places[titles])
    margin = next((at for at in range(width) if any("".join(row[at : at + 1]) for row in rows[titles:])), 0)
    first, *below = (row[margin:] for row in rows[titles:])
    unsure = start == places[titles] and could_be_header(first, below)
    return Layout(separator, None, width, start, titles, ragged, list(filter(None, first)) if unsure else ())


def could_be_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether these are words that columns might have for names, and no ids of the rows below."""
    words = len(row) > 1 and all(row[:2]) and all(_WORDS.fullmatch(cell) for cell in row)
    return words and bool(below) and not _is_among(row, below)


def _numbers_columns(row: list[str], below: _Rows) -> bool:
    """Whether `0,1,2` is surely a header: it has a number where no other row has one."""
    if not is_numbering(row) or min(len(row), len(below)) < 2 or set(map(len, below)) != {len(row)}:
        return False
    return any(all(cells) and not any(map(is_number, cells)) for cells in zip(*below, strict=True))


def _is_among(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """`user1 user2` is a row if `user3` or `user2` follows. A header may be repeated, but only whole."""
    others = [other for other in below if other != row]
    series = {_series(cell) for other in others for cell in other[:4]} - {""}
    recurs = any(_recurs(cell, others) or _series(cell) in series for cell in row[:2])
    return recurs or (bool(below) and not others)


def _is_sure(header: list[str], below: _Rows) -> bool:
    if "" in header[:2] or any(map(is_telling, header)) or sum(map(is_plain, header)) > 1:
        return True
    numeric = _over_numbers(header, below)
    return len(numeric) > 1 or any(is_plain(header[at]) for at in numeric)


def _lone_titles(rows: _Rows, places: list[int]) -> int:
    """How many lines of one cell open a file without a header, set off by a gap or by being phrases."""
    count = next((index for index, row in enumerate(rows) if _filled(row) > 1), 0)
    if count == 0 or rows[0][0] == "sep=" or places[count - 1] + 1 < places[count]:
        return count
    phrases = all(" " in "".join(row) for row in rows[:count])
    return count if phrases and not any(" " in row[0] for row in rows[count:]) else 0


def _width(rows: _Rows, separator: str) -> int:
    """Rows may leave out a last number, but with commas a fourth field may be the decimals of the third."""
    least = min((len(row) for row in rows if len(row) > 1), default=1)
    longer = any(len(row) > least and is_number(row[least]) for row in rows)
    return least + (longer and least > 1 and (separator != "," or least == 2))


def _header(rows: _Rows, wanted: set[str], single: bool) -> int | None:
    """Which row is the header. Names that can hardly be ids come first: a title may precede them."""
    candidates = [(index, row, rows[index + 1 :]) for index, row in enumerate(rows[:_TITLE_ROWS])]
    for index, row, _ in candidates:
        if _holds(row, wanted):
            return index
    for index, row, below in candidates:
        plain = [cell for cell in row if is_plain(cell)]
        if len(plain) > 1 and _fits(row, below) and not any(map(is_number, row)):
            others = [other for other in below if other != row]
            if (index == 0 and len(plain) == _filled(row)) or not any(
                _recurs(cell, others) for cell in plain
            ):
                return index
    for index, row, below in candidates:
        if _are_titles(rows[:index], row, below) and _is_header(row, below, single):
            return index
    return None


def _is_header(row: list[str], below: _Rows, single: bool) -> bool:
    if row[:1] == [""] and is_numbering(row[1:]) and len(row) > 2 - single:
        return True  # pandas wrote it, for a frame whose columns have no names.
    cells = [cell for cell in row if cell]
    if len(cells) < 2 - single or any(map(is_number, cells)):
        return False
    if not row[0] and len(cells) > 1 and below and all(other[0].isdecimal() for other in below):
        return True  # pandas and R give no name to the numbers of the rows.
    if below and len(cells) > max(map(len, below)) and not all(map(is_usual, cells[:2])):
        return False  # The words of a title.
    if _is_among(cells, below):
        return False
    usual, numeric = sum(map(is_usual, cells)), _over_numbers(row, below)
    letters = all(len(cell) == 1 for other in [row, *below] for cell in other[:2] if not is_number(cell))
    if (usual > 1 and below and not letters) or any(map(is_telling, cells)):
        return True
    if len(below) > 2 and any(map(is_plain, cells[:2])):
        return True
    if len(cells) == 2 and are_twins(*cells):
        # Among ids such as `db1` or `c`, the twins are ids too. `web1 web2` often is a row anyway.
        ids = [cell for other in below for cell in other[:2]]
        alike = any(len(cell) == 1 if len(cells[0]) == 1 else _series(cell) for cell in ids)
        if not alike and len(below) >= (CONVINCING_ROWS if cells[0].endswith("1") else 2):
            return True
    convincing = any(map(is_plain, cells)) or (len(below) >= CONVINCING_ROWS and min(numeric, default=2) < 2)
    return len(numeric) >= min(2, len(cells)) or (len(numeric) > 0 and convincing)


def _fits(row: list[str], below: _Rows) -> bool:
    """Whether it has about as many fields as the rows below, which the words of a title seldom have."""
    if not below:
        return True
    known = all(is_usual(cell) for cell in row[:2] if cell)
    return len(row) >= mode(map(_filled, below)) and (known or _filled(row) <= max(map(len, below)))


def _are_titles(above: _Rows, header: list[str], below: _Rows) -> bool:
    """Whether none of the lines above a header could be a row."""
    spaced = any(" " in cell for row in below for cell in row[:2])
    return all(
        _filled(line) < 2
        or line[0].endswith(":")
        or (not spaced and any(" " in cell for cell in line[:2]))
        or (
            not any(map(is_number, line[:2]))
            and (_filled(line) != _filled(header) or {0, 1} <= set(_over_numbers(line, below)))
        )
        for line in above
    )


def _series(cell: str) -> str:
    """The `user` of `user12`, and the `user_` of `user_b`."""
    bare = cell.rstrip("0123456789")
    if bare == cell and re.fullmatch(r"[ _.-][a-zA-Z]|[a-z][A-Z]", cell[-2:]):
        return cell[:-1]
    return bare if bare != cell else ""


def _holds(row: list[str], wanted: set[str]) -> bool:
    return bool(wanted) and wanted <= {cell.casefold() for cell in row}


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _recurs(cell: str, below: Sequence[Sequence[str]]) -> bool:
    return any(cell in other for other in below)


def _over_numbers(row: list[str], below: _Rows) -> list[int]:
    """The positions at which this row has a word and the rows below have numbers, but for the odd fault."""
    found = []
    for at, cell in enumerate(row):
        if cell and not is_number(cell):
            values = [other[at] for other in below if at < len(other) and other[at]]
            if values and sum(map(is_number, values)) > 0.95 * len(values):
                found.append(at)
    return found
