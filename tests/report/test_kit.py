import csv
import math
import re
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tipoff.report
from tipoff.report import Chart, Drawing, Page, number, write_csv
from tipoff.report.canvas import BLUE

quick = settings(derandomize=True, deadline=None, max_examples=60)


def parsed(figure, element):
    return ElementTree.fromstring(figure.svg()).findall(f".//{{*}}{element}")


def words(figure):
    return [element.text for element in parsed(figure, "text")]


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_example_in_the_docstring_runs_without_heavy_imports(tmp_path):
    example = textwrap.dedent("\n".join(re.findall(r"^ +\S.*", tipoff.report.__doc__, re.MULTILINE)))
    check = "import sys; assert not {'pandas', 'scipy', 'networkx'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"folder = '.'\n{example}\n{check}"], cwd=tmp_path, check=True)
    assert rows(tmp_path / "tables/runs.csv")[:2] == [["beta", "messages"], ["2", "900"]]
    assert ElementTree.parse(tmp_path / "figures/cost.svg").getroot().tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize("log", [False, True])
def test_a_point_lies_on_the_ticks_that_name_its_values(log):
    chart = Chart(x_log=log, y_log=log)
    chart.scatter([1, 100, 300], [1000, 10_000, 70_000] if not log else [1000, 10_000, 700_000])
    ticks = {element.text: element for element in parsed(chart, "text")}
    middle = sorted(parsed(chart, "circle"), key=lambda dot: float(dot.get("cx")))[1]
    assert float(middle.get("cx")) == pytest.approx(float(ticks["100"].get("x")), abs=0.5)
    assert float(middle.get("cy")) == pytest.approx(float(ticks["10,000"].get("y")) - 4, abs=0.5)


values = st.floats(-1e30, 1e30).filter(lambda v: v == 0 or abs(v) > 1e-30)


@quick
@given(st.lists(st.tuples(values, values | st.sampled_from([None, math.nan, math.inf]))), st.booleans())
def test_any_numbers_give_a_well_formed_chart(points, log):
    x, y = [p[0] for p in points], [p[1] for p in points]
    chart = Chart(x_log=log, y_log=log)
    chart.line(x, y, markers=True)
    chart.bars(x, y)
    chart.band(x, y, y)
    chart.intervals(x, y, y)
    chart.span(-1, 2, "a")
    chart.level(0, "b")
    assert 2 <= len(words(chart)) < 50
    assert not re.search(r"nan|inf", chart.svg())


def test_a_gap_breaks_a_line():
    chart = Chart()
    chart.line(range(5), [1, 2, None, 4, 5])
    (line,) = [path for path in parsed(chart, "path") if path.get("stroke") == BLUE]
    assert line.get("d").count("M") == 2


def test_a_long_line_is_thinned_but_keeps_its_spike():
    y = np.zeros(300_000)
    y[123_457] = 1
    chart = Chart()
    chart.line(np.arange(len(y)), y)
    chart.scatter(*np.random.default_rng(1).random((2, len(y))) * [[len(y)], [0.2]])
    (line,) = [path for path in parsed(chart, "path") if path.get("stroke") == BLUE]
    assert len(set(re.findall(r" ([\d.]+)", line.get("d")))) == 2
    assert len(chart.svg()) < 400_000


def test_series_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="one y for each"):
        Chart().line([1, 2], [1], "short")


@quick
@given(st.text(st.characters() | st.sampled_from("<>&\"'\x00\ud800"), min_size=1))
def test_any_text_leaves_figures_well_formed(text):
    chart = Chart(text, text)
    chart.bars([text + "."], [1], text)
    chart.point(0, 1, text)
    drawing = Drawing([text, "b"], [(0, 1)], {text: [0]})
    for figure in (chart, drawing):
        tags = {
            element.tag.split("}")[1] for element in ElementTree.fromstring(figure.svg(text).encode()).iter()
        }
        assert tags <= {"svg", "g", "rect", "text", "path", "circle", "title"}


def test_a_large_network_is_drawn_in_part_and_says_so():
    edges = [(i, i // 7) for i in range(1, 20_000)]
    drawing = Drawing([f"u{i}" for i in range(20_000)], edges, {"chosen": [19_999, 12_345]})
    chosen = {dot[0].text for dot in parsed(drawing, "circle") if len(dot) and dot.get("fill") == BLUE}
    assert chosen == {"u19999 (degree 1)", "u12345 (degree 1)"}
    assert any(text.startswith("500 of 20,000 users") for text in words(drawing))


@pytest.mark.parametrize("users", [0, 1, 2, 30])
def test_users_without_friends_each_get_a_place(users):
    dots = parsed(Drawing([str(i) for i in range(users)], []), "circle")
    assert len({(dot.get("cx"), dot.get("cy")) for dot in dots}) == users


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "'quoted"])
def test_a_formula_stays_text_in_csv(tmp_path, text):
    write_csv(tmp_path / "t.csv", {text: [text], "array": np.array([text]), "number": [-3]})
    assert rows(tmp_path / "t.csv") == [["'" + text, "array", "number"], ["'" + text, "'" + text, "-3"]]


@quick
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\x00"))))
def test_dropping_one_apostrophe_gives_any_text_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_csv(path, {"id": texts, "row": range(len(texts))})
    assert [row[0].removeprefix("'") for row in rows(path)[1:]] == texts


def test_missing_values_are_empty_cells(tmp_path):
    columns = {"a": [2**62 + 1, None], "b": np.array([np.nan, 0.5]), "c": [None, True], "d": [None, "x"]}
    write_csv(tmp_path / "t.csv", columns)
    assert rows(tmp_path / "t.csv")[1:] == [[str(2**62 + 1), "", "", ""], ["", "0.5", "true", "x"]]


def test_names_of_figures_cannot_leave_the_folder_or_collide(tmp_path):
    page = Page("t")
    for name in ("../../x", "x", "X"):
        page.figure(name, Chart())
    page.save(tmp_path / "in")
    assert sorted(path.name for path in (tmp_path / "in/figures").iterdir()) == [
        "x-2.svg",
        "x-3.svg",
        "x.svg",
    ]


def test_a_long_table_is_cut_on_the_page_and_whole_in_its_file(tmp_path):
    page = Page("t")
    page.table("long", {"n": range(1000)}, most_rows=10)
    html = page.save(tmp_path).read_text(encoding="utf-8")
    assert html.count("<td") == 10
    assert "first 10 of 1,000 rows" in html
    assert len(rows(tmp_path / "tables/long.csv")) == 1001


def test_numbers_read_well():
    given = [1234567, 0.123456, 999.99, -2.5, None, math.nan, np.int32(7), True]
    assert list(map(number, given)) == ["1,234,567", "0.1235", "1,000", "−2.5", "–", "–", "7", "yes"]
