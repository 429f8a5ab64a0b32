"""`tipoff reproduce`."""

import json

import pytest

import tipoff
from tests.needs import cli
from tipoff.reproduction.claim import Case, Finding
from tipoff_planner.mechanisms import BUILT_IN

FAILS = {"expansion", "list-spam", "high-visibility"}
CONDITIONAL = {
    *("giant-share", "critical-rate", "half-orphaned", "spectral-gap", "list-beats-polling"),
    *("word-of-mouth-samples", "word-of-mouth-beats-polling"),
    *("example-planner", "cells", "replicas", "medium-finish", "high-finish"),
}


def test_each_claim_gets_the_verdict_that_theory_gives_it(tmp_path):
    done = cli("reproduce", "--quick", "--json", "--out", tmp_path)
    claims = {claim["name"]: claim for claim in json.loads(done.stdout)["claims"]}
    assert len(claims) == 33
    assert {name for name in claims if claims[name]["verdict"] == "fails"} == FAILS
    assert {name for name in claims if claims[name]["verdict"] == "holds when"} == CONDITIONAL
    assert claims["half-orphaned"]["condition"] == "β ≥ 2.404"
    assert "gain 0.001923" in claims["high-visibility"]["measured"]
    assert "Paper 596, corrected 392" in claims["list-spam"]["measured"]
    assert (tmp_path / "figures/figure-2.svg").is_file()


def test_a_verdict_follows_the_measurement(monkeypatch):
    monkeypatch.setitem(BUILT_IN, "medium", BUILT_IN["no-visibility"])
    monkeypatch.setitem(BUILT_IN, "high-as-printed", BUILT_IN["high"])
    result = tipoff.reproduce("economic", quick=True)
    verdicts = result.claims.set_index("name").verdict
    assert (verdicts["medium-visibility"], verdicts["high-visibility"]) == ("fails", "holds")
    assert "Theorem 2.13" in result._repr_html_()


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ([Case(True), Case(True, True)], "holds"),
        ([Case(False), Case(True, True)], "holds when dry"),
        ([Case(False), Case(True)], "fails"),
        ([Case(False, True), Case(True, True)], "fails"),
    ],
)
def test_a_condition_must_be_borne_out(cases, verdict):
    assert Finding("name", "where", "claim", "measured", cases, "dry").in_words == verdict
