"""The network of a run, with a slider that replays how an item spread and who was down.

Every frame is worked out here, as one digit a user. The limits below bound the page's size for any run.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from tipoff.arrays import Bools, Ints, among, distinct
from tipoff.outcome import Records
from tipoff.report.canvas import BLUE, FAINT, ORANGE, PAPER, PINK
from tipoff.report.drawing import Drawing, outline
from tipoff.report.excerpt import MOST_USERS, Excerpt
from tipoff.report.markup import shortened, tag
from tipoff.result import OUTAGE_CAUSES, Result
from tipoff.world import Lists
from tipoff_peer.protocol import BRINGS_ITEM
from tipoff_peer.records import Event

MOST_ITEMS = 30
MOST_SPREAD_FRAMES, MOST_OUTAGE_FRAMES = 100, 40
STATES = {
    "not reached": FAINT,
    "found it": ORANGE,
    "told, liked it": BLUE,
    "told, disliked it": PINK,
    "down": PAPER,
}
_FOUND, _LIKED, _DISLIKED, _DOWN = range(1, 5)
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Spread:
    """Where one item went. Each table has a user's first such record, in order of user."""

    name: str
    tried: Records
    told: Records

    @property
    def states(self) -> Ints:
        heard = np.where(self.tried["value"] > 0, _LIKED, _DISLIKED)
        return np.where(self.tried["event"] == Event.EXPLORED, _FOUND, heard)

    def paths(self) -> Ints:
        """A few whole paths from a finder, through which the item reached early users and late ones."""
        by_time = self.told["user"][np.argsort(self.told["tick"], kind="stable")]
        users: dict[int, None] = {}
        for user in _thinned(by_time, MOST_USERS // 4).tolist():
            while user not in users and len(users) < MOST_USERS * 0.7:
                users[user] = None
                at = np.searchsorted(self.told["user"], user)
                if at < len(self.told) and self.told["user"][at] == user:
                    user = int(self.told["other"][at])
        return np.fromiter(users, np.int64)


class Replay:
    """`steady` draws the same users whatever has happened, so that a live picture holds still."""

    def __init__(self, result: Result, *, steady: bool = False) -> None:
        self._result = result
        spreads = _widest_spreads(result)
        self.has_items = bool(spreads)
        spreads = spreads or [Spread("no item", result.records[:0], result.records[:0])]
        keep = spreads[0].paths()[: 0 if steady else None]
        if isinstance(network := result.network, Lists):
            self._part = Excerpt.of_lists(network, keep)
        else:
            self._part = Excerpt.of_edges(len(result.user_ids), np.column_stack(network.ends()), keep)
        self._last = int(result.outages["start"].max(initial=max(result.summary["ticks"] - 1, 0)))
        self._until = np.where(result.outages["until"] < 0, _NEVER, result.outages["until"])
        self._items = [self._frames(spread) for spread in spreads]

    def drawing(self) -> Drawing:
        """The last frame of the item that went furthest."""
        rows, first = self._part.rows, self._items[0]
        states = np.array(list(first["frames"][-1]), int)
        rest, *labels = STATES
        shown = labels if self.has_items else labels[-1:]
        return Drawing(
            self._result.user_ids,
            self._part,
            {label: rows[states == list(STATES).index(label)] for label in shown},
            rest=rest if self.has_items else "up",
            colours=[STATES[label] for label in shown],
            trace=rows[np.array(first["tips"], int).reshape(-1, 3)[:, 1:]],
            width=1000,
            height=540 if len(rows) > 30 else 360,
        )

    def controls(self) -> Markup:
        outages = self._result.outages
        killed = (outages["cause"] == OUTAGE_CAUSES.index("kill")) & (self._until > self._last)
        data = {
            "paints": [(fill, outline(fill)) for fill in STATES.values()],
            "items": self._items,
            "rows": self._part.rows.tolist(),
            "killed": np.intersect1d(outages["user"][killed], self._part.rows).tolist(),
        }
        choice = tag("select", *(tag("option", item["name"]) for item in self._items), aria_label="Item")
        return tag(
            "div",
            tag("label", "Item ", choice, hidden=None if self.has_items else ""),
            tag("button", "Play", class_="play"),
            Markup('<input type="range" min="0" aria-label="Tick">'),
            tag("output"),
            class_="replay",
            data_replay=json.dumps(data, separators=(",", ":")),
        )

    def _frames(self, spread: Spread) -> dict[str, Any]:
        outages, tried, told = self._result.outages, spread.tried, spread.told
        changes = distinct(np.concatenate([outages["start"], self._until[self._until <= self._last]]))
        steps = distinct(np.concatenate([tried["tick"], told["tick"]]))
        chosen = [_thinned(steps, MOST_SPREAD_FRAMES), _thinned(changes, MOST_OUTAGE_FRAMES)]
        ticks = distinct(np.concatenate([*chosen, [0, self._last]]))

        frames = np.zeros((len(ticks), len(self._part.rows)), np.uint8)
        drawn, dots = self._dots(tried["user"])
        frames[:, dots] = (tried["tick"][drawn] <= ticks[:, None]) * spread.states[drawn]
        drawn, dots = self._dots(outages["user"])
        down = np.zeros((len(ticks) + 1, frames.shape[1]), np.int32)
        np.add.at(down, (np.searchsorted(ticks, outages["start"][drawn]), dots), 1)
        np.add.at(down, (np.searchsorted(ticks, self._until[drawn]), dots), -1)
        frames[down.cumsum(axis=0)[:-1] > 0] = _DOWN

        told = told[self._dots(told["user"])[0] & self._dots(told["other"])[0]]
        tips = [
            np.searchsorted(ticks, told["tick"]),
            self._dots(told["other"])[1],
            self._dots(told["user"])[1],
        ]
        totals = [
            _so_far(tried["tick"][spread.states == state], ticks) for state in (_FOUND, _LIKED, _DISLIKED)
        ]
        totals.append(_so_far(outages["start"], ticks) - _so_far(self._until, ticks))
        return {
            "name": shortened(spread.name, 60),
            "ticks": ticks.tolist(),
            "frames": [frame.tobytes().decode() for frame in frames + ord("0")],
            "tips": np.column_stack(tips).tolist(),
            "totals": np.column_stack(totals).tolist(),
        }

    def _dots(self, users: Ints) -> tuple[Bools, Ints]:
        """Which of these users are drawn, and the dots of those."""
        drawn = among(users, self._part.rows)
        return drawn, np.searchsorted(self._part.rows, users[drawn])


def _widest_spreads(result: Result) -> list[Spread]:
    records = result.records
    event, item = (np.ascontiguousarray(records[name]) for name in ("event", "item"))
    tried = (event == Event.SUGGESTED) | ((event == Event.EXPLORED) & (records["value"] > 0))
    items, counts = np.unique(item[tried], return_counts=True)
    widest = items[np.argsort(-counts, kind="stable")[:MOST_ITEMS]]
    told = (event == Event.RECEIVED) & np.isin(records["kind"], BRINGS_ITEM)
    chosen = np.isin(item, widest)
    tries, tips = records.compress(tried & chosen), records.compress(told & chosen)
    spreads = []
    for number in widest.tolist():
        first_tries, first_tips = (_first_of_each_user(rows, number) for rows in (tries, tips))
        # A tip that comes back to a finder spread nothing.
        finders = first_tries["user"][first_tries["event"] == Event.EXPLORED]
        spreads.append(
            Spread(result.item_ids[number], first_tries, first_tips[~among(first_tips["user"], finders)])
        )
    return spreads


def _first_of_each_user(records: Records, item: int) -> Records:
    rows = records.compress(records["item"] == item)
    return rows.take(np.unique(rows["user"], return_index=True)[1])


def _thinned(values: Ints, most: int) -> Ints:
    return values.take(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int))


def _so_far(happened: Ints, ticks: Ints) -> Ints:
    return np.searchsorted(np.sort(happened), ticks, "right")
