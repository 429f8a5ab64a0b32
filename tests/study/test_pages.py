"""The pages in a browser."""

import tipoff
from tests.report.conftest import browser, tab  # noqa: F401
from tests.study.scenes import write_scene

HOSTILE = "</svg><script>alert(1)</script>"


def test_a_sweeps_values_stay_text(tab, tmp_path):  # noqa: F811
    vary = {"protocol.mood": [HOSTILE, "raise"], "workload.finders": [1, 2]}
    result = tipoff.sweep(write_scene(tmp_path / "scene"), vary, repeats=2, jobs=1, out=tmp_path / "out")
    tab.goto((result.folder / "report.html").as_uri())
    assert tab.inner_text(".verdict") == "unknown"
    assert "4 failed" in tab.inner_text(".callout")
    assert tab.locator("td", has_text=HOSTILE).count() == 2
    assert tab.locator("script").count() == 1
    assert tab.locator("figure > svg").count() == 4


def test_resilience_leads_with_the_critical_rate(tab, tmp_path):  # noqa: F811
    folder = tipoff.resilience(beta=2.5, users=10_000, fail=0.6, repeats=2).save(tmp_path)
    tab.goto((folder / "report.html").as_uri())
    assert tab.locator(".headlines .value").all_inner_texts()[:3] == ["69.6%", "7.7%", "51.2%"]
    assert tab.locator("figure > svg").count() == 5
