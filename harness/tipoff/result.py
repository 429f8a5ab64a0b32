"""A finished run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tipoff.arrays import Ints
from tipoff.outcome import Records
from tipoff.world import Ids, Network
from tipoff_broker.errors import InputError
from tipoff_peer import Kind
from tipoff_peer.records import Event

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT = 1
"""Of the run folder."""
EXIT_CODES = {"valid": 0, "invalid": 1, "unknown": 3}
OUTAGE_CAUSES = ("kill", "pause", "disconnect")


@dataclass(repr=False)
class Result:
    summary: dict[str, Any]
    """What `--json` prints and result.json holds. docs/results.md lists its keys."""
    user_ids: Ids
    item_ids: Ids
    network: Network
    by_tick: dict[str, Ints]
    """One column per count."""
    by_user: dict[str, Ints]
    """One column per count, and `received`, `wanted`, `degree`, `group` and `dead`."""
    outages: dict[str, Ints]
    """Columns `user`, `cause` (an index into `OUTAGE_CAUSES`), `start` and `until` (-1 for never)."""
    records: Records
    """See `tipoff_peer.records`. A very large simulation keeps them for its first few items at most."""
    folder: Path | None = None

    @property
    def verdict(self) -> str:
        verdict: str = self.summary["verdict"]
        return verdict

    @property
    def counts(self) -> dict[str, Any]:
        counts: dict[str, Any] = self.summary["counts"]
        return counts

    @property
    def recorded(self) -> str:
        """Either "everything", or the part of a large simulation that `records` holds."""
        recorded: str = self.summary["cluster"].get("recorded", "everything")
        return recorded

    @cached_property
    def ticks(self) -> "DataFrame":
        return _frame(self.tick_columns())

    @cached_property
    def users(self) -> "DataFrame":
        return _frame({"user": self.user_ids.names, **self.by_user})

    @cached_property
    def events(self) -> "DataFrame":
        """The records, with ids and names in place of numbers."""
        from pandas import Categorical, Index

        if self.recorded != "everything":
            raise InputError(
                f"this simulation was too large to keep every event, and recorded {self.recorded};"
                " run it again with cluster.all_events = true"
            )
        names: dict[str, Sequence[str]] = {
            "user": self.user_ids.names,
            "other": self.user_ids.names,
            "item": self.item_ids.names,
            "event": [event.name.lower() for event in Event],
            "kind": [kind.name.lower() for kind in Kind],
        }
        events = _frame({name: self.records[name] for name in self.records.dtype.names or ()})
        for name, labels in names.items():
            events[name] = Categorical.from_codes(self.records[name], Index(labels))
        return events.sort_values("tick", kind="stable", ignore_index=True)

    def tick_columns(self) -> dict[str, Any]:
        return {"tick": np.arange(self.summary["ticks"]), **self.by_tick}

    def user_columns(self) -> dict[str, Any]:
        """For a CSV file, where numbered ids look the same without being made into text."""
        return {"user": self.user_ids.written or np.arange(len(self.user_ids)), **self.by_user}

    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write the run folder, and return where it is. An earlier run is never overwritten."""
        from tipoff import run_folder

        return run_folder.save(self, run_folder.claim(folder))

    def __repr__(self) -> str:
        counts = ", ".join(f"{self.counts[name]:,} {name}" for name in ("samples", "messages", "spam"))
        return f"<Result {self.verdict}: {len(self.user_ids):,} users, {counts}>"

    def _repr_html_(self) -> str:
        from tipoff.report.run_page import run_page

        return run_page(self)._repr_html_()


def _frame(columns: dict[str, Any]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(columns)
