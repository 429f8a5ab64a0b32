"""Each peer's own record of what it read and did, written before it publishes the outcome.

A protocol is deterministic, so replaying these inputs rebuilds its state and every packet that it sent.
"""

import marshal
import sqlite3
from collections.abc import Sequence
from pathlib import Path

Step = tuple[int, list[tuple[int, bytes]], list[int], bool]
"""Tick, the packets read as (sender, payload), finds, and whether the user explores."""
Scene = dict[str, list[tuple[int, bytes]]]
"""A turn of the planner's game: the private packets `read` and all those `sent`, each with its other end."""


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = sqlite3.connect(path)
        # It has to outlive its process, not its machine, so nothing waits for the disk.
        self._database.executescript("""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA synchronous = OFF;
            PRAGMA journal_mode = WAL;
            CREATE TABLE IF NOT EXISTS steps (user INTEGER NOT NULL, step BLOB NOT NULL);
        """)

    def append(self, steps: Sequence[tuple[int, Step | Scene]]) -> None:
        with self._database:
            rows = ((user, marshal.dumps(step)) for user, step in steps)
            self._database.executemany("INSERT INTO steps VALUES (?, ?)", rows)

    def of(self, user: int) -> list[Step | Scene]:
        # Most runs never read the journal, and are quicker without the index.
        self._database.execute("CREATE INDEX IF NOT EXISTS by_user ON steps (user)")
        rows = self._database.execute("SELECT step FROM steps WHERE user = ? ORDER BY rowid", (user,))
        return [marshal.loads(step) for (step,) in rows]

    def discard(self) -> None:
        self._database.close()
        self._path.unlink()
