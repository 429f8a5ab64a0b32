"""Choosing an engine, stopping it, and refusing what cannot fit."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import pytest

import tipoff
from tipoff import engines, footprint
from tipoff.compiled import run_compiled
from tipoff.loading import load_scenario
from tipoff.progress import Monitor
from tipoff.simulator import simulate
from tipoff.world import build_world
from tipoff_broker.errors import InputError

LARGE = {
    "network": {"users": 5000, "min_degree": 2},
    "tastes": {"kind": "topics", "items": 400, "groups": 2},
    "workload": {"kind": "stream", "finders": 3},
}
SEARCH = {"network": {"users": 500}}


def world_of(tables, **more):
    return build_world(load_scenario(tables | more))


def python(code, **environment):
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment))


def test_a_small_run_never_imports_the_compiler():
    code = (
        "import json, sys, tipoff; result = tipoff.run(on='sim');"
        "print(json.dumps([result.verdict, result.summary['cluster']['engine'], 'numba' in sys.modules]))"
    )
    assert python(code) == ["valid", "classes", False]


def test_a_large_run_is_compiled_and_keeps_the_records_of_its_first_items(tmp_path):
    result = tipoff.run(LARGE, on="sim", out=tmp_path)
    assert result.verdict == "valid"
    assert result.summary["cluster"]["engine"] == "compiled"
    items = len(set(result.records["item"]))
    assert result.summary["cluster"]["recorded"] == f"the first {items} items"
    assert result.summary["checks"][-1]["name"] == "agrees-with-classes"
    first = simulate(world_of(LARGE, workload=LARGE["workload"] | {"max_items": items}), Monitor())
    np.testing.assert_array_equal(result.records, first.records)
    assert (tmp_path / "report.html").exists()
    with pytest.raises(tipoff.InputError, match=rf"the first {items} items.*cluster\.all_events"):
        len(tipoff.load_result(tmp_path).events)


def test_all_events_are_kept_on_request(monkeypatch):
    monkeypatch.setattr(engines, "SMALL_RECORDS", 0)
    assert tipoff.run(on="sim").summary["cluster"]["engine"] == "compiled"
    result = tipoff.run(on="sim", overrides={"cluster.all_events": True})
    assert (result.events.event == "suggested").sum() == result.counts["suggested"] > 0


def test_a_run_that_outgrows_its_estimate_moves_to_the_compiled_engine(monkeypatch):
    world = world_of(SEARCH)
    _, expected, _ = engines.simulated(world, Monitor())
    monkeypatch.setattr(footprint.Size, "records", 0)
    monkeypatch.setattr(engines, "SMALL_RECORDS", 1000)
    outcome, tally, _ = engines.simulated(world, Monitor())
    assert (outcome.details["engine"], outcome.outstanding) == ("compiled", [])
    np.testing.assert_array_equal(tally.users["samples"], expected.users["samples"])


def test_a_run_that_falls_short_of_its_estimate_keeps_all_its_records(monkeypatch):
    tastes = {"kind": "topics", "items": 1200, "groups": 10, "like_inside": 1.0, "like_outside": 0.0}
    world = world_of({"network": {"users": 2000, "beta": 2.6}, "tastes": tastes}, workload={"kind": "stream"})
    monkeypatch.setattr(engines, "SMALL_RECORDS", 300_000)
    outcome, _, checks = engines.simulated(world, Monitor())
    assert (outcome.details["engine"], outcome.details["recorded"]) == ("compiled", "everything")
    assert not any(check.violations for check in checks)
    np.testing.assert_array_equal(outcome.records, simulate(world, Monitor()).records)


def test_faults_that_only_the_classes_model_stay_with_them(monkeypatch):
    monkeypatch.setattr(engines, "SMALL_RECORDS", 0)
    world = world_of({"network": {"users": 30}}, faults=[{"kind": "pause", "fraction": 0.5}])
    assert engines.simulated(world, Monitor())[0].details["engine"] == "classes"


@pytest.mark.parametrize(
    "tables",
    [LARGE, LARGE | {"network": {"kind": "mailing-list", "users": 5000}}, {"network": {"users": 20_000}}],
    ids=["graph", "lists", "search"],
)
def test_a_stop_keeps_what_was_counted(tables):
    seen = []

    def stop(progress):
        seen.append(progress)
        monitor.stop("enough")

    monitor, world = Monitor(stop), world_of(tables)
    outcome, tally, checks = run_compiled(world, monitor)
    assert outcome.outstanding == ["enough"]
    assert not any(check.violations for check in checks)
    whole = run_compiled(world, Monitor())[1]
    assert 0 < seen[0].samples <= tally.ticks["samples"].sum() < whole.ticks["samples"].sum()


@pytest.mark.parametrize("kind", ["scale-free", "mailing-list"])
def test_a_stopped_stream_has_released_only_what_was_found(kind):
    started = Future()
    scenario = LARGE | {"network": {"kind": kind, "users": 20_000}, "workload": {"kind": "stream"}}
    started.set_result(tipoff.start(scenario, on="sim", progress=lambda _: started.result().stop()))
    result = started.result().wait()
    assert (result.verdict, result.summary["cluster"]["engine"]) == ("unknown", "compiled")
    assert result.summary["released"] == result.counts["explored"] < 400


def test_threads_can_be_limited(monkeypatch):
    world = world_of(LARGE, workload={"kind": "stream", "max_items": 40})
    for limit in (1, 3):
        monkeypatch.setenv("TIPOFF_THREADS", str(limit))
        assert run_compiled(world, Monitor())[0].details["threads"] == limit
    monkeypatch.setenv("TIPOFF_THREADS", "many")
    with pytest.raises(InputError, match="TIPOFF_THREADS"):
        run_compiled(world, Monitor())


def test_kernels_are_cached_for_an_install_that_cannot_be_written_to(tmp_path):
    package = tmp_path / "site/tipoff"
    shutil.copytree(Path(tipoff.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("compiled", "percolation"):
        (package / folder / "__pycache__").touch()  # This stops root too, which permissions would not.
    code = (
        "import json; from tipoff.compiled.marks import Marks, _move; Marks.of(range(9), 9).enlarged(1);"
        "print(json.dumps([sum(_move.stats.cache_hits.values()), len(_move.signatures)]))"
    )
    site, cache = {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""}, tmp_path / "cache"
    assert python(code, **site, XDG_CACHE_HOME=str(package / "compiled/__pycache__")) == [0, 1]
    assert [python(code, **site, XDG_CACHE_HOME=str(cache)) for _ in range(2)] == [[0, 1], [1, 1]]
    percolating = (
        "import json, tipoff; print(tipoff.resilience(beta=3, users=10**4, repeats=150).summary['users'])"
    )
    assert python(percolating, **site, XDG_CACHE_HOME=str(package / "compiled/__pycache__")) == 10**4
    with (package / "world/tastes.py").open("a") as rule:
        rule.write("# A changed rule must not run from the old cache.\n")
    assert python(code, **site, XDG_CACHE_HOME=str(cache)) == [0, 1]


HUGE_LISTS = {
    "network": {"kind": "mailing-list", "users": 200_000},
    "tastes": {"kind": "topics"},
    "workload": {"kind": "stream"},
}


@pytest.fixture
def eight_gigabytes(monkeypatch):
    monkeypatch.setattr(footprint, "free_bytes", lambda: 8 * 10**9)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"network": {"users": 2_000_000_000}}, "2,000,000,000 users"),
        ({"network": {"alpha": 21.0}}, "users"),
        ({"network": {"alpha": 21.0, "beta": 0.5}}, "edges"),
        ({"network": {"users": 200_000, "beta": 0.5}}, "edges"),
        ({"network": {"users": 10, "min_degree": 2_000_000_000}}, "edges"),
        ({"tastes": {"items": 2_000_000_000}}, "items"),
        ({"tastes": {"kind": "topics", "groups": 2_000_000_000}}, "items"),
        ({"network": {"users": 10**6}, "tastes": {"items": 3000, "personal_items": 2000}}, "listed likes"),
        ({"network": {"users": 10**6}, "tastes": {"items": 10**6}}, "samples"),
        (HUGE_LISTS | {"faults": [{"kind": "pause", "fraction": 0.1}]}, "event records"),
    ],
)
def test_a_scenario_too_large_is_refused_with_the_estimate(eight_gigabytes, tables, cause):
    with pytest.raises(InputError, match=rf"needs about [\d,.]+ GB .*{cause}.* 8.0 GB is free"):
        tipoff.run(tables, on="sim")


def test_huge_lists_are_refused_only_where_every_tip_is_recorded(eight_gigabytes):
    with pytest.raises(InputError, match="event records"):
        engines.refuse_if_too_large(load_scenario(HUGE_LISTS), "local")
    result = tipoff.run(HUGE_LISTS, on="sim", overrides={"tastes.items": 4})
    assert result.verdict == "valid"
    assert result.counts["messages"] > 4 * 40_000**2


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"network": {"users": 10_000}, "workload": {"samplers": "one-at-a-time"}}, "ticks"),
        (HUGE_LISTS | {"workload": {"kind": "stream", "items_per_tick": 20, "max_items": 20}}, "mail"),
    ],
)
def test_a_compiled_run_that_outgrows_the_memory_is_refused_before_it_fills_it(monkeypatch, tables, cause):
    world = world_of(tables)
    monkeypatch.setattr(footprint, "free_bytes", lambda: 5 * 10**7)
    with pytest.raises(InputError, match=cause):
        run_compiled(world, Monitor())


def test_a_file_too_large_is_refused_once_it_is_read(tmp_path, monkeypatch):
    (tmp_path / "edges.csv").write_text("".join(f"{n},{n + 1}\n" for n in range(50_000)))
    monkeypatch.setattr(footprint, "free_bytes", lambda: 10**7)
    scenario = load_scenario({"network": {"path": str(tmp_path / "edges.csv")}, "tastes": {"kind": "topics"}})
    engines.refuse_if_too_large(scenario)
    with pytest.raises(InputError, match="50,001 users"):
        tipoff.run(scenario, on="sim")


@pytest.mark.parametrize(
    "network", [{"users": 50_000}, {"users": 900, "beta": 1.2}, {"alpha": 9.0, "min_degree": 3}]
)
def test_the_estimate_of_a_graph_is_close(network):
    world = world_of({"network": network})
    before, after = footprint.Size.before_building(world.scenario), footprint.Size.of(world)
    assert before.users == pytest.approx(after.users, rel=0.02)
    assert before.links == pytest.approx(after.links, rel=0.2)
