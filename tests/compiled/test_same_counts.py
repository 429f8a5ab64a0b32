"""The compiled engine against the protocol classes."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tipoff.compiled import cascade, cascades, clock, likes, marks, rounds, run_compiled
from tipoff.loading import load_scenario
from tipoff.progress import Monitor
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import build_world
from tipoff_broker.errors import InputError

PROTOCOLS = ["polling", "mailing-list", "word-of-mouth"]


def assert_same(world, threads=1):
    expected = simulate(world, Monitor())
    counted, _ = judge(world, expected)
    with patch.dict("os.environ", TIPOFF_THREADS=str(threads)), patch.object(rounds, "SHARD_USERS", 1):
        outcome, tally, checks = run_compiled(world, Monitor())
    assert (outcome.ticks, outcome.outstanding) == (expected.ticks, [])
    assert list(map(vars, outcome.faults.hits)) == list(map(vars, expected.faults.hits))
    for ours, theirs in ((tally.ticks, counted.ticks), (tally.users, counted.users)):
        assert list(ours) == list(theirs)
        for name in theirs:
            np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
    assert [check for check in checks if check.violations] == []
    kernels = (cascade.run_items, cascade.hand_in, likes.mark_likers, likes.count_marks, marks._move)
    # The cache is safe for several processes only with one signature a kernel.
    assert max(len(each.signatures) for each in (*kernels, *map(clock.ticker, (True, False)))) == 1
    return tally


def table(**keys):
    return st.fixed_dictionaries(
        {key: st.sampled_from(value) if isinstance(value, list) else value for key, value in keys.items()}
    )


def pairs(left, right, most):
    """The text of a file. Its ids are words, so their keys are not their numbers."""
    rows = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11 if right != "l" else 3)), max_size=most)
    return rows.map(lambda rows: "".join(f"{left}{a},{right}{b}\n" for a, b in [(0, 1), (1, 0), *rows]))


USERS = [1, 2, 7, 20, 45, 130]
FILES = table(
    edges=pairs("u", "u", 30), lists=pairs("u", "l", 25), likes=pairs("u", "i", 80), finds=pairs("u", "i", 20)
)
GENERATED = st.one_of(
    table(kind=["scale-free"], users=USERS, beta=[1.3, 2.1], min_degree=[1, 3]),
    table(kind=["mailing-list"], users=USERS[:-1], overlap=[0.0, 0.4, 1.0]),
)
RULES = st.one_of(
    table(kind=["groups"], items=[24, 60], groups=[1, 3, 10], group_items=[1, 2], personal_items=[0, 4]),
    table(kind=["topics"], items=[1, 9], groups=[1, 2, 12], like_inside=[0.4, 1.0], like_outside=[0.0, 0.3]),
)
READ = st.one_of(table(kind=["file"], path=["edges"]), table(kind=["mailing-list"], path=["lists"]))
TICKS = st.integers(0, 9)
KILL = table(kind=["kill"], at_tick=TICKS, fraction=[0.1, 0.4, 1.0], pick=["random", "hubs"])
HARMLESS = table(kind=["drop", "delay", "restart-broker"], at_tick=TICKS)
KILLS = st.lists(st.one_of(KILL, KILL, KILL, HARMLESS), max_size=3)


@st.composite
def worlds(draw, protocol, workload):
    from_files = draw(st.booleans())
    tables = {
        "seed": draw(st.integers(0, 2**63 - 1)),
        "network": draw(READ if from_files else GENERATED),
        "tastes": draw(RULES | table(kind=["file"], path=["likes"]) if from_files else RULES),
        "protocol": {"kind": protocol},
        "faults": draw(KILLS),
    }
    if protocol == "word-of-mouth":
        tables["protocol"]["forward_disliked"] = draw(st.sampled_from([0.0, 0.4, 1.0]))
    if workload == "search":
        search = table(until=[None, "first-like"], target=[1.0, 0.6], samplers=["all", "one-at-a-time"])
        tables["workload"] = {"kind": "search", **draw(search)}
    else:
        finds = [None, "finds"] if "path" in tables["tastes"] else [None]
        stream = table(finders=[1, 3], items_per_tick=[1, 4], max_items=[None, 5], finds=finds)
        tables["workload"] = {"kind": "stream", **draw(stream)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in draw(FILES).items() if from_files else ():
            Path(folder, f"{name}.csv").write_text(text)
        for section, key in (("network", "path"), ("tastes", "path"), ("workload", "finds")):
            if tables[section].get(key):
                tables[section][key] = f"{folder}/{tables[section][key]}.csv"
        try:
            world = build_world(load_scenario(tables))
            assume(world.finds)
        except InputError:  # Nobody likes anything, or a finder is nobody.
            assume(False)
    return world


@pytest.mark.parametrize("workload", ["search", "stream"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(data=st.data(), threads=st.integers(1, 3))
def test_both_engines_give_identical_counts(protocol, workload, data, threads):
    assert_same(data.draw(worlds(protocol, workload)), threads)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_counts_agree_when_users_try_few_of_very_many_items(protocol):
    tastes = {"kind": "groups", "items": 300_000, "groups": 2, "group_items": 5000, "personal_items": 50}
    tables = {"network": {"users": 300, "min_degree": 2}, "tastes": tastes, "protocol": {"kind": protocol}}
    assert assert_same(build_world(load_scenario(tables)), threads=2).users["satisfied"].all()


def test_counts_agree_when_a_threads_counters_fill_up(monkeypatch):
    monkeypatch.setattr(cascades, "_MOST_COUNT", 1)
    tables = {"tastes": {"kind": "topics", "items": 100}, "workload": {"kind": "stream"}}
    assert_same(build_world(load_scenario(tables)), threads=2)


@pytest.mark.parametrize(
    "network", [{"users": 4000, "min_degree": 2}, {"kind": "mailing-list", "users": 400, "overlap": 0.3}]
)
def test_counts_agree_on_cascades_of_thousands_of_tips(network):
    tables = {
        "network": network,
        "tastes": {"kind": "topics", "items": 4, "groups": 2, "like_outside": 0.4},
        "workload": {"kind": "stream", "finders": 5},
        "faults": [{"kind": "kill", "at_tick": 5, "fraction": 0.2}, {"kind": "drop", "at_tick": 1}],
    }
    assert assert_same(build_world(load_scenario(tables)), threads=2).ticks["messages"].max() > 2500
