"""The readers of likes, groups, tags, finds and plain numbers."""

import math

import numpy as np
from numpy.typing import NDArray

from tipoff.arrays import pair
from tipoff.inputs.files import Unreadable, reading, state
from tipoff.inputs.model import Codes, Column, Columns, Notes, Pairs, Source, counted, distinct, quote
from tipoff.inputs.names import is_total, is_verdict
from tipoff.inputs.numbers import as_stored, check_decimals, is_mostly_numbers, to_numbers
from tipoff.inputs.rows import complete, named, open_table, select
from tipoff.inputs.shapes import check_pairs

_ANSWERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_likes(source: Source, columns: Columns | None = None, like_from: float | None = None) -> Pairs:
    """(user, item) pairs: every row, or those rated `like_from` or more.

    Of repeated ratings the highest counts. The labels also keep users and items with only lower ones.
    """
    with reading(source, "likes"):
        rows = _Rows(source, ("user", "item", "rating"), columns)
        ratings = rows.ratings(needed=like_from is not None)
        rated = rows.distinct(rows.kept)
        if like_from is None or ratings is None:
            return rows.pairs(rated)
        if not math.isfinite(like_from):
            raise Unreadable(f"like_from must be a number, not {like_from}")
        if not (rows.table.names or "rating" in rows.columns):
            check_decimals(rows.table, rows.chosen["rating"], ratings, like_from)
        least = as_stored(like_from, rows.table.cells(rows.chosen["rating"]).type)
        liked = rows.distinct(rows.kept & (ratings >= least))
        unrated = np.count_nonzero(rows.kept & np.isnan(ratings))
        notes = {"below_like_from": len(rated) - len(liked)} | counted(unrated_rows=unrated)
        return rows.pairs(liked, notes | {"repeats": int(rows.kept.sum()) - len(rated)})


def read_members(source: Source, columns: Columns | None = None) -> Pairs:
    """(user, group) pairs. A user may be in several groups."""
    return _read_pairs(source, ("user", "group"), columns)


def read_tags(source: Source, columns: Columns | None = None) -> Pairs:
    """(item, tag) pairs."""
    return _read_pairs(source, ("item", "tag"), columns)


def read_finds(source: Source, columns: Columns | None = None) -> Pairs:
    """(user, item) pairs, each where the source first mentions it."""
    with reading(source, "finds"):
        rows = _Rows(source, ("user", "item"), columns)
        found = np.column_stack([rows.left.codes[rows.kept], rows.right.codes[rows.kept]])
        _, first = np.unique(pair(found[:, 0], found[:, 1]), return_index=True)
        return rows.pairs(found[np.sort(first)])


def read_numbers(source: Source, column: str | int | None = None) -> NDArray[np.float64]:
    """The numbers in a column, in order. Empty cells are skipped."""
    columns = {} if column is None else {"number": column}
    with reading(source, "numbers"):
        table = open_table(source, columns, single=True)
        if column is None and table.width == 1:
            columns = {"number": 0}
        elif column is None and table.names is None:
            raise Unreadable(
                f"it has {table.width} columns and no header; choose one by its position, from 0, or, if "
                "these are numbers with decimal commas, add a header"
            )
        table, chosen = select(table, ("number",), columns)
        values = to_numbers(table, table.encode(chosen["number"]), "value")
        if np.isnan(values).all():
            raise Unreadable("it has no numbers")
        if chosen["number"] and is_total(str(table.cells(0)[-1])):
            raise Unreadable(
                "this row is a total, not one of the values; delete it", table.where(len(values) - 1)
            )
        return values[~np.isnan(values)]


def _read_pairs(source: Source, roles: tuple[str, str], columns: Columns | None) -> Pairs:
    with reading(source, f"{roles[1]}s"):
        rows = _Rows(source, roles, columns)
        return rows.pairs(rows.distinct(rows.kept))


class _Rows:
    """A table's two columns of ids, and which of its rows hold a pair."""

    def __init__(self, source: Source, roles: tuple[str, ...], columns: Columns | None) -> None:
        self.source, self.columns = source, columns or {}
        self.table, self.chosen = select(open_table(source, self.columns), roles, self.columns)
        positions = [self.chosen[role] for role in roles[:2]]
        ids = [self.table.ids(position) for position in positions]
        self.kept, self.notes = complete(self.table, positions, *ids)
        if not (self.columns or self.table.names):
            check_pairs(self.table, *ids, users=roles[0] == "user")
        self.left, self.right = map(named, ids)
        if not self.kept.any():
            raise Unreadable(f"no row has both {roles[0]} and {roles[1]} ({self.table.notes['columns']})")

    def ratings(self, *, needed: bool) -> NDArray[np.float64] | None:
        """They are checked even if not needed: a word among them is the sign of a row that has slipped."""
        if "rating" not in self.chosen:
            if needed:
                raise Unreadable(
                    "like_from needs ratings; choose their column with `columns`, as rating=NAME"
                )
            return None
        column = self.table.encode(self.chosen["rating"])
        answers = any(column.labels) and all(not text or text.lower() in _ANSWERS for text in column.labels)
        if not (
            needed or answers or self.table.names or "rating" in self.columns or is_mostly_numbers(column)
        ):
            self.table.notes["columns"] = str(self.table.notes["columns"]).rpartition(", ")[0]
            return None
        column.codes[~self.kept] = -1
        if verdict := answers or is_verdict(self.table.title(self.chosen["rating"])):
            column = Column([_ANSWERS.get(text.lower(), text) for text in column.labels], column.codes)
        values = to_numbers(self.table, column, "rating", exact=needed)
        if needed and np.isnan(values).all():
            raise Unreadable(
                f"like_from needs ratings, but {quote(self.table.title(self.chosen['rating']))} is empty"
            )
        if verdict and not needed and (values <= 0).any():
            raise Unreadable(
                "this row says that it is no like; set like_from to 1 to leave such rows out",
                self.table.where(int((values <= 0).argmax())),
            )
        return values

    def distinct(self, rows: NDArray[np.bool_]) -> Codes:
        return distinct(self.left.codes[rows], self.right.codes[rows])

    def pairs(self, pairs: Codes, notes: Notes | None = None) -> Pairs:
        rows = int(self.kept.sum())
        state(self.source, self.table.notes)
        return Pairs(
            Column(self.left.labels, pairs[:, 0].copy()),
            Column(self.right.labels, pairs[:, 1].copy()),
            self.table.notes | {"rows": rows, "repeats": rows - len(pairs)} | self.notes | (notes or {}),
        )
