"""What pandas, numpy, networkx and `print` make of a graph or of ratings, and the files that resemble it."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tipoff
from tests.inputs.views import edges, rows
from tipoff.inputs import read_graph, read_likes
from tipoff_broker.errors import InputError

KARATE, NOVEL = nx.karate_club_graph(), nx.les_miserables_graph()


def assert_same(read, graph):
    clean = read_graph(graph)
    assert (read.users, edges(read)) == (clean.users, edges(clean))


@pytest.mark.parametrize(
    "export", [nx.cytoscape_data, nx.adjacency_data, nx.to_dict_of_lists, nx.to_dict_of_dicts]
)
@pytest.mark.parametrize(
    "graph", [KARATE, NOVEL, nx.cycle_graph(["ann", "Count", "bo", "Page"])], ids=["karate", "novel", "ring"]
)
def test_the_json_of_networkx(file, export, graph):
    read = read_graph(file(json.dumps(export(graph))))
    assert_same(read, graph)
    assert "assumed" not in read.notes


def test_the_json_of_cytoscape(file):
    nodes = [{"data": {"id": "1", "name": "ann", "value": 5}}, {"data": {"id": "2", "name": "bo"}}]
    path = file(json.dumps({"elements": {"nodes": nodes, "edges": [{"data": {"source": 1, "target": 2}}]}}))
    assert edges(read_graph(path, {"node": "name"})) == [("ann", "bo")]


def test_rows_beside_other_rows_are_a_guess(file):
    assert "'a' is taken" in read_graph(file('{"a": [[1, 2]], "b": {"c": [[3, 4]]}}')).notes["assumed"]
    assert "assumed" not in read_graph(file('{"a": [[1, 2]], "b": {"c": [3, 4]}}')).notes


def test_a_few_keys_that_might_name_columns_do_not(file):
    users = {"ann": ["a", "b"], "Count": ["a"], "bo": [], "Page": ["b"], "cy": ["a"]}
    assert read_likes(file(json.dumps(users))).left.labels == sorted(users)
    rated = {"ann": dict.fromkeys(["Up", "Star", "Ran", "Show", "Jaws"], 5), "bo": {"Up": 4}}
    assert len(rows(read_likes(file(json.dumps(rated))))) == 6
    columns = {"a": [1], "b": [2], "c": [3], "member": ["ann"], "movie": ["up"]}
    assert rows(read_likes(file(json.dumps(columns)))) == [("ann", "up")]


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("least", [4.1, 4.3])
def test_a_rating_equal_to_like_from_is_a_like_at_any_precision(tmp_path, kind, least):
    frame = pd.DataFrame({"user": list("abc"), "item": "x", "rating": kind([least, least, least - 0.01])})
    frame.to_parquet(tmp_path / "likes")
    for source in (frame, tmp_path / "likes"):
        for like_from in (least, float(kind(least))):
            assert tipoff.inspect(likes=source, like_from=like_from)["likes"] == 2


@pytest.mark.parametrize("given", [KARATE.edges, list(KARATE.edges)], ids=["view", "list"])
def test_a_wrong_argument_is_named_by_its_role(given):
    with pytest.raises(InputError, match=r"^graph \(\w+\): expected .* a networkx graph"):
        tipoff.inspect(graph=given)
    with pytest.raises(InputError, match=r"^likes \(\w+\): expected a path or a data frame$"):
        tipoff.inspect(likes=given)
