"""A person's home folder: a format version, and one SQLite file that only its owner can read."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tipoff_broker.errors import InputError
from tipoff_broker.folder import check_format, claim, drafting

FORMAT = 1
_FILE = "peer.sqlite"
_BUSY_SECONDS = 60


class Home:
    """Any number of processes may have one home open."""

    def __init__(self, folder: Path) -> None:
        check_format(folder, FORMAT)
        self.folder, file = folder, folder / _FILE
        if not file.exists():
            raise InputError(f"there is no peer in {folder}; make one with `tipoff peer init`")
        if file.stat().st_mode & 0o077:  # A copy from a backup may have lost its mode.
            file.chmod(0o600)
        self._db = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)
        self._db.row_factory = sqlite3.Row
        # A letter is acknowledged once it is committed, and its sender then forgets it.
        self.run("PRAGMA synchronous = FULL")

    @classmethod
    def create(cls, folder: Path, **settings: str) -> "Home":
        claim(folder, FORMAT)
        # Built aside and linked into place, so that a crash leaves a whole peer or none.
        with drafting(folder / _FILE) as draft:
            with closing(sqlite3.connect(draft)) as db:
                db.executescript("BEGIN;" + Path(__file__).with_name("schema.sql").read_text())
                db.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
                db.commit()
                db.execute("PRAGMA journal_mode = WAL")
            # Opening takes room too. A disk that lacks it must fail here, while there is still no peer.
            cls(draft.parent).close()
            try:
                os.link(draft, folder / _FILE)
            except FileExistsError:
                raise InputError(f"there is already a peer in {folder}") from None
        return cls(folder)

    def close(self) -> None:
        self._db.close()

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def row(self, sql: str, *values: object) -> Any:
        """The first row, or None."""
        return self.run(sql, *values).fetchone()

    def value(self, sql: str, *values: object) -> Any:
        row = self.row(sql, *values)
        return row and row[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    def setting(self, name: str) -> str:
        return str(self.value("SELECT value FROM settings WHERE name = ?", name))

    @property
    def revision(self) -> int:
        """Changes whenever another `Home` writes to this folder."""
        return int(self.value("PRAGMA data_version"))

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one. Never await inside."""
        if self._db.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self._db:
            yield
