"""Mistakes in somebody's own protocol or worker end the run with a message that names them."""

import pytest

import tipoff
from tests.core.worlds import STREAM

ONE_WORKER = STREAM | {"cluster": {"peers_per_process": 24}}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("sample", "no item 999 to sample"),
        ("skip", "no user -1 to skip"),
        ("float", r"integers of 32 bits, not \(1, 0.5\)"),
        ("text", "integers of 32 bits"),
        ("wide", "integers of 32 bits"),
        ("exit", r"\(plugins.py, line \d+\): SystemExit"),
    ],
)
@pytest.mark.parametrize("on", ["sim", "local"])
def test_a_protocol_is_refused_alike_in_the_simulator_and_live(mistake, message, on):
    protocol = {"kind": "tests.cluster.plugins:Errs", "mistake": mistake}
    with pytest.raises(tipoff.InputError, match=f"the protocol Errs failed.*{message}"):
        tipoff.run(ONE_WORKER | {"protocol": protocol}, on=on)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("short", "a record takes 24"),
        ("none", "`sent` and `records` differ"),
        ("late", "impossible tick"),
        ("item", "impossible item"),
        ("stranger", "`satisfied` names user 999"),
        ("misspelt", "`sends`"),
        ("unanswered", "answered no order in 5 s"),
    ],
)
def test_a_faulty_report_ends_the_run_as_unknown(mistake, message):
    protocol = {"kind": "tests.cluster.plugins:Misreports", "mistake": mistake}
    patience = {"cluster.timeout_seconds": 0.5} if mistake == "unanswered" else {}
    result = tipoff.run(ONE_WORKER | {"protocol": protocol}, overrides=patience)
    assert result.verdict == "unknown"
    assert "worker-0" in result.summary["outstanding"][0]
    assert message in result.summary["outstanding"][0]
