"""What each count means, on cases small enough to count by hand, and against networkx."""

import random

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tipoff
from tests.core.worlds import STREAM, protocol_counts, tables, told
from tests.needs import shared


def counts(scenario, *names, **options):
    result = tipoff.run(scenario, on="sim", **options)
    assert result.verdict == "valid"
    return tuple(result.counts[name] for name in names)


def test_a_tip_stops_at_the_first_user_who_dislikes_it(tmp_path):
    scenario = told(tmp_path, "a b, b c, c d", "a x, b x, d x, c y", "a x")
    names = ("explored", "suggested", "messages", "echoes", "spam", "delivered", "recall")
    assert counts(scenario, *names) == (1, 2, 2, 1, 1, 1, 0.5)


def test_two_peers_that_tell_each_other_in_one_tick_send_two_messages(tmp_path):
    scenario = told(tmp_path, "a b, b c, a c", "a x, b x, c x", "a x")
    assert counts(scenario, "messages", "echoes", "suggested", "delivered") == (4, 2, 2, 2)


def test_spam_counts_repeats_and_samples_do_not(tmp_path):
    scenario = told(tmp_path, "a c, b c", "a x, b x, c y", "a x, b x")
    assert counts(scenario, "spam", "suggested", "recall") == (2, 1, None)


def test_forwarding_disliked_items_bridges_the_gap(tmp_path):
    scenario = told(tmp_path, "a b, b c", "a x, c x, b y", "a x", protocol={"forward_disliked": 1})
    assert counts(scenario, "messages", "spam", "recall") == (2, 1, 1.0)


def test_nobody_forwards_on_a_mailing_list(tmp_path):
    scenario = told(tmp_path, "a b, b c", "a x, b x, c x", "a x", protocol={"kind": "mailing-list"})
    assert counts(scenario, "messages", "delivered") == (1, 1)


def test_somebody_on_two_of_the_senders_lists_gets_one_message(tmp_path):
    scenario = told(tmp_path, "a b", "a x, b x, c x, d y", "a x", protocol={"kind": "mailing-list"})
    (tmp_path / "lists.csv").write_text("user,list\na,1\nb,1\nc,1\na,2\nb,2\nd,2\n")
    scenario["network"] = {"kind": "mailing-list", "path": str(tmp_path / "lists.csv")}
    result = tipoff.run(scenario, on="sim")
    assert (result.summary["edges"], result.counts["messages"], result.counts["spam"]) == (5, 3, 1)


def test_a_poll_is_spam_unless_it_is_answered():
    polls, replies, spam = counts(
        {"protocol": {"kind": "polling"}, "tastes": {"items": 300}}, "messages", "replies", "spam"
    )
    assert 0 < replies < polls == replies + spam


def cascade(graph, likers, finders):
    """Word of mouth for one item, from distances alone."""
    steps = nx.multi_source_dijkstra_path_length(graph.subgraph(likers), finders)
    copies = [(sender, receiver) for sender in steps for receiver in graph[sender]]
    echoes = sum(steps.get(receiver, len(graph)) < steps[sender] for sender, receiver in copies)
    return {
        "messages": len(copies) - echoes,
        "echoes": echoes,
        "spam": sum(receiver not in likers for _, receiver in copies),
        "suggested": len({receiver for _, receiver in copies} - finders),
        "delivered": len(steps) - len(finders),
    }


@settings(max_examples=40)
@given(st.integers(2, 40), st.floats(0.02, 0.4), st.integers(0, 10**6))
def test_word_of_mouth_agrees_with_networkx(users, density, seed):
    rng, graph = random.Random(seed), nx.gnp_random_graph(users, density, seed)
    likers = {item: set(rng.sample(range(users), rng.randint(1, users))) for item in "abcde"}
    likes = pd.DataFrame([(user, item) for item in likers for user in likers[item]], columns=["user", "item"])
    result = tipoff.run(
        {"seed": seed, "workload": {"kind": "stream", "finders": 2}}, on="sim", graph=graph, likes=likes
    )
    finds = result.events.query("event == 'explored'")
    expected = [
        cascade(graph, likers[item], {int(user) for user in finds[finds.item == item].user})
        for item in likers
    ]
    assert {name: result.counts[name] for name in expected[0]} == pd.DataFrame(expected).sum().to_dict()
    assert result.counts["explored"] == sum(min(2, len(each)) for each in likers.values())
    assert result.counts["recall"] == result.summary["predicted"].get("recall", {}).get("corrected")


@pytest.mark.parametrize("protocol", ["polling", "mailing-list", "word-of-mouth"])
@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(9),
        nx.cycle_graph(9),
        nx.star_graph(9),
        nx.empty_graph(1),
        nx.disjoint_union(nx.path_graph(3), nx.path_graph(4)),
    ],
    ids=["line", "ring", "star", "one user", "two components"],
)
def test_a_search_ends_on_any_shape(graph, protocol):
    scenario = {"tastes": {"items": 60}, "protocol": {"kind": protocol}}
    assert counts(scenario, "satisfied", graph=graph) == (len(graph),)


def test_a_search_ends_though_a_user_likes_nothing(tmp_path):
    scenario = told(tmp_path, "a b, b c", "a x, b y", "a x") | {"workload": {"kind": "search"}}
    assert counts(scenario, "satisfied") == (2,)


def test_a_lower_target_ends_the_search_sooner():
    whole, half = (counts({"workload": {"target": target}}, "satisfied", "samples") for target in (1, 0.5))
    assert 100 <= half[0] < whole[0] == 200
    assert half[1] < whole[1]


def test_the_order_of_rows_changes_nothing():
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(60, 2, 1), lambda node: f"u/{node}+#")
    rng = random.Random(1)
    likes = [(user, f"item {item}") for user in graph for item in rng.sample(range(20), 8)]
    results = []
    for _ in range(2):
        edges = pd.DataFrame(rng.sample(list(graph.edges), len(graph.edges)), columns=["source", "target"])
        frame = pd.DataFrame(rng.sample(likes, len(likes)), columns=["user", "item"])
        scenario = {"workload": {"kind": "stream"}, "protocol": {"forward_disliked": 0.3}}
        results.append(tipoff.run(scenario, on="sim", graph=edges, likes=frame))
    assert tables(results[0]) == tables(results[1])


def test_the_seed_decides_the_run():
    one, again, other = (protocol_counts(tipoff.run(STREAM | {"seed": seed}, on="sim")) for seed in (1, 1, 2))
    assert one == again != other


def lastfm():
    return {
        "network": {"path": str(shared("data/lastfm/user_friends.dat"))},
        "tastes": {"path": str(shared("data/lastfm/user_artists.dat"))},
        "workload": {"kind": "stream", "finders": 3, "min_likers": 10},
    }


def test_lastfm_gives_the_known_figures():
    result = tipoff.run(lastfm(), on="sim")
    assert [result.summary[key] for key in ("verdict", "users", "edges", "released")] == [
        "valid",
        1892,
        12717,
        1530,
    ]
    assert result.counts["recall"] == pytest.approx(0.48, abs=0.02)
    assert result.counts["messages"] / result.counts["delivered"] == pytest.approx(23, abs=1)
