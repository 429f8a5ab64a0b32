"""The finished runs of a sweep, on disk from the moment that each ends."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tipoff.sweeping.task import FINISHED, Row, Run
from tipoff_broker.errors import InputError
from tipoff_broker.folder import writing_to

FORMAT = 1
FILE = "data/sweep.sqlite"

Heading = dict[str, Any]
"""What the sweep is: `identity`, by which it is told from others, and what its tables need."""

# The lock keeps a second sweep out, and goes with the process however that ends.
_OPEN = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS sweep (format INTEGER PRIMARY KEY, heading TEXT);
CREATE TABLE IF NOT EXISTS runs (point INTEGER, repeat INTEGER, row TEXT, PRIMARY KEY (point, repeat));
"""


class Journal:
    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self._database, self._folder = database, folder
        database.executescript(_OPEN)
        version, heading = database.execute("SELECT * FROM sweep").fetchone() or (FORMAT, "null")
        if version > FORMAT:
            raise InputError(f"{folder} has format {version}, which needs a newer tipoff")
        self.heading: Heading | None = json.loads(heading)
        stored = database.execute("SELECT * FROM runs")
        self.rows: dict[Run, Row] = {Run(point, repeat): json.loads(row) for point, repeat, row in stored}

    def begin(self, heading: Heading) -> None:
        """Carry on with this sweep. A folder in which nothing has finished may take another."""
        self.rows = {run: row for run, row in self.rows.items() if row["verdict"] in FINISHED}
        if self.heading and self.rows:
            old, new = self.heading["identity"], heading["identity"]
            if changed := [part for part in new if old.get(part) != new[part]]:
                raise InputError(
                    f"{self._folder} holds a different sweep (changed: {', '.join(changed)});"
                    " give another folder"
                )
            if heading["repeats"] <= max(run.repeat for run in self.rows):
                raise InputError(
                    f"{self._folder} holds this sweep with {self.heading['repeats']:,} repeats;"
                    " ask for as many or more, or give another folder"
                )
        with self._database:
            self._database.execute(
                "DELETE FROM runs WHERE json_extract(row, '$.verdict') NOT IN (?, ?)", FINISHED
            )
            self._database.execute("REPLACE INTO sweep VALUES (?, ?)", (FORMAT, json.dumps(heading)))
        self.heading = heading

    def record(self, run: Run, row: Row) -> None:
        with self._database:
            self._database.execute("REPLACE INTO runs VALUES (?, ?, ?)", (*run, json.dumps(row)))
        self.rows[run] = row


@contextmanager
def opened(folder: Path | None) -> Iterator[Journal]:
    """With no folder, a journal that is not kept."""
    if folder:
        with writing_to(folder):
            (folder / FILE).parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / FILE if folder else ":memory:", timeout=0.5)) as database:
            yield Journal(database, folder)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another sweep is running in {folder}") from None
        raise InputError(f"cannot use {folder}/{FILE}: {error}") from None


def home(parent: Path, name: str) -> Path:
    """The folder itself if it is new, empty or a sweep's. If it holds anything else, `name` inside it."""
    free = not parent.is_dir() or all(path == parent / "data" for path in parent.rglob("*"))
    return parent if free or (parent / FILE).exists() else parent / name
