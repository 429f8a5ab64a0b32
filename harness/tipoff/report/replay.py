"""The network of a run, with a slider that replays how an item spread and who was down.

Every frame is worked out here, as one digit a user. The limits below bound the page's size for any run.
"""

import json
from typing import Any

import numpy as np
from markupsafe import Markup

from tipoff.arrays import Bools, Ints, among, distinct
from tipoff.report.axes import Floats
from tipoff.report.canvas import BLUE, FAINT, ORANGE, PAPER, PINK
from tipoff.report.drawing import Drawing, outline
from tipoff.report.excerpt import MOST_USERS, Excerpt
from tipoff.report.markup import shortened, tag
from tipoff.report.spread import HOPS_PER_TICK, Spread, spreads, thinned
from tipoff.result import OUTAGE_CAUSES, Result
from tipoff.world import Lists
from tipoff_peer.protocol import NO_ITEM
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
_RECENT_TICKS = 4
_NEVER = np.iinfo(np.int32).max


class Replay:
    """A `live` one leads with what is spreading now, and always draws the same users, so it holds still."""

    def __init__(self, result: Result, *, live: bool = False) -> None:
        self._result = result
        items = spreads(result.records, MOST_ITEMS, result.summary["ticks"] - _RECENT_TICKS if live else 0)
        self.has_items = bool(items)
        self.partial = bool((result.records["event"] == Event.SUGGESTED).sum() < result.counts["suggested"])
        if not items or (self.partial and len(result.outages["user"])):
            items.append(Spread(NO_ITEM, result.records[:0], result.records[:0]))
        keep = items[0].paths(0 if live else MOST_USERS * 7 // 10)
        if isinstance(network := result.network, Lists):
            self._part = Excerpt.of_lists(network, keep)
        else:
            self._part = Excerpt.of_edges(len(result.user_ids), np.column_stack(network.ends()), keep)
        self._last = int(result.outages["start"].max(initial=max(result.summary["ticks"] - 1, 0)))
        self._until = np.where(result.outages["until"] < 0, _NEVER, result.outages["until"])
        changes = np.concatenate([result.outages["start"], self._until[self._until <= self._last]])
        self._changes = thinned(distinct(changes), MOST_OUTAGE_FRAMES)
        self._items = [self._frames(spread) for spread in items]

    def drawing(self) -> Drawing:
        """The last frame of the first item."""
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
            "hopsPerTick": HOPS_PER_TICK,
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
        start, tried, told = self._result.outages["start"], spread.tried, spread.told
        steps = thinned(np.union1d(spread.tried_at, spread.told_at), MOST_SPREAD_FRAMES)
        moments = np.unique(np.concatenate([steps, self._changes, [0, self._last]]))
        if self.partial and spread.item != NO_ITEM:
            # Past the last record, "not reached" would be a guess.
            moments = moments[moments < self._result.records["tick"].max() + 1]
        heard = np.where(tried["value"] > 0, _LIKED, _DISLIKED)
        states = np.where(tried["event"] == Event.EXPLORED, _FOUND, heard)

        frames = np.zeros((len(moments), len(self._part.rows)), np.uint8)
        drawn, dots = self._dots(tried["user"])
        frames[:, dots] = (spread.tried_at[drawn] <= moments[:, None]) * states[drawn]
        drawn, dots = self._dots(self._result.outages["user"])
        down = np.zeros((len(moments) + 1, frames.shape[1]), np.int32)
        np.add.at(down, (np.searchsorted(moments, start[drawn]), dots), 1)
        np.add.at(down, (np.searchsorted(moments, self._until[drawn]), dots), -1)
        frames[down.cumsum(axis=0)[:-1] > 0] = _DOWN

        drawn = self._dots(told["user"])[0] & self._dots(told["other"])[0]
        ends = (self._dots(told[end][drawn])[1] for end in ("other", "user"))
        totals = [_so_far(spread.tried_at[states == state], moments) for state in (_FOUND, _LIKED, _DISLIKED)]
        totals.append(_so_far(start, moments) - _so_far(self._until, moments))
        return {
            "name": shortened(self._result.item_ids[spread.item], 60)
            if spread.item != NO_ITEM
            else "(outages only)",
            "moments": moments.tolist(),
            "frames": [frame.tobytes().decode() for frame in frames + ord("0")],
            "tips": np.column_stack([np.searchsorted(moments, spread.told_at[drawn]), *ends]).tolist(),
            "totals": np.column_stack(totals if spread.item != NO_ITEM else totals[-1:]).tolist(),
        }

    def _dots(self, users: Ints) -> tuple[Bools, Ints]:
        """Which of these users are drawn, and the dots of those."""
        drawn = among(users, self._part.rows)
        return drawn, np.searchsorted(self._part.rows, users[drawn])


def _so_far(happened: Ints | Floats, moments: Floats) -> Ints:
    return np.searchsorted(np.sort(happened), moments, "right")
