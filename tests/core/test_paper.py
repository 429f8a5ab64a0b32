"""The word-of-mouth paper's formulas, with μ = 200, ℓ = 4, η = 2000, c = 4 and r = 3."""

import numpy as np
import pytest

import tipoff


def repeat(protocol, samplers, repeats, **tables):
    scenario = {
        "network": {"kind": "mailing-list"},
        "protocol": {"kind": protocol},
        "workload": {"samplers": samplers},
    }
    return [tipoff.run(scenario | tables | {"seed": seed}, on="sim") for seed in range(repeats)]


def assert_within_sampling_error(results, name, expected):
    values = np.array([result.counts[name] for result in results])
    error = values.std(ddof=1) / np.sqrt(len(values))
    assert abs(values.mean() - expected) < 3 * error < 0.12 * expected


def test_a_list_taking_turns_meets_the_corrected_formulas():
    results = repeat("mailing-list", "one-at-a-time", 300)
    for name, paper, corrected in (("samples", 2600, 2588), ("messages", 600, 588), ("spam", 596, 392)):
        assert results[0].summary["predicted"][name] == pytest.approx(
            {"paper": paper, "corrected": corrected}
        )
        assert_within_sampling_error(results, name, corrected)


def test_a_list_sampling_at_once_overshoots_by_part_of_a_round():
    results = repeat("mailing-list", "all", 300)
    expected = 4 * 50 / (1 - (1 - 4 / 2000) ** 50)
    assert results[0].summary["predicted"]["explored"]["corrected"] == pytest.approx(expected)
    assert_within_sampling_error(results, "explored", expected)


def test_polling_meets_the_corrected_formula():
    results = repeat("polling", "one-at-a-time", 60)
    assert results[0].summary["predicted"]["messages"] == pytest.approx(
        {"paper": 5130, "corrected": 5158}, abs=1
    )
    for name, expected in (("messages", 5158), ("samples", 5913), ("spam", 3726)):
        assert_within_sampling_error(results, name, expected)


def test_word_of_mouth_needs_a_discovery_per_component():
    results = repeat("word-of-mouth", "one-at-a-time", 20, network={"beta": 1.6}, tastes={"items": 100})
    predicted = [result.summary["predicted"]["explored"] for result in results]
    assert_within_sampling_error(results, "explored", np.mean([each["corrected"] for each in predicted]))
    assert all(result.counts["explored"] > 10 * predicted[0]["paper"] for result in results)


def test_figure_1s_graph_has_18_nodes():
    result = tipoff.run({"network": {"alpha": 2.3, "beta": 1.2}}, on="sim")
    assert result.summary["users"] == 18
    assert result.summary["edges"] <= 19


@pytest.mark.parametrize("users", [1, 2, 17, 1000, 4321])
@pytest.mark.parametrize(("beta", "min_degree"), [(1.2, 1), (2.5, 1), (3.3, 3)])
def test_a_scale_free_graph_has_exactly_the_users_asked_for(users, beta, min_degree):
    network = {"users": users, "beta": beta, "min_degree": min_degree}
    scenario = {"network": network, "tastes": {"groups": 1}, "workload": {"kind": "stream", "max_items": 1}}
    assert tipoff.run(scenario, on="sim").summary["users"] == users
