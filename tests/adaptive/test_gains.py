"""What learning gains over the papers' protocols, and what it costs where there is nothing to learn."""

import pytest

from benchmarks import _adaptive_worlds as worlds
from benchmarks._adaptive_worlds import clustered, last_quarter, run, score, unstructured
from tests.needs import ROOT, shared

CLUSTERED = clustered(100, 800, groups=4) | {"seed": 201, "network": {"users": 100, "min_degree": 2}}


def gains(world, rival="word-of-mouth"):
    """The factors by which recall, messages and spam are better than the rival's."""
    ours, theirs = score(run(world)), score(run(world, rival))
    return ours.recall / theirs.recall, theirs.messages / ours.messages, theirs.spam / ours.spam


@pytest.fixture(scope="module")
def calm():
    return last_quarter(CLUSTERED)


def test_peers_find_their_own_taste():
    recall, messages, spam = gains(CLUSTERED)
    assert recall > 2
    assert messages > 1.5
    assert spam > 4


def test_lastfm_takes_half_the_messages_and_spam():
    shared("data/lastfm")
    recall, messages, spam = gains(worlds.lastfm() | {"seed": 201})
    assert recall >= 1
    assert min(messages, spam) >= 2


@pytest.mark.parametrize(
    "world",
    [unstructured(500, 1000, 0.1), unstructured(200, 200, 0.5), clustered(2000, 200)],
    ids=["no structure", "no structure, much liked", "short"],
)
def test_it_is_hardly_worse_where_there_is_nothing_to_learn(world):
    assert min(gains(world | {"seed": 201})) > 0.95


@pytest.mark.parametrize(("degree", "chance", "items"), [(20, 0.05, 200), (10, 0.2, 60), (5, 0.5, 50)])
def test_limits_cost_no_recall_in_a_dense_graph_with_random_tastes(degree, chance, items):
    network = {"users": 300, "min_degree": degree, "beta": 2.5}
    assert min(gains(unstructured(300, items, chance) | {"network": network, "seed": 201})) > 0.95


@pytest.mark.parametrize(
    "world", [worlds.filmtrust(), worlds.lastfm(max_items=100)], ids=["FilmTrust", "Last.fm"]
)
def test_it_is_hardly_worse_on_sparse_or_short_real_data(world):
    shared("data")
    assert min(gains(world | {"seed": 201})) > 0.95


def test_the_survivors_recover_from_a_kill(calm):
    recall, spam = last_quarter(CLUSTERED | {"faults": [{"kind": "kill", "at_tick": 400, "fraction": 0.3}]})
    assert recall > 0.85 * calm[0]
    assert spam < 1.5 * calm[1]


def test_a_hub_that_announces_everything_is_silenced(calm, tmp_path):
    recall, spam = last_quarter(worlds.with_loud_hub(CLUSTERED, tmp_path))
    assert recall > 0.95 * calm[0]
    assert spam < 1.3 * calm[1]


def test_the_dial_trades_reach_for_quiet():
    world = unstructured(150, 100, 0.15) | {"network": {"users": 150, "min_degree": 10}}
    quiet, usual, far = (score(run(world, reach=reach)) for reach in (0, 0.5, 1))
    assert quiet.recall < usual.recall < far.recall
    assert quiet.messages < usual.messages < far.messages


def test_tags_cut_spam():
    world = clustered(100, 400, groups=4, like_outside=0.03) | {"network": {"users": 100, "min_degree": 4}}
    bare, tagged = score(run(world)), score(run(world | {"tastes": world["tastes"] | {"tagged": True}}))
    assert tagged.spam < 0.9 * bare.spam
    assert tagged.recall > 0.95 * bare.recall


def lists(**tastes):
    return {
        "network": {"kind": "mailing-list", "users": 100},
        "tastes": tastes,
        "workload": {"kind": "stream"},
    }


def test_testing_the_waters_keeps_personal_items_off_a_list():
    recall, messages, spam = gains(lists(groups=2, group_items=40), "mailing-list")
    assert recall > 0.95
    assert messages > 3
    assert spam > 8


def test_one_of_several_finders_writes_to_the_list():
    world = lists(kind="topics", groups=2, like_outside=0.0) | {"workload": worlds.stream()}
    recall, messages, _ = gains(world, "mailing-list")
    assert recall > 0.97
    assert messages > 1.5


def test_a_list_with_no_common_taste_gets_more_testers():
    world = lists(kind="topics", groups=2, items=400, like_inside=0.2, like_outside=0.2)
    assert gains(world, "mailing-list")[0] > 0.85


def test_the_whatsup_example_learns_too(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    world = clustered(100, 400, groups=4) | {"network": {"users": 100, "min_degree": 2}}
    theirs, plain = score(run(world, "whatsup:WhatsUp", view=3)), score(run(world, "word-of-mouth"))
    assert theirs.recall > 1.25 * plain.recall
    assert theirs.spam < plain.spam
