import networkx as nx
import numpy as np
import pytest

import tipoff
from tipoff import InputError
from tipoff_peer.protocols.mailing_list import MailingList

SMALL = {"network": {"users": 10}, "workload": {"kind": "stream"}, "tastes": {"kind": "topics", "items": 3}}


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        ("run", "scenario", 5),
        ("run", "overrides", ["network.users=5"]),
        ("run", "overrides", {1: 2}),
        ("run", "out", True),
        ("run", "progress", True),
        ("start", "watch", True),
        ("inspect", "columns", ["source", "target"]),
        ("plan", "scenario", ["game.toml"]),
        ("resilience", "columns", "source=a"),
        ("reproduce", "paper", ["networks"]),
        ("sweep", "vary", ["network.users"]),
        ("sweep", "repeats", 2.5),
        ("load_result", "folder", None),
        ("load_sweep", "folder", None),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused_by_name(function, name, value):
    with pytest.raises(InputError, match=f"^{name}: expected ") as refusal:
        getattr(tipoff, function)(**{name: value})
    assert str(refusal.value).endswith(f", not {value!r}")


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="'overides'"):
        tipoff.run(SMALL, on="sim", overides={})


def test_numpy_numbers_count_as_numbers(tmp_path):
    tipoff.sweep(SMALL, {"network.users": np.arange(8, 10)}, repeats=np.int64(2), jobs=0, out=tmp_path)
    assert tipoff.load_sweep(tmp_path).summary["verdicts"] == {"valid": 4}


def test_a_large_numpy_seed_is_not_rounded():
    seed = 2**53 + 1
    assert tipoff.resilience(nx.path_graph(3), seed=np.int64(seed), repeats=1).summary["seed"] == seed


def test_a_whole_float_is_a_size():
    swept = tipoff.sweep(SMALL, {"network.users": np.linspace(10, 30, 3)}, repeats=1, jobs=0)
    assert list(swept.runs.survivors) == [10, 20, 30]
    with pytest.raises(InputError, match=r"network\.users: .* integer, not 10\.5"):
        tipoff.run(SMALL, overrides={"network.users": 10.5}, on="sim")


def test_a_generator_serves_every_point_of_a_sweep():
    scenario = SMALL | {"faults": [{"kind": "kill", "users": iter([0, 1])}]}
    vary = {"network.users": [8, 9], "tastes.items": [3, 4]}
    swept = tipoff.sweep(scenario, vary, together=[iter(vary)], repeats=1, jobs=0)
    assert list(swept.runs.survivors) == [6, 7]


def test_a_class_can_be_varied():
    runs = tipoff.sweep(SMALL, {"protocol.kind": [MailingList, "mailing-list"]}, repeats=1, jobs=0).runs
    assert runs.messages[0] == runs.messages[1] > 0


def test_a_stored_scenario_runs_again_with_the_graph_that_was_in_memory(tmp_path):
    graph = nx.karate_club_graph()
    first = tipoff.run(SMALL, on="sim", graph=graph, out=tmp_path)
    assert tipoff.run(tmp_path / "scenario.toml", on="sim", graph=graph).counts == first.counts


def test_an_injected_fault_takes_numpy_ids_and_no_tick():
    running = tipoff.start(SMALL | {"cluster": {"tick_ms": 60_000, "peers_per_process": 10}})
    running.inject("kill", users=np.array([1, 2]))
    with pytest.raises(InputError, match="next tick"):
        running.inject("kill", users=[3], at_tick=8)
    running.stop()
    assert [fault["kind"] for fault in running.wait().summary["faults"]] == ["kill"]
