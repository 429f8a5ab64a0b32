"""The rules that a peer keeps, whatever it is sent and whenever."""

import gc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tipoff
from benchmarks._adaptive_worlds import clustered, run, score
from tests.adaptive.driving import kinds, peer, size, step, tip
from tests.core.worlds import tables
from tipoff_broker.errors import InputError
from tipoff_peer import Kind, Verdict
from tipoff_peer.protocols.adaptive import memory
from tipoff_peer.protocols.adaptive.contacts import LEASE
from tipoff_peer.protocols.adaptive.notes import EVERYTHING, HOP, LIMIT, NOTHING, pack_about
from tipoff_peer.records import Event

SMALL = clustered(60, 200, groups=3, tagged=True)
LISTS = SMALL | {"network": {"kind": "mailing-list", "users": 60, "overlap": 0.3}}


def test_a_new_peer_is_plain_word_of_mouth():
    ann = peer(neighbours=(1, 2, 3))
    assert step(ann, [tip(1, 7)]) == {}
    sent = step(ann, [tip(1, 8)], likes=bool)
    assert {to: [(m.kind, m.item) for m in sent[to]] for to in sent} == {to: [(Kind.TIP, 8)] for to in (2, 3)}


def test_a_noisy_neighbour_is_unfollowed_and_obeys():
    ann, bo = peer(0, (1, 2)), peer(1, (0,))
    tips = 0
    for item in range(0, 200, 2):
        bo.on_find(item, Verdict.LIKE)
        from_bo, bo.queued_mail = bo.queued_mail.get(0, []), {}
        tips += kinds(from_bo)[Kind.TIP]
        to_bo = step(ann, [*from_bo, tip(2, item + 1)], likes=lambda item: item % 2).get(1, [])
        bo.on_messages([message for message in to_bo if message.kind == Kind.UNFOLLOW])
    assert 0 < tips < 15


def test_a_follower_who_never_answers_is_taken_for_dead_until_it_writes():
    ann = peer(neighbours=(1,))
    for item in range(2 * LEASE):
        ann.on_find(item, Verdict.LIKE)
    assert kinds(step(ann, [tip(1, 999)])[1])[Kind.TIP] == LEASE
    ann.on_find(1000, Verdict.LIKE)
    assert ann.queued_mail[1][0].item == 1000


@pytest.mark.parametrize("popular", [True, False])
def test_repeats_bring_limits_only_if_they_are_the_liked_items(popular):
    ann, limits = peer(neighbours=range(1, 9)), {}
    for item in range(200):
        repeated = item % 4 == (0 if popular else 1)
        senders = range(1, 9) if repeated else [1 + item // 4 % 8]
        hot = [tip(sender, item, (0, EVERYTHING, pack_about(30, 0, 0, 0), 50 * HOP)) for sender in senders]
        sent = step(ann, hot, likes=lambda item: item % 4 == 0)
        limits |= {to: sent[to][-1].data[LIMIT] for to in sent}
    assert any(NOTHING < limit < EVERYTHING for limit in limits.values()) == popular


def test_unread_tips_are_tried_best_first():
    ann = peer(tags={item: [item % 2] for item in range(100)})
    for item in range(10):
        step(ann, [tip(1, item)], likes=lambda item: item % 2)
    ann.on_messages([tip(1, 20), tip(1, 21), tip(1, 200)])
    assert ann.queued_samples == [21, 200, 20]


def test_an_item_found_while_its_verdict_is_pending_is_announced_once():
    ann = peer()
    ann.on_messages([tip(1, 7)])
    ann.on_find(7, Verdict.LIKE)
    ann.on_verdict(7, Verdict.LIKE)
    ann.on_find(7, Verdict.LIKE)
    assert {to: kinds(sent) for to, sent in ann.queued_mail.items()} == {2: {Kind.TIP: 1}}


def test_state_stops_growing(monkeypatch):
    monkeypatch.setattr(memory, "ITEMS", 1000)
    ann, sizes = peer(), []
    for item in range(1000, 7000):
        step(ann, [tip(item, item)], likes=lambda item: item % 2)
        if item in (3999, 6999):
            sizes.append(size(ann))
    assert sizes[1] < 1.1 * sizes[0]


def test_a_peer_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        dropped = weakref.ref(peer())
        assert dropped() is None
    finally:
        gc.enable()


def test_lists_with_the_same_ends_and_sum_are_both_written_to():
    ann = peer(circles=[[0, 1, 4, 5], [0, 2, 3, 5]])
    ann.on_find(7, Verdict.LIKE)
    assert set(ann.queued_mail) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("world", [SMALL, LISTS], ids=["graph", "lists"])
def test_the_order_of_an_inbox_changes_nothing(world):
    assert tables(run(world, "tests.adaptive.plugins:Shuffled")) == tables(run(world))


@pytest.mark.parametrize("world", [SMALL, LISTS], ids=["graph", "lists"])
def test_it_works_when_verdicts_come_late(world):
    late, prompt = (run(world, kind).counts for kind in ("tests.adaptive.plugins:Late", "adaptive"))
    assert late["recall"] > 0.6 * prompt["recall"]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    network=st.sampled_from([{"beta": 1.2}, {"min_degree": 3}, {"kind": "mailing-list", "overlap": 0.5}]),
    workload=st.sampled_from([{"kind": "search"}, {"kind": "stream", "finders": 2, "items_per_tick": 2}]),
    outside=st.sampled_from([0.0, 0.1, 0.6]),
    tagged=st.booleans(),
    reach=st.sampled_from([0.0, 0.5, 1.0]),
    fault=st.sampled_from(["kill", "pause", "restart"]),
)
def test_every_run_is_valid_and_tries_what_it_delivers(
    seed, network, workload, outside, tagged, reach, fault
):
    world = clustered(30, 80, groups=2, like_outside=outside, tagged=tagged) | {
        "seed": seed,
        "network": {"users": 30, **network},
        "workload": workload,
        "faults": [{"kind": fault, "at_tick": 3, "fraction": 0.2}],
    }
    result = run(world, reach=reach)
    tried = result.records[result.records["event"] == Event.SUGGESTED]
    assert (tried["value"] > 0).sum() >= result.counts["delivered"]


def test_strangers_of_one_taste_are_introduced_and_catch_up():
    result = run(clustered(60, 400, groups=3, tagged=True))
    sent = result.records[result.records["event"] == Event.SENT]
    tips = sent[sent["kind"] == Kind.TIP]
    strangers = tips[~result.network.adjacent(tips["user"], tips["other"])]
    group = result.by_user["group"]
    assert {Kind.FOLLOW, Kind.UNFOLLOW, Kind.INTRODUCE} <= set(sent["kind"].tolist())
    assert (group[strangers["user"]] == group[strangers["other"]]).mean() > 0.7
    assert score(result).prompt < 0.9


def test_a_cluster_learns_just_as_the_simulator_does():
    world = (
        clustered(20, 150, groups=2, tagged=True)
        | {"network": {"users": 20, "min_degree": 2}}
        | {"protocol": {"kind": "adaptive"}}
    )
    live, simulated = (
        tipoff.run(world | {"cluster": {"peers_per_process": 10}}, on=on) for on in ("local", "sim")
    )
    assert live.counts["control"] > 20
    assert tables(live) == tables(simulated)


def test_it_runs_on_the_free_clock_with_reordering():
    world = clustered(20, 80, groups=2) | {
        "protocol": {"kind": "adaptive"},
        "cluster": {"clock": "free", "peers_per_process": 10},
        "faults": [{"kind": "delay"}],
    }
    result = tipoff.run(world)
    assert result.verdict == "valid"
    assert result.counts["delivered"] > 0 < result.counts["control"]


def test_the_dial_has_ends():
    with pytest.raises(InputError, match="reach"):
        run(SMALL, reach=1.5)
