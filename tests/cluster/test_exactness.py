"""A lockstep cluster gives exactly the simulator's counts."""

import asyncio
import subprocess
import sys

import networkx as nx
import pytest

import tipoff
from tests import needs
from tests.core.test_counts import lastfm
from tests.core.worlds import STREAM, protocol_counts, tables

NETWORKS = {
    "scale-free": {"users": 16, "min_degree": 2},
    "lists": {"kind": "mailing-list", "users": 16},
    "overlapping lists": {"kind": "mailing-list", "users": 16, "overlap": 0.5},
}
WORKLOADS = {
    "search": {"tastes": {"items": 60, "groups": 2, "group_items": 2}, "workload": {}},
    "turns": {"tastes": {"items": 20, "groups": 2}, "workload": {"samplers": "one-at-a-time"}},
    "stream": {"tastes": STREAM["tastes"], "workload": {"kind": "stream", "finders": 2, "items_per_tick": 3}},
}
PROTOCOLS = {
    "polling": {"kind": "polling"},
    "mailing-list": {"kind": "mailing-list"},
    "word-of-mouth": {"forward_disliked": 0.3},
    "adaptive": {"kind": "adaptive"},
}


def assert_equal_to_simulator(scenario, **options):
    live = tipoff.run(scenario, **options)
    options.pop("broker", None)
    simulated = tipoff.run(scenario, on="sim", **options)
    assert (live.verdict, simulated.verdict) == ("valid", "valid"), live.summary["outstanding"]
    assert tables(live) == tables(simulated)
    return live


@pytest.mark.parametrize("workload", WORKLOADS)
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_network_and_workload(protocol, network, workload, program):
    turn = sum(
        list(table).index(name)
        for table, name in ((PROTOCOLS, protocol), (NETWORKS, network), (WORKLOADS, workload))
    )
    scenario = WORKLOADS[workload] | {"network": NETWORKS[network], "protocol": PROTOCOLS[protocol]}
    assert_equal_to_simulator(
        scenario | {"cluster": {"peers_per_process": (16, 8, 3)[turn % 3]}}, broker=program
    )


@pytest.mark.parametrize("each", [1, 5, 24])
def test_a_plug_in_with_any_number_of_workers(each):
    protocol = {"kind": "tests.cluster.plugins:Gossip", "thanks": 2}
    live = assert_equal_to_simulator(STREAM | {"protocol": protocol, "cluster": {"peers_per_process": each}})
    assert live.summary["cluster"]["workers"] == -(-24 // each)
    assert live.counts["payload"] == 4 * live.counts["messages"] + 8 * live.counts["control"] > 0


def test_options_reach_a_live_peer_as_their_hints_say(tmp_path):
    scenario = STREAM | {"protocol": {"kind": "tests.cluster.plugins:Moody", "mood": "loud"}}
    live = assert_equal_to_simulator(scenario | {"cluster": {"peers_per_process": 24}}, out=tmp_path)
    assert live.counts["messages"] > 0
    assert live.summary["scenario"]["protocol"] == scenario["protocol"]


SCRIPT = """
import tipoff, tipoff_peer
class Shout(tipoff_peer.Protocol):
    def on_find(self, item, verdict):
        self.tell(item)
scenario = {"network": {"users": 6}, "protocol": {"kind": Shout}, "workload": {"kind": "stream"}}
print(*(tipoff.run(scenario, on=on).counts["messages"] for on in ("sim", "local")))
"""


def test_a_class_defined_in_a_script_runs_live():
    simulated, live = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert simulated == live > 0


def test_a_small_cluster_has_one_light_process_per_peer(tmp_path):
    tipoff.run(STREAM | {"protocol": {"kind": "tests.cluster.plugins:Witness", "log": str(tmp_path / "log")}})
    _, pids, heavy = zip(*map(str.split, (tmp_path / "log").read_text().splitlines()), strict=True)
    assert (len(set(pids)), set(heavy)) == (24, {"-"})


def test_a_networkx_graph_with_awkward_ids_inside_a_running_loop():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"a/+/{node}#")

    async def notebook_cell():
        blocking = assert_equal_to_simulator(STREAM | {"cluster": {"peers_per_process": 20}}, graph=graph)
        assert protocol_counts(await tipoff.start(STREAM, graph=graph, on="sim")) == protocol_counts(blocking)

    asyncio.run(notebook_cell())


def test_the_free_clock_reaches_the_same_users(program):
    free, simulated = (
        tipoff.run(STREAM | {"cluster": {"clock": "free"}}, broker=program),
        tipoff.run(STREAM, on="sim"),
    )
    assert free.verdict == "valid"
    assert (
        free.counts["messages"] + free.counts["echoes"]
        == simulated.counts["messages"] + simulated.counts["echoes"]
    )
    assert free.counts["spam"] == simulated.counts["spam"]


def test_polling_on_the_free_clock_counts_unanswered_polls_as_spam():
    scenario = WORKLOADS["search"] | {"network": {"users": 16}, "protocol": {"kind": "polling"}}
    free = tipoff.run(scenario | {"cluster": {"clock": "free", "peers_per_process": 6}})
    assert (free.verdict, free.counts["satisfied"]) == ("valid", 16)
    assert free.counts["messages"] == free.counts["replies"] + free.counts["spam"]


@pytest.mark.timeout(400)
def test_lastfm_as_a_live_cluster():
    needs.mosquitto()
    scenario = lastfm()
    scenario["workload"]["items_per_tick"] = 50
    assert assert_equal_to_simulator(scenario).summary["users"] == 1892
