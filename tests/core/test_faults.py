"""What each fault does, in the simulator."""

import pytest

import tipoff
from tests.core.worlds import STREAM, protocol_counts, told


@pytest.fixture
def line(tmp_path):
    """An item found by a at tick 0 reaches b at 1, c at 2 and d at 3."""

    def run(*faults):
        result = tipoff.run(
            told(tmp_path, "a b, b c, c d", "a x, b x, c x, d x", "a x", faults=list(faults)), on="sim"
        )
        assert result.verdict == "valid"
        return result

    return run


def got(result):
    return result.events.query("event == 'suggested'").set_index("user").tick.to_dict()


def test_a_kill_cuts_the_line_and_orphans_the_end(line):
    result = line({"kind": "kill", "at_tick": 2, "users": ["c"]})
    assert got(result) == {"b": 1}
    assert (result.counts["messages"], result.counts["undeliverable"], result.counts["recall"]) == (2, 1, 0.5)
    assert (result.summary["survivors"]["users"], result.summary["survivors"]["orphans"]) == (3, 1)
    assert result.summary["faults"][0]["users"] == ["c"]


def test_what_a_peer_sent_just_before_its_death_arrives(line):
    result = line({"kind": "kill", "at_tick": 2, "users": ["b"]})
    assert got(result) == {"b": 1, "c": 2, "d": 3}
    assert result.counts["recall"] == 1


def test_a_dead_user_finds_nothing(line):
    assert line({"kind": "kill", "users": ["a"]}).counts["samples"] == 0


def test_a_paused_user_finds_late(line):
    assert got(line({"kind": "pause", "users": ["a"], "ticks": 2})) == {"b": 3, "c": 4, "d": 5}


@pytest.mark.parametrize(
    "faults",
    [
        [{"kind": "restart", "at_tick": 1, "users": ["c"], "ticks": 6}],
        [{"kind": "pause", "at_tick": 1, "users": ["c"], "ticks": 6}],
        [{"kind": "disconnect", "at_tick": 1, "users": ["c"], "ticks": 6}],
        [{"kind": "kill", "at_tick": 1, "users": ["c"]}, {"kind": "restart", "at_tick": 7, "users": ["c"]}],
        [{"kind": "partition", "at_tick": 1, "users": ["c", "d"], "ticks": 6}],
        [{"kind": "partition", "at_tick": 1, "users": ["c", "d"]}, {"kind": "heal", "at_tick": 7}],
    ],
)
def test_a_peer_that_comes_back_catches_up(line, faults):
    result = line(*faults)
    assert got(result) == {"b": 1, "c": 7, "d": 8}
    assert result.counts["undeliverable"] == result.counts["lost"] == 0


@pytest.mark.parametrize(
    "faults",
    [
        [{"kind": "partition", "users": ["c", "d"]}],
        [{"kind": "pause", "users": ["c"], "ticks": 6}, {"kind": "kill", "at_tick": 3, "users": ["b"]}],
    ],
)
def test_mail_that_nobody_can_send_again_is_counted_as_lost(line, faults):
    result = line(*faults)
    assert (got(result), result.counts["lost"]) == ({"b": 1}, 1)


def test_noise_and_broker_restarts_change_no_count():
    faults = [{"kind": "drop"}, {"kind": "delay"}, {"kind": "restart-broker", "at_tick": 3}]
    assert protocol_counts(tipoff.run(STREAM | {"faults": faults}, on="sim")) == protocol_counts(
        tipoff.run(STREAM, on="sim")
    )


def test_hubs_are_the_users_with_most_neighbours():
    result = tipoff.run(STREAM | {"faults": [{"kind": "kill", "fraction": 0.25, "pick": "hubs"}]}, on="sim")
    dead, alive = (result.users[result.users.dead == flag] for flag in (1, 0))
    assert len(dead) == 6
    assert dead.degree.min() >= alive.degree.max()


def test_churn_takes_peers_down_and_brings_them_back():
    result = tipoff.run(STREAM | {"faults": [{"kind": "churn", "rate": 0.1, "down_ticks": 2}]}, on="sim")
    assert len(result.outages["user"]) > 10
    assert set(result.outages["until"] - result.outages["start"]) == {2}
    assert (result.verdict, result.counts["undeliverable"], result.counts["lost"]) == ("valid", 0, 0)


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        ({"kind": "kill", "fraction": 0.01}, "hit nobody"),
        ({"kind": "kill", "fraction": 0.5, "at_tick": 5000}, "never happened"),
        ({"kind": "heal"}, "hit nobody"),
        ({"kind": "partition", "fraction": 1}, "cut nothing"),
    ],
)
def test_a_fault_that_hits_nobody_says_so(fault, note):
    assert note in tipoff.run(STREAM | {"faults": [fault]}, on="sim").summary["faults"][0]["note"]


def test_a_run_ends_when_everybody_is_dead():
    result = tipoff.run({"faults": [{"kind": "kill", "fraction": 1, "at_tick": 2}]}, on="sim")
    assert (result.verdict, result.summary["survivors"]["users"]) == ("valid", 0)


def test_a_finder_who_finds_late_stays_out_of_recall(tmp_path):
    scenario = told(
        tmp_path, "a b, c d", "a x, b x, c x", "a x, b x", faults=[{"kind": "pause", "users": ["b"]}]
    )
    assert tipoff.run(scenario, on="sim").counts["recall"] == 0
