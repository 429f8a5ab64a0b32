"""The short cuts that large worlds take give what the plain definitions give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tipoff.loading import load_scenario
from tipoff.world import Lists, build_world, tastes
from tipoff.world.finds import FIND
from tipoff_peer import draws


def verdicts(world):
    """Users × items."""
    users, items = np.indices((len(world.users), len(world.items)))
    return world.tastes.verdicts(users.ravel(), items.ravel()).reshape(users.shape)


@pytest.mark.parametrize("outside", [0.0, 0.1])
def test_the_finders_of_a_popular_item_are_its_likers_with_the_lowest_draws(outside):
    topics = {"kind": "topics", "items": 6, "groups": 2, "like_inside": 0.5, "like_outside": outside}
    stream = {"kind": "stream", "finders": 4, "max_items": 5}
    world = build_world(load_scenario({"network": {"users": 40_000}, "tastes": topics, "workload": stream}))
    assert world.finds.released.tolist() == world.items.shuffled(1, "release")[:5].tolist()
    table, streams = verdicts(world), world.users.streams(1, FIND)
    for item in world.finds.released.tolist():
        likers = np.flatnonzero(table[:, item])
        lowest = likers[np.argsort(draws.draw(streams[likers], item))[:4]]
        assert world.finds.of([item]).users.tolist() == sorted(lowest)


@pytest.mark.parametrize(
    "section", [{"items": 30}, {"kind": "topics", "items": 5, "like_inside": 0.4, "like_outside": 0.1}]
)
def test_tastes_too_many_to_tabulate_are_worked_out_user_by_user(section, monkeypatch):
    monkeypatch.setattr(tastes, "_MAX_TABULATED_LIKES", 0)
    world = build_world(load_scenario({"network": {"users": 80}, "tastes": section}))
    table = verdicts(world)
    assert world.tastes.best.tolist() == table.max(axis=1).tolist()
    for user, row in enumerate(table):
        assert world.tastes.of(user) == {item: verdict for item, verdict in enumerate(row) if verdict}


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 4)), min_size=1))
def test_somebody_on_several_shared_lists_is_one_neighbour(memberships):
    lists = Lists.of(10, *np.array(memberships).T)
    neighbours = [set().union(*lists.circles(user)) - {user} for user in range(10)]
    assert lists.degrees.tolist() == list(map(len, neighbours))
    assert lists.around(2 ** np.arange(10)).tolist() == [sum(2**n for n in each) for each in neighbours]
