import csv
import json
from pathlib import Path

import networkx as nx
import pytest
from click.testing import CliRunner

import tipoff
from tests.report.runs import HOSTILE, chain, stream
from tipoff.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*arguments):
    done = CliRunner().invoke(main, ["report", "--json", *arguments], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return {name: value if name == "runs" else Path(value) for name, value in json.loads(done.stdout).items()}


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_stored_run_gives_the_same_page_again():
    page = stream(faults=[{"kind": "restart", "at_tick": 2, "fraction": 0.2}]).save("a") / "report.html"
    original = page.read_bytes()
    page.unlink()
    assert report("a")["report"].read_bytes() == original


def test_a_stored_sweep_gives_its_page_again():
    Path("s.toml").write_text("[network]\nusers = 20\n[tastes]\nitems = 100")
    sweep = ["sweep", "s.toml", "--vary", "network.beta=2,3", "--repeats", "2", "--jobs", "1", "--out", "s"]
    assert CliRunner().invoke(main, sweep, catch_exceptions=False).exit_code == 0
    page = Path("s/report.html")
    original = page.read_bytes()
    page.unlink()
    assert report("s")["report"].read_bytes() == original


def test_runs_are_compared_under_the_settings_that_differ():
    results = {kind: stream(protocol={"kind": kind}) for kind in ("mailing-list", "word-of-mouth")}
    for number, result in enumerate(results.values()):
        result.save(f"all/{number}")
    written = report("all")
    rows = table(written["tables"] / "runs.csv")
    assert {row["run"]: int(row["messages"]) for row in rows} == {
        k: r.counts["messages"] for k, r in results.items()
    }
    assert "word-of-mouth" in (written["figures"] / "delivered.svg").read_text(encoding="utf-8")


def test_runs_with_equal_settings_and_names_are_told_apart_by_path():
    for folder in ("x/run", "y/run"):
        stream(20).save(folder)
    rows = table(report("x/run", "y/run", "x/../x/run")["tables"] / "runs.csv")
    assert [Path(row["run"]) for row in rows] == [Path("x/run"), Path("y/run")]


def test_a_run_that_is_not_valid_cannot_win(tab):
    cheap, dear = stream(20), stream(80)
    cheap.summary["verdict"] = "unknown"
    cheap.save("a")
    dear.save("b")
    tab.goto(report("a", "b")["report"].resolve().as_uri())
    assert tab.inner_text(".verdict") == "1 unknown"
    assert tab.locator(".headlines .value").first.inner_text() == f"{dear.counts['samples']:,}"


def test_a_comparison_never_replaces_a_page():
    page = stream(20).save("a") / "report.html"
    stream(30).save("b")
    original = page.read_bytes()
    assert report("a", "b", "--out", "a")["report"] != page
    assert page.read_bytes() == original


def test_graphml_and_events_hold_the_run(tmp_path):
    result = chain(tmp_path, HOSTILE)
    result.save("a")
    written = report("a", "--graphml", "--events", "--out", "export")
    graph = nx.read_graphml(written["graphml"])
    assert nx.utils.edges_equal(graph.edges, nx.path_graph(HOSTILE).edges)
    assert dict(graph.nodes(data="delivered")) == {user: int(user != HOSTILE[0]) for user in HOSTILE}
    events = table(written["events"])
    assert len(events) == len(result.records)
    assert {row["other"] for row in events} <= {"", "'=1+1", *HOSTILE} - {"=1+1"}


def test_graphml_writes_out_the_edges_of_lists():
    result = stream(network={"kind": "mailing-list", "users": 30, "overlap": 0.3})
    result.save("a")
    graph = nx.read_graphml(report("a", "--graphml")["graphml"])
    assert not graph.is_multigraph()
    assert [degree for _, degree in graph.degree] == result.by_user["degree"].tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "not a run folder"),
        (["a/report.html"], "not a run folder"),
        (["a", "b", "--graphml"], "one run"),
        (["a", "--out", "a/result.json"], "cannot write"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    for folder in "ab":
        stream(10).save(folder)
    done = CliRunner().invoke(main, ["report", *arguments], catch_exceptions=False)
    assert done.exit_code == 2
    assert cause in done.stderr


@pytest.mark.parametrize("key", ["counts", "scenario", "verdict", "faults"])
def test_a_damaged_summary_is_refused(key):
    file = stream(10).save("a") / "result.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {key: None}))
    done = CliRunner().invoke(main, ["report", "a"], catch_exceptions=False)
    assert done.exit_code == 2
    assert "damaged" in done.stderr


def test_a_study_gives_the_page_that_it_has():
    Path("g.txt").write_text("ann bo\nbo cy\ncy ann\ncy dee\n")
    assert CliRunner().invoke(main, ["resilience", "--graph", "g.txt", "--out", "r"]).exit_code == 0
    stream(10).save("a")
    assert report("r")["report"] == Path("r/report.html")
    assert "only runs can be compared" in CliRunner().invoke(main, ["report", "a", "r"]).stderr
    Path("r/report.html").unlink()
    assert "`tipoff resilience` and has lost its page" in CliRunner().invoke(main, ["report", "r"]).stderr


def test_a_comparison_says_which_run_had_faults():
    stream(20).save("a")
    stream(20, [{"kind": "kill", "fraction": 0.2}], seed=2).save("b")
    labels = [row["run"] for row in table(report("a", "b")["tables"] / "runs.csv")]
    assert labels == ["seed 1, faults 0", "seed 2, faults 1"]


def test_games_are_compared_by_their_regret():
    example = Path(__file__).parents[2] / "examples/game.toml"
    results = [tipoff.run(example, on="sim", overrides={"planner.rounds": rounds}) for rounds in (2, 3)]
    written = report(*(str(result.save(name)) for name, result in zip("ab", results, strict=True)))
    rows = table(written["tables"] / "runs.csv")
    assert [float(row["regret"]) for row in rows] == [
        r.summary["planner"]["regret"]["measured"] for r in results
    ]
    assert "Fewest messages" not in written["report"].read_text(encoding="utf-8")
    assert [figure.name for figure in written["figures"].iterdir()] == ["regret.svg"]


@pytest.mark.parametrize(("engine", "basis"), [("compiled", "ledger"), ("classes", "records")])
def test_the_page_says_what_the_checks_were_made_on(engine, basis):
    result = stream(10)
    result.summary["cluster"]["engine"] = engine
    assert f"{basis}. A valid run" in (result.save("a") / "report.html").read_text(encoding="utf-8")
