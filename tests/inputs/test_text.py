"""Delimited text, as people and programs write it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.inputs.views import edges, rows
from tipoff.inputs import read_graph, read_likes
from tipoff_broker.errors import InputError

PATH = [("ann", "bo"), ("bo", "cy")]


@pytest.mark.parametrize(
    "text",
    [
        "ann bo\nbo cy",
        "ann,bo\r\nbo,cy\r\n",
        "ann;bo\rbo;cy\r",
        "ann|bo\nbo|cy\n",
        "ann::bo::1\nbo::cy::2\n",
        "  ann    bo  \n bo\tcy\n",
        "ann\t\tbo\nbo\tcy\n",
        "ann\t\tbo\nbo\t\tcy\n",
        "ann , bo\nbo,\tcy \n",
        '"ann", "bo"\n"bo","cy"\n',
        '"ann" "bo"\n"bo" "cy"\n',
        "ann,bo,\nbo,cy,\n",
        "ann,bo\nbo,cy,\n",
        "ann\tbo\t1\nbo\tcy\t\n",
        "ann bo 0.5\nbo cy\n",
        "ann bo 0,5\nbo cy 1,5\n",
        "ann bo knows\nbo cy knows\n",
        ",ann,bo\n,bo,cy\n",
        "ann bo {}\nbo cy {'weight': 2, 'note': \"it's\"}\n",
        "ann,bo,{'a': 1, 'b': 2}\nbo,cy,{}\n",
        '# a "list, of; friends\nann bo\n\n#bo dee\nbo cy\n# end\n',
        "% sym unweighted\n%2 3 3\nann bo\n%more\nbo cy\n",
        "%friends of ann\nann bo\nbo cy\n",
        "# target source\nbo ann\ncy bo\n",
        "# weight,source,target\n1,ann,bo\n2,bo,cy\n",
        "\ufeffsource,target\n\nann,bo\n,\n  \nbo,cy\n\n",
        "Weight;Target;Source\n1,5;bo;ann\n2,5;cy;bo\n",
        "Friends, as of May\n\nfrom,to\nann,bo\nbo,cy\n",
        "Friends,,\nExported: today,,\n,,\nfrom,to,since\nann,bo,2020\nbo,cy,\n",
        "My friends\n\nfrom to\nann bo\nbo cy\n",
        "Friends\nuser\tfriend\nann\tbo\nbo\tcy\n",
        "User friends,exported today\nuser,friend\nann,bo\nbo,cy\n",
        "Friends\t\n\t\nann\tbo\nbo\tcy\n",
        "Our friends\nann,bo\nbo,cy\n",
        "sep=;\nuser;friend\nann;bo\nbo;cy\n",
        "user1,user2\nann,bo\nbo,cy\n",
        "id,user_a,user_b\n1,ann,bo\n2,bo,cy\n",
        "id1,id2\nann,bo\nbo,cy\n",
        "node_1,node_2\nann,bo\nbo,cy\n",
        "a,b\nann,bo\nbo,cy\n",
        "name,friend\nann,bo\nbo,cy\n",
        "Name 1,Name 2\nann,bo\nbo,cy\n",
        "city_1,city_2\nann,bo\nbo,cy\n",
        "caller,callee\nann,bo\nbo,cy\n",
        "manager,since,employee\nann,May,bo\nbo,June,cy\n",
        "u v\nann bo\nbo cy\n",
        "character1,character2,weight\nann,bo,1\nbo,cy,2\n",
        "follower_id,followee_id\nann,bo\nbo,cy\n",
        "From User\tTo User\nann\tbo\nbo\tcy\n",
        ",source,target\n0,ann,bo\n1,bo,cy\n",
        ",0,1\n0,ann,bo\n1,bo,cy\n",
        "from,to\nann,bo\nfrom,to\nbo,cy\n",
        "from,to\nann,bo\n\ufefffrom,to\nbo,cy\n",
        "from,to,\nann,bo,\nbo,cy\n",
        'from,to,note\nann,bo,"one\n# two\n"\nbo,cy,a;b;c\n',
    ],
)
def test_every_spelling_gives_the_same_graph(file, text):
    graph = read_graph(file(text))
    assert (graph.users, edges(graph)) == (["ann", "bo", "cy"], PATH)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a#1 b\na#2 b\n", [("a#1", "b"), ("a#2", "b")]),
        ("a #b\nc +/\n", [("#b", "a"), ("+/", "c")]),
        ("from,to\n#a,b\n# note, to self\n", [("#a", "b")]),
        ('"#a",b\nb,c\n', [("#a", "b"), ("b", "c")]),
        ("a,b\n%20,b\n", [("%20", "b"), ("a", "b")]),
        ("007 7\n7 7.0\n0x7 +7\n", [("+7", "0x7"), ("007", "7"), ("7", "7.0")]),
        ("007 7\n1 2\n", [("007", "7"), ("1", "2")]),
        ("NA,null\nnan,None\n", [("NA", "null"), ("None", "nan")]),
        ('7,"8"\n"7",9\n', [("7", "8"), ("7", "9")]),
        ("Jean Valjean,Ann Lee\nAnn Lee,Bo Li\n", [("Ann Lee", "Bo Li"), ("Ann Lee", "Jean Valjean")]),
        ("Lee, Ann\tLi, Bo\nLi, Bo\tCy\n", [("Cy", "Li, Bo"), ("Lee, Ann", "Li, Bo")]),
        ('" a",a\n"x,""y""", b\n', [(" a", "a"), ("b", 'x,"y"')]),
        ('"Al" Y\tb\n12"\tb\n', [('"Al" Y', "b"), ('12"', "b")]),
        ("a x,y\nb c\nc d\n", [("a", "x,y"), ("b", "c"), ("c", "d")]),
        ("1 2\t1\n2 3\t1\n", [("1", "2"), ("2", "3")]),
        ("[a] [b]\n<c> {d}\n", [("<c>", "{d}"), ("[a]", "[b]")]),
        ("user1 user2\nuser3 user4\n", [("user1", "user2"), ("user3", "user4")]),
        ("user_a,user_b\nuser_b,user_c\n", [("user_a", "user_b"), ("user_b", "user_c")]),
        ("web1 web2\ndb1 db2\ndb1 dns\n", [("db1", "db2"), ("db1", "dns"), ("web1", "web2")]),
        ("a b\nNA 007\nc 7\n", [("007", "NA"), ("7", "c"), ("a", "b")]),
        ("node1 node2\n", [("node1", "node2")]),
        ("a b\nc d\n", [("a", "b"), ("c", "d")]),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
        ("ann 1\n2 3\n4 5\n", [("1", "ann"), ("2", "3"), ("4", "5")]),
        ("david,sid\nann,bo\n", [("ann", "bo"), ("david", "sid")]),
        ("ego,ann\nbo,cy\n", [("ann", "ego"), ("bo", "cy")]),
        ("a b\nhead tail\ntail b\n", [("a", "b"), ("b", "tail"), ("head", "tail")]),
        ("a b\n\nu v\nc d\n", [("a", "b"), ("c", "d"), ("u", "v")]),
        (
            "Al B,Cy D\nuser 1,user 2\nEd F,Gus H\n",
            [("Al B", "Cy D"), ("Ed F", "Gus H"), ("user 1", "user 2")],
        ),
        ('"Lee, A" "Li, B"\n', [("Lee, A", "Li, B")]),
        ("user1,user2\nuser_7,user_8\n", [("user_7", "user_8")]),
        ("u14,u8\nann,bo\n", [("ann", "bo"), ("u14", "u8")]),
        ("from to\nx|1 x|2\nx|2 x|3\n", [("x|1", "x|2"), ("x|2", "x|3")]),
        ("wer,wen\n1,2\n2,3\n", [("1", "2"), ("2", "3")]),
    ],
)
def test_ids_stay_as_written_and_no_row_is_taken_for_a_header(file, text, expected):
    assert edges(read_graph(file(text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("# only this\n", "no rows"),
        ("from,to\n", "a header but no rows"),
        ("ann\nbo\n", "no target column"),
        ("from,to\nann,bo\nLee, Ann,cy\n", "line 3: .* has 3 fields, not 2"),
        ('from,to\nann,bo\n"cy,dee\neli,fay\n', "line 3: a quote opens"),
        ("# note\nann,bo\n\nbo,cy\ndee\n", "line 5: 'dee' has 1 of the 2 fields"),
        ("Friends\nann,bo\nbo,cy\n", "line 1: 'Friends' has 1 of"),
        ("Friends of the club\n1 2\n2 3\n", "line 1: .* fields, not 2"),
        ("Ann Lee bo\nbo cy\ncy dee\n", "line 1: .* fields, not 2"),
        ("Ann Lee bo\nBo Li Cy Wu\n", "fields, not 3"),
        ("Ann Lee,bo\nLi, Bo,cy\n", "line 2: .* fields, not 2"),
        ("1 2 3 4 5\n2 3\n3 4 5\n", "fields"),
        ("0,1,1\n1,0,0\n1,0,0\n", "adjacency matrix"),
        (",ann,bo,cy\nann,0,1,1\nbo,1,0,0\ncy,1,0,0\n", "adjacency matrix"),
        ("ann,bo\nsource,target\nbo,cy\n", "line 2: this looks like a header"),
        ("x,y,z\nann,bo,1\nbo,cy,2\n", "line 1: 'z' is no number"),
        ("user,item\nann,dune\n", "no target column in the columns 'user', 'item'"),
        ("from,to,to\nann,bo,cy\n", "could be either"),
        ("from,to\n,bo\n,bo\n", "no row has both"),
        ("x|1 x|2\nx|2 x|3\n", "either spaces or bars"),
        ("a,x;1\nb,x;2\n", "either commas or semicolons"),
        ("0 2 3 0\n2 0 0 0\n3 0 0 5\n0 0 5 0\n\n", "adjacency matrix"),
        ("% bip unweighted\n1 1\n", "file of likes"),
        ("ann,bo\nZoë,bo\n".encode("cp1252"), "line 2: this is not UTF-8"),
        ("ann,bo\n".encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04rest", "save the sheet as CSV"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(file, text, message):
    with pytest.raises(InputError, match=rf"data\.txt.*{message}"):
        read_graph(file(text))


def test_everything_left_out_is_counted(file):
    graph = read_graph(file("Title\nfrom,to\na,b\nb,a\nc,c\n# note\nd,\nfrom,to\n"))
    assert graph.users == ["a", "b", "c", "d"]
    counts = {name: count for name, count in graph.notes.items() if isinstance(count, int)}
    ones = ("repeats", "loops", "title_lines", "comment_lines", "incomplete_rows", "repeated_headers")
    assert counts == {"rows": 3, **dict.fromkeys(ones, 1)}


def test_faults_far_down_a_file_are_found_too(file):
    many = "".join(f"{user} {user + 1}\n" for user in range(20_000))
    assert len(read_graph(file(many + "# end\n\n0  9 \n0 8\n")).ends) == 20_002
    with pytest.raises(InputError, match="line 20001"):
        read_graph(file(many + "Ann Lee 7\n"))


IDS = st.text(st.sampled_from("ab7 0#%/+,;\t|\"'\n{}[]<=é\\"), min_size=1, max_size=5)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8), st.sampled_from(",;\t"), st.booleans())
def test_any_ids_survive_a_csv_writer(tmp_path_factory, pairs, separator, quote_all):
    if not quote_all:  # Unquoted, blanks around an id are padding, and "# " starts a comment.
        pairs = [(f"x{user}x", f"{item}x".strip()) for user, item in pairs]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("user", "item"), *pairs])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert rows(read_likes(path)) == sorted(set(pairs))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*'ab1 \t,;"#%\n\n\r', "::", "user", "item", "to", "{}"]), max_size=25))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.txt"
    path.write_bytes("".join(pieces).encode())
    try:
        graph = read_graph(path)
    except InputError as error:
        assert "noise.txt" in str(error)
    else:
        assert "" not in graph.users
        assert ((graph.ends >= 0) & (graph.ends < len(graph.users))).all()


@pytest.mark.parametrize("header", ["what,who", "Favourite,Name", "brand,respondent", "restaurant,name"])
def test_a_survey_has_a_header_too(file, header):
    assert rows(read_likes(file(f"{header}\ndune,ann\nup,bo\n"))) == [("ann", "dune"), ("bo", "up")]


def test_an_unknown_word_above_many_numbers_is_a_header(file):
    likes = [(str(user), f"film {user}") for user in range(9)]
    assert rows(read_likes(file("wer,was\n" + "\n".join(map(",".join, likes))))) == likes


def test_gaps_do_not_hide_a_column_of_ratings(file):
    with pytest.raises(InputError, match="line 2: the rating 'n/a' is not a number"):
        read_likes(file("ann,dune,5\nbo,dune,n/a\ncy,dune,-\n"))


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1", "-1"), ("True", "False"), ("yes", "no")])
def test_a_row_that_denies_a_like_is_never_taken_for_one(file, yes, no):
    path = file(f"user,liked,item\nann,{yes},dune\nbo,{no},dune\n")
    with pytest.raises(InputError, match=r"line 3: .*like_from"):
        read_likes(path)
    assert rows(read_likes(path, like_from=1)) == [("ann", "dune")]
