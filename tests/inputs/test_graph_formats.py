"""Graph files and networkx graphs, and the limits on all files."""

import bz2
import gzip
import json
import lzma

import networkx as nx
import pytest
from scipy.io import mmwrite

from tests.inputs.views import edges
from tipoff.inputs import read_graph
from tipoff_broker.errors import InputError

WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "pajek": nx.write_pajek,
    "json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="links"))),
}
TWO_NODES = '<node id="n0"><data key="k">ann</data></node><node id="n1"><data key="k">bo</data></node>'
MATRIX = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_what_networkx_writes(tmp_path, file, form, pack):
    graph = nx.MultiDiGraph([("a/#+", "Zoë <&> Li"), ("Zoë <&> Li", "a/#+"), ("007", "7"), ("7", "7")])
    graph.add_node("alone")
    WRITERS[form](graph, tmp_path / "plain")
    for read in (read_graph(file(pack((tmp_path / "plain").read_bytes()))), read_graph(graph)):
        assert read.users == sorted(graph)
        assert edges(read) == [("007", "7"), ("Zoë <&> Li", "a/#+")]
        assert (read.notes["loops"], read.notes["repeats"]) == (1, 1)


@pytest.mark.parametrize("dense", [False, True])
def test_what_scipy_writes(tmp_path, dense):
    graph = nx.path_graph(3)
    graph.add_node(3)
    mmwrite(tmp_path / "g.mtx", (nx.to_numpy_array if dense else nx.to_scipy_sparse_array)(graph))
    read = read_graph(tmp_path / "g.mtx")
    assert (len(read.users), edges(read)) == (4, [("1", "2"), ("2", "3")])


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 4\n*Edges\n1 2 0.5\n3 2\n",
        "% note\n*Network x\n*vertices 4\n1\n*Arcslist\n2 1 3\n4\n",
        "*Vertices 4\r*Matrix\r0 1 0 0\r0 0 10 0\r0 0.0 0 0\r0 0 0 0\r",
        '*Vertices 4\n1 "x"\n2 "x"\n*Arcs :1 "knows"\n1 2\n*Edges\n2: 2 3\n'
        "*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
        MATRIX + "4 4 2\n1 2\n3 2",
        "%MatrixMarket matrix coordinate real symmetric\n4 4 3\n2 1 1\n2 3 1\n4 1 0\n",
        'graph [ node [ id 1 label "x" graphics [ id 9 ] ] node [id 2] node [id 4] # note\n'
        "edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]",
        '{"nodes": [1, 2, 3, 4], "edges": [[1, 2], ["2", 3]]}',
        '{"1": [2], "2": [1, 3], "4": []}',
    ],
)
def test_dialects(file, text):
    graph = read_graph(file(text))
    assert (graph.users, edges(graph)) == (["1", "2", "3", "4"], [("1", "2"), ("2", "3")])


@pytest.mark.parametrize(
    "text",
    [
        f'<graphml><key id="k" attr.name="name"/><graph>{TWO_NODES}'
        '<edge source="n0" target="n1"/></graph></graphml>',
        '<gexf><graph><attributes><attribute id="0" title="name"/></attributes><nodes>'
        '<node id="0"><attvalues><attvalue for="0" value="ann"/></attvalues></node><node id="1" name="bo"/>'
        '</nodes><edges><edge source="0" target="1"/></edges></graph></gexf>',
        'graph [ node [ id 0 name "ann" ] node [ id 1 name "bo" ] edge [ source 0 target 1 ] ]',
        '{"nodes": [{"name": "ann"}, {"name": "bo"}], "links": [{"source": 0, "target": 1}]}',
    ],
)
def test_an_attribute_names_the_users(file, text):
    assert edges(read_graph(file(text), {"node": "name"})) == [("ann", "bo")]
    with pytest.raises(InputError, match="cannot name users by 'nick'"):
        read_graph(file(text), {"node": "nick"})


def test_d3_links_may_refer_to_names(file):
    graph = read_graph(
        file('{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": "a", "target": "b"}]}')
    )
    assert (graph.users, edges(graph)) == (["a", "b"], [("a", "b")])


def test_two_networkx_nodes_with_one_text_are_not_merged():
    with pytest.raises(InputError, match="two nodes are called '7'"):
        read_graph(nx.Graph([(7, "7")]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"<graphml><graph>{TWO_NODES}", "not well-formed"),
        (f"<graphml><graph>{TWO_NODES * 2}</graph></graphml>", "two nodes have the id 'n0'"),
        ('<graphml><graph>\n<edge source="a"/></graph></graphml>', "line 2: this edge has no 'target'"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"),
        ("<graphml><graph/><graph/></graphml>", "second graph"),
        ("<!DOCTYPE html><html></html>", "expected GraphML or GEXF"),
        ("<graphml><graph/></graphml>", "no users"),
        ("graph [ node [ id 1 ] edge [ source 1", "cut short"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: '3' is not one of the 2 vertices"),
        ("*Vertices 2\n*Matrix\n0 1\n", "1 of its 2 rows"),
        (MATRIX + "3 3 3\n1 2\n", "not valid Matrix Market"),
        (MATRIX + "3 3 1\n1 4\n", "not valid Matrix Market"),
        (MATRIX + "2 3 1\n1 2\n", "square"),
        pytest.param(gzip.compress(b"a b\n" * 99)[:-9], "damaged or cut short", id="half a gzip"),
    ],
)
def test_broken_files(file, text, message):
    with pytest.raises(InputError, match=message):
        read_graph(file(text))


PAST_LIMITS = {
    "times its compressed size": lambda: gzip.compress(b"1 2\n" * 2_000_000) * 2000,
    "bytes a line": lambda: "a b\n" + "x" * 2_000_000 + " y\n",
    "blank and short rows": lambda: "from,to" + ",x" * 900 + "\n" * 1_000_000,
    "1,000 columns": lambda: "a," * 5000 + "b\n",
    "expand without end": lambda: '<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>',
    "levels of nesting$": lambda: "<graphml>" + "<a>" * 100_000,
    "100 levels": lambda: "graph [ " + "a [ " * 100_000,
    "of nesting": lambda: "[" * 100_000,
    "declared users": lambda: "*Vertices 9000000000\n",
    "declared users$": lambda: MATRIX + "900000000 900000000 1\n1 2\n",
}


@pytest.mark.parametrize("message", PAST_LIMITS)
def test_limits(file, message):
    with pytest.raises(InputError, match=message):
        read_graph(file(PAST_LIMITS[message]()))


def test_what_is_no_file(tmp_path):
    for source, message in (
        (tmp_path / "none", "No such file"),
        (tmp_path, "directory"),
        (7, "a data frame"),
    ):
        with pytest.raises(InputError, match=message):
            read_graph(source)
