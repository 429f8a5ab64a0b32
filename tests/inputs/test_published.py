"""Other people's data sets give the figures that are published for them."""

import gzip

import pytest

from tests.needs import shared
from tipoff.inputs import read_graph, read_likes, read_members, read_tags

GRAPHS = {
    "lastfm/user_friends.dat": (1892, 12717),
    "filmtrust/trust.txt": (874, 1309),
    "email-eu-core/email-Eu-core.txt": (1005, 16064),
    "internet-as/as20000102.txt": (6474, 12572),
    "graph-formats/football.graphml": (115, 613),
    "graph-formats/Les Miserables.gexf": (77, 254),
    "graph-formats/polblogs.gml": (1490, 16715),
    "graph-formats/ERDOS971.NET": (472, 1314),
    "graph-formats/out.arenas-email": (1133, 5451),
    "graph-formats/soc-dolphins.mtx": (62, 159),
    "graph-formats/asoiaf-all-edges.csv": (796, 2823),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph_plain_and_gzipped_without_a_suffix(name, tmp_path):
    path, packed = shared(f"data/{name}"), tmp_path / "graph"
    packed.write_bytes(gzip.compress(path.read_bytes(), 1))
    for graph in map(read_graph, (path, packed)):
        assert (len(graph.users), len(graph.ends)) == GRAPHS[name]


def test_loops_are_counted():
    assert read_graph(shared("data/email-eu-core/email-Eu-core.txt")).notes["loops"] == 642
    assert read_graph(shared("data/internet-as/as20000102.txt")).notes["loops"] == 1323


def test_lastfm_likes_and_tags():
    likes = read_likes(shared("data/lastfm/user_artists.dat"))
    assert (len(likes.left.labels), len(likes.right.labels), len(likes.left.codes)) == (1892, 17632, 92834)
    tags = read_tags(shared("data/lastfm/user_taggedartists.dat"))
    assert tags.notes["columns"] == "item=artistID, tag=tagID"
    assert tags.notes["rows"] == 186479


def test_filmtrust_ratings():
    likes = read_likes(shared("data/filmtrust/ratings.txt"), like_from=3)
    assert (len(likes.left.labels), likes.notes["repeats"]) == (1508, 3)


def test_departments_serve_as_groups():
    members = read_members(shared("data/email-eu-core/email-Eu-core-department-labels.txt"))
    assert (len(members.left.labels), len(members.right.labels)) == (1005, 42)
