"""The planner's durable state: every answer and report, in order, in SQLite."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tipoff_broker.errors import InputError

VERSION = 1

_TABLES = """
CREATE TABLE plan (version INTEGER, fingerprint TEXT, secret BLOB);
CREATE TABLE entries (
    round TEXT, step INTEGER, agent INTEGER, option TEXT, flag TEXT, outcome REAL, PRIMARY KEY (round, step)
) WITHOUT ROWID
"""


class Entry(NamedTuple):
    """An answer, which has a flag, or a report, which has an outcome."""

    agent: int
    option: str
    flag: str = ""
    outcome: float | None = None


class Journal:
    def __init__(self, path: Path | None, fingerprint: str, secret: bytes, fsync: bool) -> None:
        """`secret` is kept only by a new journal. An old one has its own."""
        self._path = path and Path(os.path.realpath(path))
        with contextlib.ExitStack() as undo:
            try:
                if path is not None and not path.exists():
                    path.touch(mode=0o600)
                self._db = sqlite3.connect(
                    path or ":memory:", timeout=1, isolation_level=None, check_same_thread=False
                )
                undo.callback(self._db.close)
                version, made_for, self.secret = self._open(fingerprint, secret, fsync)
            except OSError as error:
                raise InputError(f"can't keep the planner's state in {path}: {error.strerror}") from None
            except sqlite3.Error as error:
                busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
                why = "another planner is using it" if busy else error
                raise InputError(f"can't keep the planner's state in {path}: {why}") from None
            if version != VERSION:
                raise InputError(f"{path} has format version {version}, and this tipoff reads {VERSION}")
            if made_for != fingerprint:
                raise InputError(
                    f"{path} belongs to a planner with other priors, agents, friendships or mechanism; "
                    "give this plan a new state file"
                )
            undo.pop_all()

    def _open(self, fingerprint: str, secret: bytes, fsync: bool) -> tuple[int, str, bytes]:
        # The lock lasts as long as the process: two planners on one file could give an agent two answers.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self._db.execute("BEGIN EXCLUSIVE")
        if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            self._make_private()
            for table in _TABLES.split(";"):
                self._db.execute(table)
            self._db.execute("INSERT INTO plan VALUES (?, ?, ?)", (VERSION, fingerprint, secret))
        row: tuple[int, str, bytes] = self._db.execute(
            "SELECT version, fingerprint, secret FROM plan"
        ).fetchone()
        self._make_private()  # Not sooner: a file that is no planner's state is left as it is.
        self._db.execute("COMMIT")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute(f"PRAGMA synchronous = {'FULL' if fsync else 'NORMAL'}")
        return row

    def _make_private(self) -> None:
        """The files that SQLite adds later get the mode of the first."""
        for suffix in ("", "-journal", "-wal") if self._path else ():
            if (file := Path(f"{self._path}{suffix}")).is_file():
                file.chmod(0o600)

    def append(self, round: str, entry: Entry) -> None:
        step = "SELECT coalesce(max(step), 0) + 1 FROM entries WHERE round = ?"
        self._db.execute(f"INSERT INTO entries VALUES (?, ({step}), ?, ?, ?, ?)", (round, round, *entry))

    def entries(self, round: str) -> Iterator[Entry]:
        query = "SELECT agent, option, flag, outcome FROM entries WHERE round = ? ORDER BY step"
        return map(Entry._make, self._db.execute(query, (round,)))

    def close(self) -> None:
        self._db.close()
