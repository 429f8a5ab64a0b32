"""Reads delimited text. What people's files add to plain CSV is taken out, and Arrow parses the rest.

Every step keeps each row on its line, so that a message can name the line.
"""

import codecs
import csv
import io
import re
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tipoff import arrow
from tipoff.inputs.files import MAX_LINE_BYTES, MAX_ROWS, Content, Unreadable, decode, line_at, within
from tipoff.inputs.layout import Layout, find_layout
from tipoff.inputs.model import Columns, Notes, counted, quote
from tipoff.inputs.printed import bare
from tipoff.inputs.separators import SEPARATORS, is_number
from tipoff.inputs.table import Table

_QUOTED = rb'"(?:[^"]++|""|(?!))*+"'
_SPARE_CELLS = 10_000_000
_UNIT = b"\x1f"
"""Stands in for `::`, since Arrow takes separators of one character."""


def from_text(content: Content, columns: Columns, *, single: bool) -> Table:
    data = bare(_lines(content.take()))
    lines = data.count(b"\n")
    within(lines, MAX_ROWS, "rows")
    layout = find_layout(_opening(data), columns, single=single)
    notes: Notes = {"format": f"text separated by {SEPARATORS[layout.separator]}"}
    notes |= counted(title_lines=layout.titles)
    if re.match(rb"%\s*bip\b", data):
        notes["bipartite"] = "yes"
    percent, start = data.startswith(b"%"), _span(rb"(?:.*\n){%d}" % layout.start, data)
    # The break before the first row stays, so that every row starts after one.
    body, separator = b"\n" + memoryview(data)[start:], layout.separator.encode()
    del data
    if separator == b"::":
        body, separator = body.replace(separator, _UNIT), _UNIT
    body = _without_comments(body, separator, layout, percent, notes)
    body = _without_padding(body, separator)
    if (lines - layout.start + 1) * layout.width > 4 * len(body) + _SPARE_CELLS:
        raise Unreadable(f"its blank and short rows lack more than the limit of {_SPARE_CELLS:,} fields")
    quoting = _is_quoted(body, separator, layout)
    try:
        table = _parse(body, separator, layout.width, quoting)
    except pa.ArrowInvalid:
        table = _parse(_squared(body, separator, layout, quoting), separator, layout.width, True)
    if layout.names is None:
        # Columns are counted from the first that holds anything.
        while table.num_columns > 1 and not pc.max(pc.binary_length(table.column(0))).as_py():
            table = table.remove_column(0)
    where = partial(_where, table, layout.start + 1)
    return Table(layout.names, table.num_columns, table.column, notes, where, layout.unsure)


def _lines(data: bytes) -> bytes:
    """UTF-8 in which every line ends in a line feed."""
    if not data.isascii():
        decode(data)
        data = data.replace(b"\n" + codecs.BOM_UTF8, b"\n")  # Files that were joined end to end.
    if b"\0" in data:
        raise Unreadable("this is not UTF-8 text; save the file as UTF-8", line_at(data, data.index(b"\0")))
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.endswith(b"\n"):
        data = data.removesuffix(b"\x1a") + b"\n"
    start = 0
    while start < len(data):
        end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            raise Unreadable(f"it is past the limit of {MAX_LINE_BYTES:,} bytes a line", line_at(data, start))
        start = end + 1
    return data


def _span(pattern: bytes, data: bytes) -> int:
    """How many bytes the pattern matches at the start."""
    match = re.match(pattern, data)
    return match.end() if match else 0


def _opening(data: bytes) -> list[str]:
    """The leading comments and some lines after them."""
    comments = _span(rb"(?:[ \t]*+(?:[#%].*)?\n|(?!))*+", data[: 10 * MAX_LINE_BYTES])
    return data[: data.find(b"\n", comments + 16384) + 1 or None].decode().split("\n")


def _without_comments(body: bytes, separator: bytes, layout: Layout, percent: bool, notes: Notes) -> bytes:
    mark = rb"[#%]" if percent else rb"(?:#|%[ \t])"
    comment = rb"\n *+" + mark + rb".*"
    if not ((b"#" in body or b"%" in body) and re.search(comment, body)):
        return body
    found = {"comment_lines": 0, "rows_starting_with_hash": 0}

    def replace(match: re.Match[bytes]) -> bytes:
        line = match[0]
        if line.startswith(b'"'):
            return line
        # A program that writes a header does not quote an id such as #python, nor add comments.
        fits = re.sub(_QUOTED, b"", line).count(separator) == layout.width - 1
        if layout.names and separator != b" " and fits and not re.match(rb"\s*[#%]+ ", line):
            found["rows_starting_with_hash"] += 1
            return line
        found["comment_lines"] += 1
        return b"\n"

    body = re.sub(_field(separator) + b"|" + comment if b'"' in body else comment, replace, body)
    notes |= counted(**found)
    return body


def _field(separator: bytes) -> bytes:
    """Matches a field in quotes."""
    edge = rb"[^\n \t" + re.escape(separator) + rb"]"
    return rb'"(?<!' + edge + rb'")' + _QUOTED[1:] + rb"(?!" + edge + rb")"


def _without_padding(body: bytes, separator: bytes) -> bytes:
    """Take out the blanks around fields, but not those inside quotes."""
    swaps = {b" " + separator: separator, separator + b" ": separator, b" \n": b"\n", b"\n ": b"\n"}
    if separator != b"\t":
        swaps |= {b"\t": b" "} if separator == b" " else {b"\t\n": b"\n", separator + b"\t": separator}
    if not any(padding in body for padding in swaps if padding.strip(b"\n" + separator) in body):
        return body
    parts = re.split(b"(" + _field(separator) + b")", body) if b'"' in body else [body]
    outside = b"\0".join(parts[::2])
    while present := [padding for padding in swaps if padding in outside]:
        for padding in present:
            if b" " * 8 in outside:
                edge = re.escape(separator.decode())
                outside = arrow.substitute(rf" +([{edge}\n])|([{edge}\n]) +", r"\1\2", outside)
            outside = outside.replace(padding, swaps[padding])
    parts[::2] = outside.split(b"\0")
    return b"".join(parts)


def _is_quoted(body: bytes, separator: bytes, layout: Layout) -> bool:
    """Arrow lets a stray quote swallow the rows after it, so the quotes are checked first."""
    if b'"' not in body:
        return False
    inner = rb"[^\n" + re.escape(separator) + rb"]"
    sound = _span(rb'(?:[^"]++|(?<=%b)"|%b(?!%b)|(?!))*+' % (inner, _QUOTED, inner), body)
    if sound < len(body) and separator in b",;":
        raise Unreadable("a quote opens a field and does not close it", line_at(body, sound, layout.start))
    return sound == len(body)


def _parse(body: bytes, separator: bytes, width: int, quoting: bool) -> pa.Table:
    names = [str(position) for position in range(width)]
    if body == b"\n":
        raise Unreadable("it has a header but no rows")
    return pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(body)[1:]),
        pyarrow.csv.ReadOptions(column_names=names, block_size=4 * MAX_LINE_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator.decode(),
            quote_char='"' if quoting else False,
            newlines_in_values=quoting,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _squared(body: bytes, separator: bytes, layout: Layout, quoting: bool) -> bytes:
    """Give every row the same number of fields, where it is plain which ones are missing or spare."""
    width, mark, squared = layout.width, separator.decode(), io.StringIO()
    lines = io.TextIOWrapper(io.BytesIO(body), "utf-8", newline="\n")
    reader = csv.reader(lines, delimiter=mark, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE)
    writer = csv.writer(squared, delimiter=mark, lineterminator="\n")
    try:
        for row in reader:
            if len(row) == width and layout.ragged and row[-1] and not is_number(row[-1]):
                raise csv.Error(_too_long(row, width - 1, layout))
            if len(row) != width and row:
                if fault := _misfit(row, layout):
                    raise csv.Error(fault)
                row = (row + [""] * width)[:width]
            writer.writerow(row)
    except csv.Error as error:
        raise Unreadable(str(error), f"line {layout.start + reader.line_num - 1}") from None
    return squared.getvalue().encode()


def _misfit(row: list[str], layout: Layout) -> str | None:
    if any(row[layout.width :]):
        return _too_long(row, layout.width, layout)
    if any(row) and len(row) < max(2, 0 if layout.names else layout.width - 1):
        shown = quote(layout.separator.join(row))
        return f"{shown} has {len(row)} of the {layout.width} fields of a row; mend it, or start it with #"
    return None


def _too_long(row: list[str], width: int, layout: Layout) -> str:
    return (
        f"{quote(layout.separator.join(row))} has {len(row)} fields, not {width}; write one pair in each "
        f"row, put a value that holds {SEPARATORS[layout.separator]} in quotes, and start a title with #"
    )


def _where(table: pa.Table, first_line: int, row: int) -> str:
    breaks = sum(pc.sum(pc.count_substring(cells[:row], "\n")).as_py() or 0 for cells in table.columns)
    return f"line {first_line + row + breaks}"
