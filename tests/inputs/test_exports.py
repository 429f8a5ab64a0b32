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


@pytest.mark.parametrize("header", [True, False], ids=["saved", "loaded again"])
def test_an_edge_is_no_repeat_of_the_numbers_that_pandas_gives_to_columns(file, header):
    path = file(pd.DataFrame([(0, 1), (1, 2), (2, 3)]).to_csv())
    assert_same(read_graph(path if header else pd.read_csv(path)), nx.path_graph(4))


def test_such_a_header_is_still_skipped_where_it_comes_again(file):
    read = read_graph(file(pd.DataFrame([(0, 1), (1, 2)]).to_csv() + pd.DataFrame([(2, 3)]).to_csv()))
    assert (read.notes["rows"], read.notes["repeated_headers"]) == (3, 1)
    assert_same(read_graph(pd.DataFrame([(1, 2), (0, 1)], columns=[1, 2])), nx.path_graph(3))


def test_the_numbers_of_columns_are_no_row(file):
    assert_same(read_graph(file(pd.DataFrame(list(NOVEL.edges)).to_csv(index=False))), NOVEL)
    likes = pd.DataFrame([(7, "dune", 5), (8, "up", 4)]).to_csv(index=False)
    assert rows(read_likes(file(likes), like_from=1)) == [("7", "dune"), ("8", "up")]


def test_above_numbers_they_may_be_one(file):
    from_one = pd.DataFrame(list(KARATE.edges)) + 1
    assert "if it numbers the columns" in read_graph(file(from_one.to_csv(index=False))).notes["assumed"]
    assert "assumed" not in read_graph(file((from_one - 1).to_csv(index=False, header=False))).notes


GRID = pd.DataFrame(np.random.default_rng(1).integers(0, 6, (12, 5)), columns=[10, 20, 30, 40, 50])


@pytest.mark.parametrize(
    "saved",
    [
        GRID.iloc[:2, :2].rename_axis("userId").to_csv(),
        GRID.astype(float).replace(0, np.nan).rename_axis("user").to_csv(),
        GRID.to_csv(),
        GRID.to_csv(header=False),
        (GRID > 2).astype(int).to_csv(header=False, index=False, sep=" "),
        (GRID + np.random.default_rng(2).random(GRID.shape)).to_csv(header=False, index=False),
    ],
    ids=["small", "with gaps", "no corner", "no header", "binary", "fractions"],
)
def test_a_matrix_of_ratings_is_refused(file, saved):
    with pytest.raises(InputError, match="a matrix, with a column for each item"):
        read_likes(file(saved))


def test_ratings_with_further_columns_are_no_matrix(file):
    rated = [(user, item, 1 + user % 5, 1 + item % 5, 88125094) for user in range(9) for item in range(1, 5)]
    for width in (3, 5):
        read = read_likes(file("".join(" ".join(map(str, row[:width])) + "\n" for row in rated)))
        assert len(rows(read)) == 36
        assert "assumed" not in read.notes


@pytest.mark.parametrize("fmt", ["%d", "%.18e"])
def test_edges_in_two_rows_are_refused(tmp_path, fmt):
    np.savetxt(tmp_path / "edges", np.array(KARATE.edges).T, fmt)
    with pytest.raises(InputError, match="2 rows and 78 columns"):
        read_graph(tmp_path / "edges")


def test_a_few_edges_in_two_rows_are_a_guess(file):
    assert "swap its rows" in read_graph(file("[[0, 1, 1, 2], [1, 0, 2, 1]]")).notes["assumed"]
    assert "assumed" not in read_graph(file("1 2 1 881250949\n2 3 1 881250950\n")).notes


@pytest.mark.parametrize("graph", [KARATE, NOVEL], ids=["karate", "novel"])
@pytest.mark.parametrize("read", [read_graph, read_likes])
def test_an_index_without_a_header_is_refused(file, graph, read):
    with pytest.raises(InputError, match=r"its first column runs 0, 1, 2, \.\.\.; if it only counts"):
        read(file(nx.to_pandas_edgelist(graph).to_csv(header=False)))


def test_users_that_count_up_are_no_index(file):
    ring = "".join(f"{user} {(user + 1) % 20} {100 + user}\n" for user in range(20))
    assert "assumed" not in read_graph(file(ring)).notes
    rated = read_likes(file("".join(f"{user},{user % 3},{1 + user % 5}\n" for user in range(1, 21))))
    assert len(rows(rated)) == 20
    assert "counts the rows" in rated.notes["assumed"]


def test_ids_with_bare_spaces(file):
    with pytest.raises(InputError, match="'Evelyn Jefferson' looks like one id"):
        read_graph(file("\n".join(nx.generate_edgelist(nx.davis_southern_women_graph(), data=False))))
    assert "holds a space" in read_likes(file("ann Star Wars\nbo Toy Story\nann Red Sun\n")).notes["assumed"]
    assert "assumed" not in read_graph(file("ann bo friend\nbo cy friend\n")).notes


@pytest.mark.parametrize(
    "graph", [KARATE, nx.Graph([("O'Neil", "Lee, Ann"), ("bo (jr)", "O'Neil")])], ids=["numbers", "names"]
)
@pytest.mark.parametrize("data", [False, True])
def test_printed_tuples(file, graph, data):
    assert_same(read_graph(file("".join(f"{edge}\n" for edge in graph.edges(data=data)))), graph)


def test_printed_tuples_of_numpy_and_ids_in_brackets(file):
    assert_same(read_graph(file("".join(f"{tuple(edge)},\n" for edge in np.array(KARATE.edges)))), KARATE)
    assert edges(read_graph(file("(a),(b)\n(b),(c)\n"))) == [("(a)", "(b)"), ("(b)", "(c)")]
    assert edges(read_graph(file("(0, 1)\t(0, 2)\n(0, 2)\t(1, 2)\n")))[0] == ("(0, 1)", "(0, 2)")
    with pytest.raises(InputError, match="lacks its closing bracket"):
        read_graph(file("\n".join(nx.generate_edgelist(nx.grid_2d_graph(3, 3)))))
