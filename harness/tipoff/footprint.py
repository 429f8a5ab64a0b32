"""How much memory and work a run will take, worked out before anything is built."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import psutil

from tipoff.scenario import (
    MAX_TICKS,
    GraphFile,
    GroupTastes,
    MailingLists,
    ScaleFree,
    Scenario,
    Search,
    Stream,
    TopicTastes,
)
from tipoff.world import Graph, World
from tipoff.world.build import DEFAULT_GROUPS, DEFAULT_USERS
from tipoff_broker.errors import InputError

# Bytes of peak memory over a whole command, measured and rounded up.
_PER_USER, _PER_LINK, _PER_ITEM, _PER_LISTED_LIKE, _PER_FIND, _PER_TICK = 450, 50, 80, 50, 100, 600
_PER_PEER, _PER_RECORD, _PER_HASHED_MARK = 1500, 160, 36

_ADVICE = ". With `--on sim`, the three classic protocols need no records, if the only faults are kills"
_CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_bytes() -> int:
    """What the machine has free, or what is left of a container's limit if that is less."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # No cgroup, or the limit is "max".
        free = min(free, int((_CGROUP / "memory.max").read_text()) - psutil.Process().memory_info().rss)
    return free


def record_budget() -> int:
    """How many rows a run may record and still count in the memory that is free now."""
    return free_bytes() // _PER_RECORD


def require(needed_bytes: float, purpose: str, advice: str = "") -> None:
    if needed_bytes > (free := free_bytes()):
        raise InputError(
            f"this scenario needs about {needed_bytes / 1e9:,.1f} GB of memory for {purpose},"
            f" and {free / 1e9:,.1f} GB is free{advice}"
        )


@dataclass(frozen=True)
class Size:
    """Expected numbers. Those that come from a file are 0 until it has been read."""

    scenario: Scenario
    users: float
    links: float
    """Ends of edges, or memberships of lists."""
    degree: float
    items: float
    likers: float
    """Of the average item."""
    listed: float
    found_items: float = 0
    """Those that a file of finds names."""

    @classmethod
    def before_building(cls, scenario: Scenario) -> Self:
        network, tastes = scenario.network, scenario.tastes
        generated = tastes if isinstance(tastes, GroupTastes | TopicTastes) else None
        groups = (generated and generated.groups) or DEFAULT_GROUPS
        if isinstance(network, ScaleFree):
            users, links = _scale_free(network)
            degree = links / max(1, users)
        elif isinstance(network, GraphFile) or network.path:
            users = links = degree = 0
        else:
            users = network.users or DEFAULT_USERS
            links, degree = users * (1 + network.overlap), users / groups
        listed = likers = 0.0
        if isinstance(tastes, GroupTastes):
            listed = users * tastes.personal_items
            likers = (listed + users * tastes.group_items) / tastes.items
        elif isinstance(tastes, TopicTastes):
            likers = users * (tastes.like_inside + (groups - 1) * tastes.like_outside) / groups
        return cls(
            scenario, users, links, degree, max(generated.items, groups) if generated else 0, likers, listed
        )

    @classmethod
    def of(cls, world: World) -> Self:
        network, tastes, items = world.network, world.tastes, len(world.items)
        links = len((network.neighbours if isinstance(network, Graph) else network.joined).values)
        degree, likers = float(network.degrees.mean()), float(tastes.expected_likers.sum()) / max(1, items)
        found = len(world.listed_finds.released) if world.listed_finds else 0
        return cls(
            world.scenario, len(world.users), links, degree, items, likers, len(tastes.listed.values), found
        )

    @property
    def released(self) -> float:
        stream = self.scenario.workload
        if not isinstance(stream, Stream):
            return 0
        return min(self.found_items if stream.finds else self.items, stream.max_items or math.inf)

    @property
    def finds(self) -> float:
        stream = self.scenario.workload
        return self.released * min(self.likers, stream.finders) if isinstance(stream, Stream) else 0

    @property
    def tries(self) -> float:
        """Roughly how many items a search has the users try."""
        tastes, kind, search = self.scenario.tastes, self.scenario.protocol.kind, self.scenario.workload
        if not self.scenario.goal:
            return 0
        if not isinstance(tastes, GroupTastes) or self.scenario.goal == 1:
            return 5 * self.users
        alone, groups = tastes.items / tastes.group_items, tastes.groups or DEFAULT_GROUPS
        if kind == "polling":
            return groups * alone + self.users * min(alone, 0.5 * groups * math.log(self.users + 1))
        if isinstance(self.scenario.network, MailingLists):
            together = isinstance(search, Search) and search.samplers == "all"
            draws = alone + together * self.users / groups
            liked = draws * (tastes.group_items + tastes.personal_items) / tastes.items
            return groups * draws + self.users * min(liked, tastes.items)
        return self.users * alone / 2

    @property
    def copies(self) -> float:
        """How many tips arrive, if each item reaches all who like it."""
        protocol = self.scenario.protocol
        if protocol.kind == "polling" or self.scenario.tastes is None:
            return 0
        if protocol.kind == "mailing-list":
            return self.finds * self.degree
        forwarders = self.likers + protocol.options.get("forward_disliked", 0) * (self.users - self.likers)
        return float((self.users if self.scenario.goal else self.released * forwarders) * self.degree)

    @property
    def records(self) -> float:
        """Roughly how many rows the protocol classes would write."""
        return self.finds + self.copies + self.tries * (3 if self.scenario.protocol.kind == "polling" else 1)

    def memory_bytes(self, *, compiled: bool) -> float:
        return sum(self._needs(compiled).values())

    def require_memory(self, *, compiled: bool) -> None:
        needs = self._needs(compiled)
        most = max(needs, key=needs.__getitem__)
        advice = _ADVICE if most.endswith("records") else ""
        require(sum(needs.values()), f"{self.users:,.0f} users, most of it for {most}", advice)

    def _needs(self, compiled: bool) -> dict[str, float]:
        """Bytes, by what they are for."""
        stream, network = self.scenario.workload, self.scenario.network
        ticks = self.released / stream.items_per_tick if isinstance(stream, Stream) else 0
        turns = min(self.tries, MAX_TICKS) * (isinstance(stream, Search) and stream.samplers != "all")
        needs = {
            "their counts": self.users * (_PER_USER + _PER_PEER * (not compiled)),
            f"{self.links / 2:,.0f} edges": self.links * _PER_LINK,
            f"{self.items:,.0f} items": self.items * _PER_ITEM + ticks * _PER_TICK,
            f"some {turns:,.0f} turns": turns * _PER_TICK,
            f"{self.listed:,.0f} listed likes": self.listed * _PER_LISTED_LIKE,
            f"{self.finds:,.0f} finds": self.finds * _PER_FIND,
        }
        if compiled:
            marks = min(self.tries * _PER_HASHED_MARK, self.users * self.items / 4)
            needs[f"some {self.tries:,.0f} samples"] = marks
        else:
            # On a graph most items may die out, and the run is cut short if they don't.
            certain = self.records - self.copies * (not isinstance(network, MailingLists))
            needs[f"some {certain:,.0f} event records"] = certain * _PER_RECORD
        return needs


@lru_cache
def _scale_free(network: ScaleFree) -> tuple[float, float]:
    """Users and ends of edges, summed over a few hundred degrees, since an absurd graph has billions."""

    def at(alpha: float) -> tuple[float, float]:
        top = math.floor(math.exp(alpha / network.beta) + 1e-9)
        bounds = np.unique(np.geomspace(network.min_degree, max(network.min_degree, top + 1.0), 400).round())
        degrees = (bounds[:-1] + bounds[1:] - 1) / 2
        nodes = np.floor(np.exp(alpha - network.beta * np.log(degrees)) + 1e-9) * np.diff(bounds)
        return float(nodes.sum()), float(nodes @ degrees)

    if network.alpha is not None:
        return at(network.alpha)
    users = network.users or DEFAULT_USERS
    low, high = 0.0, network.beta * math.log(users + network.min_degree)
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (low, middle) if at(middle)[0] >= users else (middle, high)
    return users, at(high)[1]
