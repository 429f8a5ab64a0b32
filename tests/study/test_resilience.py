"""`tipoff resilience`, against an independent computation, networkx and values derived on paper."""

import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import tipoff
from tests.needs import cli, shared
from tipoff.percolation.curve import percolate
from tipoff.percolation.exact import Degrees
from tipoff.percolation.power_law import PowerLaw, beta0, cohen_critical, fit
from tipoff.world import Graph, scale_free


@pytest.fixture(scope="module")
def reference():
    return json.loads(shared("reference/resilience.json").read_text())


def test_the_papers_formulas(reference):
    assert beta0() == approx(reference["beta0"], abs=1e-10)
    for beta, row in reference["infinite_sums_by_beta"].items():
        law = PowerLaw(float(beta))
        assert law.critical() == approx(row["pc_paper"], abs=1e-7)
        assert [law.orphans(0.6), law.orphans(row["p_half_orphaned"])] == approx([row["orphan_at_0p6"], 0.5])
    for row in reference["chi_xi_beta_prime"]:
        law, p = PowerLaw(row["beta"]), row["p"]
        assert [law.chi(p), law.xi(p), law.beta_prime(p)] == approx(
            [row["chi"], row["xi"], row["beta_prime"]]
        )


def test_generating_functions(reference):
    for row in reference["finite_graphs"]:
        degrees = Degrees(scale_free.counts_for(row["n"], row["beta"]))
        assert degrees.critical() == approx(row["pc_molloy_reed_floor"], abs=1e-4)
        assert [degrees.after(p).giant for p in row["p"]] == approx(row["giant_gf"], abs=1e-4)


def test_a_3_regular_graph_worked_on_paper():
    # A link fails to lead to the giant component with probability u = p + (1 − p)u², so u = p/(1 − p).
    degrees = Degrees(np.array([0, 0, 0, 100]))
    assert degrees.critical() == approx(0.5)
    assert degrees.after(0.25) == approx((0.25**3, 1 - (1 / 3) ** 3, 1 / 3))


def test_cohen_et_al():
    assert [cohen_critical(2.5, 10**k, 1, False) for k in (4, 5, 6)] == approx(
        [0.951, 0.978, 0.990], abs=5e-4
    )
    # With hubs first and no cutoff, K^−½ − 2 = 1 − K^½ at β = 2.5, and p = K^−1.5.
    assert cohen_critical(2.5, 10**18, 1, True) == approx(((3 + 5**0.5) / 2) ** -3, rel=1e-3)


@pytest.mark.parametrize("compiled", [False, True])
@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=25), st.permutations(range(12)))
def test_every_point_of_the_curve_is_what_networkx_finds(compiled, edges, failing):
    curve = percolate(
        Graph.of(12, *np.array(edges, int).reshape(-1, 2).T), np.array(failing), compiled=compiled
    )
    graph = nx.empty_graph(12)
    graph.add_edges_from(edges)
    for left in range(1, 13):
        *rest, giant = sizes = sorted(map(len, nx.connected_components(graph.subgraph(failing[-left:]))))
        expected = [giant, sizes.count(1), giant**2 - sum(size**2 for size in rest)]
        assert [column[left] for column in curve] == expected


def test_the_command(tmp_path):
    done = cli("resilience", "--beta", 2.5, "--users", 10_000, "--fail", 0.6, "--json", cwd=tmp_path)
    found = json.loads(done.stdout)
    expected = {"paper": 0.8994, "paper_cut": 0.8730, "cohen": 0.9513, "exact": 0.6963}
    assert found["critical"].pop("simulated") == approx(0.6963, abs=0.05)
    assert found["critical"] == approx(expected, abs=1e-4)
    assert [found[key] for key in ("chi", "xi", "beta_prime")] == approx([0.683853, 0.532139, 2.845280])
    for name in ("orphans", "giant"):
        assert found[name]["simulated"] == approx(found[name]["exact"], abs=0.015)
    assert found["expansion"] == approx({"exact": 1.5, "simulated": 1.5}, abs=0.1)
    assert (tmp_path / found["folder"] / "figures/giant.svg").is_file()


def test_small_graphs_never_load_the_compiler():
    script = "import sys, tipoff; tipoff.resilience(beta=2.1, users=5000); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_hubs_first_agrees_with_simulation():
    found = tipoff.resilience(beta=2.3, users=20_000, pick="hubs", fail=0.02, repeats=4).summary
    for name in ("orphans", "giant", "critical"):
        assert found[name]["simulated"] == approx(found[name]["exact"], rel=0.06)
    assert found["critical"]["paper"] is None


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=30), st.booleans())
def test_with_no_failure_nobody_is_orphaned(counts, hubs_first):
    assert Degrees(np.array([0, *counts]), hubs_first).after(0).orphans == 0


def test_the_internet_bears_accidents_and_not_attacks():
    file = shared("data/internet-as/as20000102.txt")
    accident, attack = (
        tipoff.resilience(file, fail=0.05, pick=p, repeats=10).summary for p in ("random", "hubs")
    )
    assert accident["giant"]["simulated"] == approx(0.975, abs=0.02)
    assert attack["giant"]["simulated"] == approx(0.004, abs=0.001)


def test_the_order_of_rows_changes_nothing():
    edges = pd.DataFrame(
        [(f"u{a}", f"u{b}") for a, b in nx.karate_club_graph().edges], columns=["source", "target"]
    )
    one, other = (tipoff.resilience(rows, fail=0.3, repeats=5) for rows in (edges, edges[::-1]))
    assert one.summary == other.summary
    assert one.curve.equals(other.curve)


@pytest.mark.parametrize(
    "graph",
    [nx.karate_club_graph(), nx.cycle_graph(200), nx.star_graph(9), nx.complete_graph(6), nx.path_graph(2)],
)
def test_the_spectral_gap(graph):
    found = tipoff.resilience(graph, repeats=2).summary["spectral_gap"]
    assert found["settled"]
    assert found["value"] == approx(nx.normalized_laplacian_spectrum(graph, weight=None)[1], rel=0.01)


@pytest.mark.parametrize("pick", ["random", "hubs"])
@pytest.mark.parametrize(
    ("graph", "giant"),
    [
        (nx.empty_graph(1), 1),
        (nx.empty_graph(4), 0.25),
        (nx.cycle_graph(8), 1),
        (nx.star_graph(7), 1),
        (nx.disjoint_union(nx.path_graph(3), nx.path_graph(2)), 0.6),
    ],
)
def test_odd_graphs(graph, giant, pick):
    result = tipoff.resilience(graph, fail=0, pick=pick, repeats=1)
    assert result.summary["giant"]["simulated"] == giant
    json.dumps(result.summary, allow_nan=False)
    assert "Critical failure rate" in result._repr_html_()


@pytest.mark.parametrize("graph", [nx.karate_club_graph(), nx.complete_graph(20)], ids=["karate", "complete"])
def test_a_small_or_dense_graph_falls_apart_near_its_exact_rate(graph):
    critical = tipoff.resilience(graph).summary["critical"]
    assert critical["simulated"] == approx(critical["exact"], abs=0.04)


def test_a_target_that_is_met_needs_no_forwarding():
    design = tipoff.resilience(nx.star_graph(5), group=0.2).summary["design"]
    assert (design["reach"]["simulated"], design["forward_disliked"]["simulated"]) == (1, 0)


def test_each_remedy_just_reaches_the_target():
    def reach(**changed):
        found = tipoff.resilience(
            **{"beta": 2.1, "users": 5000, "repeats": 6} | changed, group=2500, reach=0.65
        )
        return found.summary["design"]["reach"]["simulated"], found.summary["design"]

    now, design = reach()
    assert now < 0.55
    assert reach(beta=design["beta"])[0] == approx(0.65, abs=0.02)
    assert design["min_degree"] == 2
    assert reach(min_degree=2)[0] > 0.65
    scenario = {
        "network": {"users": 5000, "beta": 2.1},
        "tastes": {"kind": "topics", "items": 4, "groups": 2, "like_inside": 1.0, "like_outside": 0.0},
        "protocol": {"forward_disliked": design["forward_disliked"]["exact"]},
        "workload": {"kind": "stream", "finders": 10},
    }
    assert tipoff.run(scenario, on="sim").counts["recall"] == approx(0.65, abs=0.03)


def test_a_target_out_of_reach_has_no_remedy():
    design = tipoff.resilience(beta=2.8, users=1000, group=0.05, reach=0.99, repeats=2).summary["design"]
    assert [design["beta"], *design["forward_disliked"].values()] == [None] * 3


def test_the_fit_finds_beta_and_notices_when_there_is_none():
    found = fit(np.bincount(np.random.default_rng(1).zipf(2.4, 20_000)))
    assert (found.beta, found.distance) == approx((2.4, 0), abs=0.03)
    assert (
        "fits these degrees poorly"
        in tipoff.resilience(nx.gnp_random_graph(300, 0.03, 1), repeats=2).page().html()
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"users": None}, "give beta and users"),
        ({"graph": nx.path_graph(3)}, "leave them out"),
        ({"beta": 1}, "beta: .* greater than 1"),
        ({"beta": float("nan")}, "beta"),
        ({"fail": 60}, "fail: .* less than 1"),
        ({"fail": 0.999}, "no survivor"),
        ({"pick": "hub"}, "'random' or 'hubs'"),
        ({"group": 101}, "members up to 100"),
        ({"min_degree": 100}, "nobody can have"),
        ({"columns": {"source": "a"}}, "your own graph"),
        ({"users": 2 * 10**9, "min_degree": 1000}, "GB of memory"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(tipoff.InputError, match=message):
        tipoff.resilience(**{"beta": 2.5, "users": 100} | given)
