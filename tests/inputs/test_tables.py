"""Likes, groups, tags, finds and numbers, from every kind of table."""

import json
import random
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

from tests.inputs.views import edges, rows
from tests.needs import ROOT
from tipoff.inputs import read_finds, read_graph, read_likes, read_members, read_numbers, read_tags
from tipoff_broker.errors import InputError

RATINGS = {"user": [7, 7, 8], "item": ["dune", "emma", "dune"], "rating": [4.5, 2.0, 4.0]}
LIKED = [("7", "dune"), ("8", "dune")]


@pytest.mark.parametrize(
    "text",
    [
        "7 dune 4.5\n7 emma 2\n8 dune 4\n",
        "7;dune;4,5\n7;emma;2\n8;dune;4\n",
        "7 dune 4,5\n7 emma 2,0\n8 dune 4,0\n",
        "7::dune::4.5::978300760\n7::emma::2::978300761\n8::dune::4::978300762\n",
        'Stars,Movie Title,Reviewer\n"4,5",dune,7\n2,emma,7\n4e0,dune,8\n',
        "id,timestamp,rating,movieId,userId\n1,9,4.5,dune,7\n2,9,2,emma,7\n3,9,4,dune,8\n",
        "user_name,user_id,wine,score\nann,7,dune,4.5\nann,7,emma,2\nbo,8,dune,4\n",
        "User-ID;ISBN;Book-Rating\n7;dune;9\n7;emma;0\n8;dune;8\n",
        "user,item,rating\n7,dune,4.5\n7,emma,\n8,dune,4\n",
        "user,item,rating\n7,dune,4.5\n7,emma,2\n8,dune,4\nTotal,,10.5\n",
        'user,item,plays\n7,dune,"1,234,567"\n7,emma,2\n8,dune,"1,234"\n',
        '{"7": {"dune": 4.5, "emma": 2}, "8": {"dune": 4}}',
        '[[7, "dune", 4.5], ["7", "emma", 2], [8, "dune", "4"]]',
        json.dumps(RATINGS),
        json.dumps({"count": 3, "ratings": pd.DataFrame(RATINGS).to_dict("records")}),
        pd.DataFrame(RATINGS).to_json(orient="records", lines=True),
        *(
            pd.DataFrame(RATINGS).to_json(orient=way)
            for way in ("records", "columns", "index", "split", "table")
        ),
    ],
)
def test_every_spelling_gives_the_same_likes(file, text):
    likes = read_likes(file(text), like_from=4)
    assert (rows(likes), likes.left.labels, likes.right.labels) == (LIKED, ["7", "8"], ["dune", "emma"])


FRAMES = {
    "plain": pd.DataFrame(RATINGS),
    "floats": pd.DataFrame(RATINGS).astype({"user": float}),
    "categories": pd.DataFrame(RATINGS).astype("category"),
    "indexed": pd.DataFrame(RATINGS).set_index(["user", "item"]),
    "unnamed": pd.DataFrame(zip(*RATINGS.values(), strict=True)),
    "gaps": pd.DataFrame({"user": [7, 7, None, 8], "item": ["dune", None, "x", "dune"], "rating": [5] * 4}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames_and_their_parquet(name, tmp_path):
    FRAMES[name].to_parquet(tmp_path / "likes")
    assert rows(read_likes(FRAMES[name], like_from=4)) == LIKED
    assert rows(read_likes(tmp_path / "likes", like_from=4)) == LIKED


def test_arrow_tables_and_mixed_types():
    assert rows(read_likes(pa.table(RATINGS), like_from=4)) == LIKED
    mixed = pd.DataFrame({"source": [7, "7", "007"], "target": [1, 2, 7]})
    assert edges(read_graph(mixed)) == [("007", "7"), ("1", "7"), ("2", "7")]


def test_text_as_views_as_polars_has_it():
    frame = pa.table({"user": pa.array(["ann", "bo"], pa.string_view()), "item": [["a", "b"], ["a"]]})
    assert rows(read_likes(frame)) == [("ann", "a"), ("ann", "b"), ("bo", "a")]


def test_floats_too_large_to_be_exact_are_no_ids():
    with pytest.raises(InputError, match="lost digits"):
        read_likes(pd.DataFrame({"user": [2**60, 2**60 + 1, None], "item": ["a", "b", "c"]}))


def test_lists_of_items(file):
    frame = pd.DataFrame({"user": ["ann", "bo"], "items": [["a", "b"], []]})
    for source in (frame, file('{"ann": ["a", "b"], "bo": []}'), file(frame.to_json(orient="records"), "b")):
        likes = read_likes(source)
        assert (rows(likes), likes.left.labels) == ([("ann", "a"), ("ann", "b")], ["ann", "bo"])


def test_groups_that_list_their_members(file):
    members = read_members(file('[{"group": "x", "members": ["ann", "bo"]}]'))
    assert rows(members) == [("ann", "x"), ("bo", "x")]


def test_the_highest_of_repeated_ratings_counts_in_any_order(file):
    lines = ["a x 1\n", "a x 5\n", "a y 2\n", "b x 1\n", "b x 2\n", "c y 4\n"]
    seen = []
    for seed in range(8):
        random.Random(seed).shuffle(lines)
        likes = read_likes(file("".join(lines)), like_from=4)
        seen.append((rows(likes), likes.left.labels, likes.notes))
    assert seen == [([("a", "x"), ("c", "y")], ["a", "b", "c"], seen[0][2])] * 8
    assert (likes.notes["repeats"], likes.notes["below_like_from"]) == (2, 2)


@pytest.mark.parametrize("like_from", [None, 3])
@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('# note\nuser,item,rating\n\nann,"a\nb",4\nbo,c,good\n', "line 6"),
        ("1 1 2\n1 2 good\n1 3 3\n", "line 2"),
        ("1 1 good\n1 2 2\n2 1 3\n", "line 1"),
        ('[{"user": 1, "item": 1, "rating": 2}, {"user": 1, "item": 2, "rating": "good"}]', "row 2"),
    ],
)
def test_a_rating_that_is_no_number_names_file_and_line(file, text, place, like_from):
    with pytest.raises(InputError, match=rf"data\.txt, {place}: the rating 'good' is not a number"):
        read_likes(file(text), like_from=like_from)


@pytest.mark.parametrize("count", ["1,234", "1.234"])
def test_thousands_or_decimals_is_not_guessed(file, count):
    path = file(f"user;item;plays\nann;a;7\nann;b;{count}\n")
    assert len(rows(read_likes(path))) == 2
    with pytest.raises(InputError, match=r"line 3: .*decimals or thousands"):
        read_likes(path, like_from=5)


def test_a_third_column_of_dates_is_no_rating(file):
    likes = read_likes(file("ann,a,2020-01-01\nbo,b,2020-01-02\n"))
    assert (len(rows(likes)), likes.notes["columns"]) == (2, "user=column 0, item=column 1")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [({"user": "wer", "item": "Was"}, [("ann", "dune")]), ({"user": "was", "item": 2}, [("dune", "ann")])],
)
def test_columns_are_chosen_by_name_or_position(file, columns, expected):
    assert rows(read_likes(file("Liste\nwann,was,wer\nheute,dune,ann\n"), columns)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"usr": "user"}}, "unknown key 'usr'"),
        ({"columns": {"item": "film"}}, "no columns are named 'film' in 'user', 'item'"),
        ({"columns": {"item": 2}}, "no column 2"),
        ({"columns": {"user": 0, "item": "user"}}, "two roles"),
        ({"like_from": 3}, "like_from needs ratings"),
    ],
)
def test_wrong_options(file, options, message):
    with pytest.raises(InputError, match=message):
        read_likes(file("user,item\nann,dune\n"), **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"user": 1, "item": 2},\n{"user": 1', "line 2: this is not valid JSON"),
        ('{"ann": ["a"], "ann": ["b"]}', "the key 'ann' twice"),
        ('[{"user": {"id": 1}, "item": 2}]', "row 1: expected an id"),
        ('{"user": [1, 2], "item": [1]}', "differ in length"),
        ('[["a", "\\ud800"]]', "not valid Unicode"),
        (b"PAR1\x15 cut short", "not a whole Parquet file"),
        ("<graphml/>", "expected a table"),
    ],
)
def test_broken_tables(file, text, message):
    with pytest.raises(InputError, match=message):
        read_likes(file(text))


def test_members_tags_and_finds(file):
    assert rows(read_members(file("list,member\nx,ann\ny,ann\n"))) == [("ann", "x"), ("ann", "y")]
    assert rows(read_members(file("id,community\n1,x\n"))) == [("1", "x")]
    assert rows(read_tags(file("userID\tartistID\ttagID\n1\t2\t3\n4\t2\t3\n"))) == [("2", "3")]
    assert rows(read_finds(file("cy z\nann b\ncy z\nbo a\n"))) == [("cy", "z"), ("ann", "b"), ("bo", "a")]


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("1.5\n-2\n\n1.5\n", None),
        ("1,5\n-2\n1,5\n", None),
        ('"1,5"\n"-2,0"\n"1,5"\n', None),
        ("gain\n1,5\n-2,0\n1,5\n", "gain"),
        ("net gain\n1.5\n-2\n1.5\n", None),
        ("Gewinn\n1,5\n-2\n1,5\n", None),
        ("day,outcome\n1,1.5\n2,-2\n3,\n4,1.5\n", None),
        ("a;b\n0;1,5\n0;-2\n0;1,5\n", "b"),
        ("0,1.5\n0,-2\n0,1.5\n", 1),
        ("[1.5, -2, 1.5]", None),
        ('{"gains": [1.5, -2, 1.5]}', None),
    ],
)
def test_numbers(file, text, column):
    assert read_numbers(file(text), column).tolist() == [1.5, -2, 1.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3 4\n", "2 columns and no header"),
        ("1,30\n2,34\n", "decimal commas, add a header"),
        ("a,b\n1,2\n", "no number column"),
        ("1\n2\nlots\n", "line 3: the value 'lots' is not a number"),
        ("day,outcome\n1,2\n2,3\nTotal,5\n", "line 4: .*total"),
    ],
)
def test_numbers_in_doubt(file, text, message):
    with pytest.raises(InputError, match=message):
        read_numbers(file(text))


@pytest.mark.parametrize(("header", "column"), [("day,minutes\n", "minutes"), ("day,value\n", None), ("", 1)])
def test_two_columns_of_whole_numbers_are_not_decimals(file, header, column):
    assert read_numbers(file(header + "1,30\n2,34\n"), column).tolist() == [30, 34]


def test_numbers_from_a_series():
    assert read_numbers(pd.Series([0.1, None, 1e300])).tolist() == [0.1, 1e300]


def test_small_files_do_not_pay_for_heavy_imports(file):
    script = (
        "import sys; from tipoff.inputs import *\n"
        "read_graph(sys.argv[1]); read_likes(sys.argv[2], like_from=4); read_likes(sys.argv[3])\n"
        "print({'pandas', 'networkx', 'scipy'} & set(sys.modules))"
    )
    paths = [ROOT / "examples/data/friends.csv", ROOT / "examples/data/ratings.csv", file('{"1": [2, 3]}')]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True) == "set()\n"


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
@pytest.mark.parametrize("form", ["{}", "0{}", "é{}@example.org", "{}" + "/long" * 20])
def test_many_ids_are_all_told_apart(kind, form):
    draw = random.Random(1)
    ends = [[form.format(draw.randrange(10 ** draw.randrange(6))) for _ in range(70_000)] for _ in "ab"]
    # In chunks, and cut off at the front, so that the rows do not start where their buffers do.
    columns = [pa.chunked_array([pa.array(part, kind) for part in (end[:99], end[99:])])[5:] for end in ends]
    finds = read_finds(pa.table(columns, ["user", "item"]))
    assert finds.left.labels == sorted(set(ends[0][5:]))
    assert rows(finds) == list(dict.fromkeys(zip(ends[0][5:], ends[1][5:], strict=True)))


@pytest.mark.parametrize(
    "line",
    [
        '{"rating": 4.5, "item": "2020-01-01", "user": 8}',
        '{"user": "007", "item": 7.0, "rating": "5"}',
        '{"user": 7.0, "item": "", "rating": null}',
        '{"user": 123456789012345678901, "item": "x", "rating": 1e1}',
        '{"user": 8, "item": ["x", "y"], "rating": 5, "more": {"a": []}}',
        '{"user": 8, "item": "x", "rating": NaN}',
        '{"user": 8, "user": 9, "item": "x"}',
        '{"user": 8, "item": "\\udc00", "rating": 5}',
        '{"user": 8, "item": "x", "rating": true}',
        '{"user": 8}',
        "null",
        "[8]",
    ],
)
def test_json_lines_give_what_a_list_of_them_gives(file, line):
    def outcome(text):
        try:
            likes = read_likes(file(text), like_from=4)
        except InputError as error:
            return str(error)
        return rows(likes), likes.left.labels, likes.notes

    lines = ['{"user": 7, "item": "2020-01-02", "rating": 4}'] * 2 + [line]
    assert outcome("\n".join(lines)) == outcome(f"[{','.join(lines)}]")
