"""Tables whose form leaves their reading open."""

import json

import pytest

from tests.inputs.views import edges, rows
from tests.needs import cli
from tipoff.inputs import read_graph, read_likes, read_members, read_tags
from tipoff_broker.errors import InputError

NAMES = [first + rest for first in "bcdfghjklm" for rest in ("an", "el", "ix", "or", "us")]
PAIRS = [(name, NAMES[at - step]) for step in range(1, 6) for at, name in enumerate(NAMES)]
MANY = "".join(f"{one},{other}\n" for one, other in PAIRS)
FEW = "ann,bo\nbo,cy\n"


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("wer,wen\n", MANY),
        ("Liste vom Mai\nwer,wen,\n", MANY),
        ("wer,wen\n", MANY + "wer,wen\n"),
        ("wer,wen\n", "".join(f"u{user},u{user + 1}\n" for user in range(8))),
        ("Wer,Wen\n", "".join(MANY.splitlines(keepends=True)[:8])),
        ("inviter,invitee\n", FEW),
        ("src_ip,dst_ip\n", FEW),
        ("member,kennt\n", FEW + "cy,dee\n"),
        ("a,b\n", FEW),
    ],
)
def test_an_unknown_header_is_told_from_the_ids_below_it(file, header, body):
    graph, clean = (
        read_graph(file(header + body)),
        read_graph(file("from,to\n" + body.replace("wer,wen", ""))),
    )
    assert (graph.users, edges(graph)) == (clean.users, edges(clean))
    assert "taken for a header" in graph.notes["assumed"]
    assert rows(read_likes(file(header + body), {"user": 0, "item": 1})) == rows(
        read_likes(file("user,item\n" + body.replace("wer,wen", "")))
    )


def test_an_unknown_header_in_json(file):
    assert read_graph(file(json.dumps([("wer", "wen"), *PAIRS]))).users == NAMES


def test_an_unknown_header_of_more_columns_does_not_say_which_to_read(file):
    path = file("wie,wer,wen\n" + "".join(f"gut,{line}\n" for line in MANY.split()))
    with pytest.raises(InputError, match="line 1: this looks like a header"):
        read_graph(path)
    assert read_graph(path, {"source": "wer", "target": "wen"}).users == NAMES


@pytest.mark.parametrize("first", [("a", "b"), ("web1", "web2"), ("user1", "user2"), ("wer", "wen")])
def test_a_first_row_whose_id_recurs_far_below_is_a_row(file, first):
    graph = read_graph(file(f"{','.join(first)}\n{MANY}ban,{first[1]}\n"))
    assert tuple(sorted(first)) in edges(graph)
    assert "assumed" not in graph.notes


@pytest.mark.parametrize("first", ["yan,zed", "web1,web2"])
def test_a_first_row_without_evidence_is_a_row(file, first):
    graph = read_graph(file(f"{first}\n{FEW}"))
    assert tuple(first.split(",")) in edges(graph)
    assert "taken for a row" in graph.notes["assumed"]


def test_inspect_and_a_run_state_what_was_assumed(file, tmp_path):
    graph, statement = file("wer,wen\n" + FEW), "line 1 ('wer', 'wen') is taken for a row"
    shown = cli("inspect", "--graph", graph)
    assert (statement in shown.stdout, shown.stderr) == (True, "")
    done = cli("run", "--on", "sim", "--graph", graph, "--out", tmp_path / "run", "--json")
    assert done.stderr.count(statement) == 1
    assert statement in json.loads(done.stdout)["inputs"]["graph"]["assumed"]


@pytest.mark.parametrize(
    "text",
    [
        "ann bo cy\nbo ann cy\ncy ann bo\n",
        "1 2 3\n2 1 4\n3 1 4\n4 2 3\n",
        "1,2,3,4\n2,1,3,\n3,1,2,\n4,1,,\n",
        "".join(f"{user} {(user + 1) % 9} {(user + 2) % 9} {(user + 3) % 9}\n" for user in range(9)),
        "ann: bo, cy\nbo: ann, cy\n",
        "ann knows bo\nbo knows cy\n",
        "0,ann,bo,3\n1,bo,cy,4\n",
    ],
)
def test_further_ids_in_a_row_are_not_ignored(file, text):
    with pytest.raises(InputError, match="more than two ids"):
        read_graph(file(text))
    assert len(read_graph(file(text), {"source": 0, "target": 1}).ends)


def test_further_ids_in_likes_or_under_a_header(file):
    with pytest.raises(InputError, match="more than two ids"):
        read_likes(file("ann,dune,up\nbo,up,dune\n"))
    with pytest.raises(InputError, match="no target column"):
        read_graph(file("user,friend1,friend2\nann,bo,cy\n"))
    assert "only the first two" in read_graph(file("1 2 3\n2 4 5\n3 6 2\n")).notes["assumed"]


@pytest.mark.parametrize(
    "text",
    [
        "von,nach\n1,2\n2,3\n3,1\n",
        "1 2 1\n2 3 1\n3 1 1\n",
        "1 2 3\n2 3 1\n3 1 2\n",
        "1 2 3\n1 3 2\n2 3 1\n",
        "1 2 1 1600000000\n2 3 5 1600000001\n3 1 1 1600000002\n",
        "1,2,2020-01-01\n2,3,2021-01-01\n3,1,2021-01-02\n",
        "1 -> 2\n2 -> 3\n3 -> 1\n",
        "sep=,\n1,2\n2,3\n3,1\n",
        ",wer,wen\n0,1,2\n1,2,3\n2,3,1\n",
        'user,friends\n1,"[2, 3]"\n2,[3]\n3,[]\n',
        '[[1, 2, {"weight": 1}], [2, 3, {}], [3, 1, {}]]',
        '{"1": {"2": {"weight": 1}, "3": {}}, "2": {"3": {}}}',
    ],
)
def test_ordinary_edge_lists_need_no_guess(file, text):
    graph = read_graph(file(text))
    assert (graph.users, edges(graph)) == (["1", "2", "3"], [("1", "2"), ("1", "3"), ("2", "3")])
    assert "assumed" not in graph.notes


@pytest.mark.parametrize(("text", "like_from"), [("4,5", 4.5), ("0,87", 0.5), ("-0,5", 0), ("-1,5", -1)])
def test_a_decimal_comma_that_would_change_the_likes_is_not_guessed(file, text, like_from):
    path = file(f"bo,x,9,0\nann,x,{text}\n")
    with pytest.raises(InputError, match=f"line 2: '{text}' may be one rating"):
        read_likes(path, like_from=like_from)
    assert ("bo", "x") in rows(read_likes(path, {"rating": 2}, like_from))


@pytest.mark.parametrize(("fourth", "like_from"), [("5", 4), ("978300760", 3.5), ("2020-01-01", 3.5)])
def test_a_fourth_field_that_changes_nothing_or_is_a_time(file, fourth, like_from):
    assert rows(read_likes(file(f"ann,x,4,{fourth}\nbo,x,3,{fourth}\n"), like_from=like_from)) == [
        ("ann", "x")
    ]


def test_yes_and_no_need_no_header(file):
    path = file("ann,dune,yes\nbo,dune,No\n")
    with pytest.raises(InputError, match=r"line 2: .*no like"):
        read_likes(path)
    assert rows(read_likes(path, like_from=1)) == [("ann", "dune")]


def test_like_from_needs_some_rating(file):
    with pytest.raises(InputError, match="'stars' is empty"):
        read_likes(file("user,item,stars\nann,dune,\n"), like_from=4)


@pytest.mark.parametrize("cell", ["drama|war", "drama; war", '"drama, war"', "\"['drama', 'war']\""])
def test_a_column_named_in_the_plural_may_hold_lists(file, cell):
    others = f"2,Up,{cell.replace('drama', 'a')}\n3,M,{cell.replace('war', 'a')}\n"
    tags = read_tags(file(f"movieId,title,genres\n1,Ran,{cell}\n{others}"))
    assert rows(tags)[:2] == [("1", "drama"), ("1", "war")]


def test_what_is_no_list(file):
    assert rows(read_members(file("user,group\nann,a|b\n"))) == [("ann", "a|b")]
    likes = read_likes(file('user,movies\nann,"Matrix, The"\nbo,"Thing, The"\n'))
    assert likes.right.labels == ["Matrix, The", "Thing, The"]


@pytest.mark.parametrize(
    ("opening", "reading"),
    [
        ("Friends,\n", "line 1 ('Friends') is taken for a title"),
        ("user,friend\n(name),(name)\n", "line 2 ('(name)', '(name)') is taken for units"),
        ("user,friend\ntext,Text\n", "units"),
        ("user,friend\n---,---\n", "units"),
        ("user,friend\n[id],\n", "units"),
        ("user,friend\nid,id\n", "units"),
    ],
)
def test_a_title_or_a_row_of_units_names_nobody(file, opening, reading):
    graph = read_graph(file(opening + FEW))
    assert (graph.users, edges(graph)) == (["ann", "bo", "cy"], edges(read_graph(file(FEW))))
    assert reading in graph.notes["assumed"]
    assert "incomplete_rows" not in graph.notes


def test_units_above_ratings(file):
    path = file("user;item;rating\n(id);(id);(1-5)\nann;dune;5\nbo;dune;2\n")
    assert rows(read_likes(path, like_from=4)) == [("ann", "dune")]


@pytest.mark.parametrize(
    ("text", "user"),
    [
        (f"zed,\n{FEW}dee,\n", "zed"),
        (f"7,\n{FEW}", "7"),
        (f"zed,\n{MANY}zed,ban\n", "zed"),
        (f"from,to\nzed,\n{FEW}", "zed"),
        (f"from,to\n(a),(b)\n{FEW}(b),cy\n", "(a)"),
        ("from,to\n<a>,<b>\n<c>,<d>\n", "<a>"),
    ],
)
def test_a_first_row_that_is_like_another_is_no_caption(file, text, user):
    assert user in read_graph(file(text)).users
