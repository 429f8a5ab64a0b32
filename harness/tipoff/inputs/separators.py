"""Tells from a file's first rows what separates their fields."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from tipoff.inputs.files import Unreadable
from tipoff.inputs.names import is_usual

SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    "::": "double colons",
    " ": "spaces",
}
"""Of two that fit equally well, the earlier wins: it is less likely to be part of a value."""

_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*+|\.\d++)(?:[eE][-+]?\d+)?")
_LAST_OF_THREE = re.compile(r"\s*+(?:[^\s,]++\s++|(?!)){2,}+-?\d++,\d++\s*")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line or separator == "::" or len(line) > csv.field_size_limit():
        return [cell.strip() for cell in line.split(separator) if cell or separator != " "]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def find_separator(sample: Sequence[str], *, single: bool) -> str:
    """`single` says that one column is enough, as in a list of numbers."""
    if single and _is_one_column(sample):
        return "\t"
    sample = [re.sub(r'(?<![^\s,;|])"(?:[^"]|""|(?!))*+"(?![^\s,;|])', _unmarked, line) for line in sample]
    # The comma in `ann dune 4,5` separates nothing.
    sample = [line.replace(",", ".") if _LAST_OF_THREE.fullmatch(line) else line for line in sample]
    splits = {mark: [split(line, mark) for line in sample] for mark in SEPARATORS}
    blanks = splits.pop(" ")
    best = max(splits, key=lambda mark: _fit(splits[mark]))
    rows = splits[best]
    named, share = _fit(rows)
    if not (named or share) or (not named and _fit(blanks)[0] and len(rows[0]) == 1 and _are_even(blanks)):
        return " "
    spaced = all(" " in "".join(row[:2]) for row in rows)
    if best == "\t" and spaced and all(is_number(cell) for row in blanks for cell in row):
        return " "  # KONECT mixes tabs and spaces within a row.
    if _are_even(blanks) and not named:
        if min(map(len, rows)) == 1:
            return " "  # The mark is in a few of the ids, or tabs and spaces take turns.
        if best == "\t" and all(row[0] and row[-1] for row in rows) and any("" in row for row in rows):
            return " "  # The tabs only line things up.
        if best in ("|", "::") and spaced:
            raise _doubt(" ", best)
    bare_commas = all(re.search(r"(?<!\d),\S|,[^\d\s]", line) for line in sample)
    if best == ";" and not named and bare_commas and _are_even(splits[","]):
        raise _doubt(",", best)
    return best


def _doubt(one: str, other: str) -> Unreadable:
    return Unreadable(
        f"either {SEPARATORS[one]} or {SEPARATORS[other]} may separate its fields; add a header"
    )


def _unmarked(quoted: re.Match[str]) -> str:
    return re.sub(r'[\s,;|:"]', "_", quoted[0][1:-1]) or "_"


def _are_even(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def _is_one_column(sample: Sequence[str]) -> bool:
    """Whether these are single numbers. If every line has a comma, it is not taken for a decimal one."""
    if any(mark in sample[0] for mark in "\t;") or all("," in line for line in sample):
        return False
    if "," in sample[0] and not is_number(sample[0].strip()):
        return False
    values = [line.strip(' \t"') for line in sample[1:] or sample]
    return 2 * sum(map(is_number, values)) > len(values)


def _fit(rows: list[list[str]]) -> tuple[bool, float]:
    """Whether the first row falls into usual names, and the share of rows that agree on being split."""
    parted = sum(len(row) > 1 for row in rows)
    width, alike = Counter(map(len, rows)).most_common(1)[0]
    named = sum(map(is_usual, rows[0][:50])) > 1 and parted >= min(2, len(rows))
    if width > 1:
        return named, alike / len(rows)
    return named, parted / len(rows) if 2 * parted >= len(rows) else 0
