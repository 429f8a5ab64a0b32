"""From a scenario and its files to a `World`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tipoff.arrays import Ints, Rows, occurrence
from tipoff.scenario import (
    GraphFile,
    GroupTastes,
    MailingLists,
    ScaleFree,
    Scenario,
    Stream,
    TastesFile,
    TopicTastes,
)
from tipoff.world import scale_free
from tipoff.world.finds import Finds, drawn_finds, timetable
from tipoff.world.ids import Ids
from tipoff.world.networks import Graph, Lists, Network
from tipoff.world.sources import Sources, numbers
from tipoff.world.tastes import NO_GROUP, Tastes, personal_likes
from tipoff_broker.errors import InputError
from tipoff_peer import Catalogue, Seat, draws

if TYPE_CHECKING:
    from tipoff.inputs import Pairs

DEFAULT_USERS = 200
DEFAULT_GROUPS = 4
_NOTHING = np.zeros(0, np.int32)


@dataclass(frozen=True)
class World:
    scenario: Scenario
    users: Ids
    items: Ids
    network: Network
    tastes: Tastes
    tags: Rows | None
    """Each item's tags."""
    listed_finds: Finds | None
    notes: dict[str, Any]
    """What was read, merged, dropped or unmatched, by file."""

    @cached_property
    def finds(self) -> Finds:
        """Empty in a search."""
        workload = self.scenario.workload
        if not isinstance(workload, Stream) or self.scenario.tastes is None:
            return Finds(_NOTHING, _NOTHING, _NOTHING)
        return self.listed_finds or drawn_finds(workload, self.tastes)

    @cached_property
    def catalogue(self) -> Catalogue:
        keys = None if self.items.written is None else self.items.keys.tolist()
        tags = (
            {item: self.tags[item] for item in np.flatnonzero(self.tags.lengths).tolist()}
            if self.tags
            else {}
        )
        return Catalogue(self.scenario.seed, len(self.users), len(self.items), keys, tags)

    def seat(self, user: int) -> Seat:
        return Seat(self.catalogue, user, int(self.users.keys[user]), self.network.circles(user))


def build_world(scenario: Scenario, *, graph: Any = None, likes: Any = None) -> World:
    """`graph` (networkx, or a data frame) and `likes` (a data frame) stand in for the scenario's paths."""
    sources = Sources.read(scenario, graph, likes)
    counts = _degree_counts(scenario, sources)
    users = sources.users(_generated_users(scenario, sources, counts))
    tastes = _tastes(scenario, sources, users)
    network = _network(scenario, sources, tastes, counts)
    tags, finds = _tags(scenario, sources, tastes), _finds(scenario, sources, tastes)
    return World(scenario, users, tastes.items, network, tastes, tags, finds, sources.notes)


def _generated_users(scenario: Scenario, sources: Sources, counts: Ints | None) -> int | None:
    """How many users the network makes up. None if it takes them from a file."""
    section = scenario.network
    if counts is not None:
        return int(counts.sum())
    if isinstance(section, GraphFile) or sources.lists:
        return None
    return section.users or (None if sources.likes or sources.groups else DEFAULT_USERS)


def _degree_counts(scenario: Scenario, sources: Sources) -> Ints | None:
    """The scale-free graph's degrees, if the scenario sets its size."""
    section = scenario.network
    if not isinstance(section, ScaleFree):
        return None
    if section.alpha is None:
        users = section.users or (None if sources.likes or sources.groups else DEFAULT_USERS)
        return None if users is None else scale_free.counts_for(users, section.beta, section.min_degree)
    counts = scale_free.degree_counts(section.alpha, section.beta, section.min_degree)
    if not counts.any():
        raise InputError(
            f"network.alpha: {section.alpha} gives no node of degree {section.min_degree} or more"
        )
    return counts


def _network(scenario: Scenario, sources: Sources, tastes: Tastes, counts: Ints | None) -> Network:
    section, users = scenario.network, tastes.users
    if sources.graph:
        ends = users.numbers(sources.graph.users)[sources.graph.ends]
        return Graph.of(len(users), ends[:, 0], ends[:, 1])
    if sources.lists:
        return Lists.of(len(users), *_memberships(sources.lists, users))
    if isinstance(section, MailingLists):
        return _lists_of_groups(section, tastes)
    assert isinstance(section, ScaleFree)
    if counts is None:  # Laid over the users of a file, at random.
        counts = scale_free.counts_for(len(users), section.beta, section.min_degree)
        seats = users.shuffled(scenario.seed, "seat")
    elif users.written is None:
        return scale_free.wire(counts, scenario.seed)
    else:
        seats = users.numbers(Ids(int(counts.sum())).names)
    one, other = scale_free.wire(counts, scenario.seed).ends()
    return Graph.of(len(users), seats[one], seats[other])


def _lists_of_groups(section: MailingLists, tastes: Tastes) -> Lists:
    members = np.flatnonzero(tastes.user_group != NO_GROUP)
    if not len(members):
        raise InputError("network.path: these tastes have no groups, so the lists need a membership file")
    own, groups = tastes.user_group[members], int(tastes.user_group.max()) + 1
    luck = tastes.users.streams(tastes.seed, "overlap")[members]
    joiners = np.argsort(luck)[: round(section.overlap * len(members))]
    second = (own[joiners] + 1 + draws.draw(luck[joiners], 0) % max(1, groups - 1)) % groups
    return Lists.of(
        len(tastes.users), np.concatenate([members, members[joiners]]), np.concatenate([own, second])
    )


def _memberships(pairs: "Pairs", users: Ids) -> tuple[Ints, Ints]:
    return numbers(pairs.left, users), numbers(pairs.right, Ids.of(pairs.right.labels))


def _groups(section: GroupTastes | TopicTastes, sources: Sources, users: Ids, seed: int) -> tuple[Ints, int]:
    """Each user's group, and how many there are. Unless told otherwise, lists from a file are the groups."""
    user_group = np.full(len(users), NO_GROUP, np.int32)
    pairs = sources.groups or (None if section.groups else sources.lists)
    if pairs is None:
        groups = section.groups or DEFAULT_GROUPS
        user_group[users.shuffled(seed, "group")] = np.arange(len(users)) % groups
        return user_group, groups
    groups = len(pairs.right.labels)
    if section.groups not in (None, groups):
        raise InputError(f"tastes.groups: {section.members} has {groups} groups, not {section.groups}")
    # Somebody in several groups has the taste of the first.
    joined = Rows.of(len(users), *_memberships(pairs, users))
    placed = joined.lengths > 0
    user_group[placed] = joined.values[joined.starts[:-1][placed]]
    return user_group, groups


def _tastes(scenario: Scenario, sources: Sources, users: Ids) -> Tastes:
    section, seed = scenario.tastes, scenario.seed
    if section is None or isinstance(section, TastesFile):
        items = Ids.of(*(pairs.right.labels for pairs in (sources.likes, sources.finds) if pairs))
        likes = sources.likes
        rows = (numbers(likes.right, items), numbers(likes.left, users)) if likes else (_NOTHING, _NOTHING)
        no_groups = (np.full(len(ids), NO_GROUP, np.int32) for ids in (users, items))
        return Tastes(seed, users, items, next(no_groups), next(no_groups), 0, 0, Rows.of(len(items), *rows))
    items, every = Ids(section.items), np.arange(section.items, dtype=np.int32)
    user_group, groups = _groups(section, sources, users, seed)
    if isinstance(section, TopicTastes):
        chances, listed = (
            (section.like_inside, section.like_outside),
            Rows.of(section.items, _NOTHING, _NOTHING),
        )
        return Tastes(seed, users, items, user_group, every % groups, *chances, listed)
    shared = groups * section.group_items
    if shared + section.personal_items > section.items:
        raise InputError(
            f"tastes.items: {section.items} is too few for {groups} groups of {section.group_items} items"
            f" and {section.personal_items} personal items"
        )
    item_group = np.where(every < shared, every // section.group_items, NO_GROUP)
    listed = personal_likes(seed, users, section.items, shared, section.personal_items)
    return Tastes(seed, users, items, user_group, item_group, 1, 0, listed)


def _tags(scenario: Scenario, sources: Sources, tastes: Tastes) -> Rows | None:
    size = len(tastes.items)
    if isinstance(scenario.tastes, TopicTastes) and scenario.tastes.tagged:
        return Rows.of(size, np.arange(size), tastes.item_group)
    if not sources.tags:
        return None
    items, tags = _memberships(sources.tags, tastes.items)
    if (items < 0).all():
        raise InputError(
            f"tastes.tags: no tagged item, such as {sources.tags.left.labels[0]!r}, is among the likes"
        )
    sources.notes["tags"]["unknown_items"] = int((tastes.items.numbers(sources.tags.left.labels) < 0).sum())
    return Rows.of(size, items[items >= 0], tags[items >= 0])


def _finds(scenario: Scenario, sources: Sources, tastes: Tastes) -> Finds | None:
    if not sources.finds or not isinstance(scenario.workload, Stream):
        return None
    found = []
    for what, column, ids in (
        ("user", sources.finds.left, tastes.users),
        ("item", sources.finds.right, tastes.items),
    ):
        found.append(numbers(column, ids))
        if (found[-1] < 0).any():
            raise InputError(
                f"workload.finds: there is no {what} {column.labels[column.codes[found[-1].argmin()]]!r}"
            )
    users, items = found
    return timetable(scenario.workload, items[occurrence(items) == 0], users, items)
