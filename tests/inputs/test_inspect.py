"""`tipoff inspect` and its Python form."""

import json

import networkx as nx
import pandas as pd
import pytest

import tipoff
from tests.needs import ROOT, cli, shared
from tipoff.inspection import inspect
from tipoff_broker.errors import InputError

FRIENDS, RATINGS = ROOT / "examples/data/friends.csv", ROOT / "examples/data/ratings.csv"


def test_the_example_as_json():
    done = cli("inspect", "--graph", FRIENDS, "--likes", RATINGS, "--like-from", 4, "--json")
    report = json.loads(done.stdout)
    assert [report[size] for size in ("users", "edges", "items", "likes")] == [10, 9, 4, 14]
    assert report["unmatched"] == {"users_in_both": 8, "users_only_in_graph": 1, "users_only_in_likes": 1}
    assert report["degrees"] == {"min": 0, "median": 2, "mean": 1.8, "max": 3, "isolated": 1}
    assert report["components"] == {"count": 3, "largest": 7}
    assert (report["inputs"]["graph"]["loops"], report["inputs"]["likes"]["repeats"]) == (1, 1)


def test_options_choose_columns_and_a_header_cannot_steer_the_terminal(file):
    graph, likes = file("n,a,b\n1,ann,Bo\n", "g"), file("was\x1b[2J,wer\ndune,ann\ndune,bo\n", "l")
    columns = ["--columns", "source=a,target=b", "--columns", "user=wer", "--columns", "item=0"]
    shown = cli("inspect", "--graph", graph, "--likes", likes, *columns).stdout
    assert shown.startswith("3 users, 1 edge, 1 item, 2 likes\n")
    assert r"item=was\x1b[2J" in shown
    assert "such as 'Bo' and 'bo'" in shown


def test_bad_input_exits_with_2(file):
    done = cli("inspect", "--graph", FRIENDS, "--likes", file("17 dune\n"), "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert all(part in done.stderr for part in ("share no user", "'ann'", "'17'"))


def test_recall_counts_only_paths_through_likers():
    # On the path 0-1-2-3-4, whoever finds the item reaches one of the three other likers.
    likes = pd.DataFrame({"user": ["0", "1", "3", "4"], "item": "dune"})
    assert inspect(nx.path_graph(5), likes)["allowed_recall"] == pytest.approx(1 / 3)
    assert inspect(nx.cycle_graph(5), likes)["allowed_recall"] == 1


def test_recall_of_more_likes_than_are_followed_at_once():
    # Two cliques of 60 like everything, so each finder reaches 59 of the 119 others.
    graph = nx.disjoint_union(nx.complete_graph(60), nx.complete_graph(60))
    likes = pd.DataFrame({"user": list(graph), "items": [list(range(200))] * 120})
    assert inspect(graph, likes)["allowed_recall"] == pytest.approx(59 / 119)


def test_word_of_mouth_reaches_the_allowed_recall():
    graph, likes = shared("data/filmtrust/trust.txt"), shared("data/filmtrust/ratings.txt")
    scenario = {
        "seed": 5,
        "network": {"path": graph},
        "tastes": {"path": likes},
        "workload": {"kind": "stream"},
    }
    reached = tipoff.run(scenario, on="sim").summary["counts"]["recall"]
    assert inspect(graph, likes, seed=5)["allowed_recall"] == pytest.approx(reached)


def test_either_input_alone():
    graph, likes = inspect(FRIENDS), inspect(likes=RATINGS)
    assert (graph["users"], graph["likes"], graph["allowed_recall"]) == (9, 0, None)
    assert (likes["users"], likes["edges"], likes["likes"], likes["degrees"]) == (9, 0, 17, None)
    assert graph.keys() == likes.keys()


def test_one_user_who_likes_nothing(file):
    report = inspect(file("ann,\n", "g"), file("ann dune 1\n", "l"), like_from=4)
    assert (report["users"], report["edges"], report["likes"], report["allowed_recall"]) == (1, 0, 0, None)


def test_lookalikes_are_reported_and_kept_apart(file):
    report = inspect(file("7 007\n7.0 8\n0 70\n"))
    assert (report["users"], report["lookalikes"]["users"]["count"]) == (6, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a graph"),
        ({"graph": FRIENDS, "like_from": 3}, "needs likes"),
        ({"graph": FRIENDS, "columns": {"sorce": 0}}, "did you mean 'source'"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(InputError, match=message):
        inspect(**options)


def test_filmtrust_users_in_only_one_file_are_kept():
    report = inspect(shared("data/filmtrust/trust.txt"), shared("data/filmtrust/ratings.txt"))
    assert (report["users"], report["unmatched"]["users_in_both"]) == (874 + 1508 - 740, 740)
