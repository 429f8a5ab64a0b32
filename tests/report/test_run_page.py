import csv
import dataclasses
from xml.etree import ElementTree

import numpy as np
import pytest

import tipoff
from tests.report.runs import HOSTILE, chain, stream
from tipoff.report.replay import STATES
from tipoff.report.run_page import run_page

NAMES = {fill: name for name, fill in STATES.items()}


def visit(tab, result, folder):
    tab.goto(run_page(result).save(folder).as_uri())


def states(tab):
    fills = tab.eval_on_selector_all(".users circle", "dots => dots.map(dot => dot.getAttribute('fill'))")
    return [NAMES[fill] for fill in fills]


def headlines(tab):
    cards = [card.split("\n") for card in tab.locator(".headlines > div").all_inner_texts()]
    return {card[0]: card[1:] for card in cards}


def test_the_page_leads_with_the_verdict_and_counts_against_theory(tab, tmp_path):
    scenario = {"network": {"kind": "mailing-list", "users": 40}, "protocol": {"kind": "mailing-list"}}
    result = tipoff.run(scenario, on="sim")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    visit(tab, result, tmp_path)
    assert tab.inner_text(".verdict") == "valid"
    for name in ("samples", "messages", "spam"):
        assert headlines(tab)[name.capitalize()][0] == f"{result.counts[name]:,}"
    assert "paper 120" in headlines(tab)["Messages"][1]  # 40 users, each told of r = 3 items
    assert requests == [tab.url]


def test_the_slider_replays_a_spread_and_a_restart_tick_by_tick(tab, tmp_path):
    fault = {"kind": "restart", "at_tick": 2, "ticks": 2, "users": ["b"]}
    visit(tab, chain(tmp_path, list("abcde"), likers=list("abce"), faults=[fault]), tmp_path)
    found, liked, disliked, down, none = (
        "found it",
        "told, liked it",
        "told, disliked it",
        "down",
        "not reached",
    )
    expected = [
        [found, none, none, none, none],
        [found, liked, none, none, none],
        [found, down, liked, none, none],
        [found, down, liked, disliked, none],
        [found, liked, liked, disliked, none],
    ]
    assert states(tab) == expected[-1]
    for tick, frame in enumerate(expected):
        tab.fill(".replay input", str(tick))
        assert states(tab) == frame
        assert tab.get_attribute(".latest", "d").count("M") == (1 <= tick <= 3)
    tab.fill(".replay input", "3")
    assert tab.inner_text(".replay output") == "tick 3: 1 found, 2 liked, 1 disliked, 1 down"
    assert "restart ×1" in tab.text_content("#satisfaction svg")


def test_a_spread_within_one_tick_replays_hop_by_hop(tab, tmp_path):
    result = chain(tmp_path, list("abcd"))
    result.records["tick"] = 0  # as on the free clock
    visit(tab, result, tmp_path)
    for hop in range(4):
        tab.fill(".replay input", str(hop))
        assert states(tab) == ["found it"] + ["told, liked it"] * hop + ["not reached"] * (3 - hop)
    assert tab.inner_text(".replay output").startswith("tick 0, hop 3:")


def test_play_runs_from_the_start_to_the_end(tab, tmp_path):
    visit(tab, chain(tmp_path, list("abc")), tmp_path)
    tab.click(".play")
    tab.wait_for_selector("button:text('Play')")
    assert states(tab) == ["found it", "told, liked it", "told, liked it"]


def test_each_item_replays_to_the_state_in_the_records(tab, tmp_path):
    result = stream()
    visit(tab, result, tmp_path)
    events = result.events
    items = tab.locator(".replay option").all_inner_texts()
    assert sorted(items) == list("012345")
    for item in items:
        tab.select_option(".replay select", label=item)
        liked = events[(events["item"] == item) & (events["event"] == "suggested") & (events["value"] > 0)]
        assert {str(i) for i, state in enumerate(states(tab)) if state == "told, liked it"} == set(
            liked["user"]
        )


def test_the_moment_on_screen_downloads_as_svg(tab, tmp_path):
    visit(tab, chain(tmp_path, list("abc")), tmp_path)
    tab.fill(".replay input", "1")
    with tab.expect_download() as download:
        tab.click("#network .download")
    dots = ElementTree.parse(download.value.path()).findall(".//{*}g[@class='users']/{*}circle")
    assert [NAMES[dot.get("fill")] for dot in dots] == ["found it", "told, liked it", "not reached"]


def test_hostile_ids_stay_text(tab, tmp_path):
    faults = [{"kind": "kill", "at_tick": 2, "users": [HOSTILE[1]]}, {"kind": "kill", "users": [HOSTILE[-1]]}]
    result = chain(tmp_path, HOSTILE, item=HOSTILE[0], faults=faults)
    visit(tab, result, tmp_path)
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)
    assert tab.inner_text(".replay option") == HOSTILE[0]
    titles = tab.locator(".users title").all_text_contents()
    assert sorted(title.rpartition(" (")[0] for title in titles) == sorted(HOSTILE)
    with (tmp_path / "tables/faults.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["who"] == "'=1+1"
    for figure in (tmp_path / "figures").iterdir():
        assert not ElementTree.parse(figure).findall(".//{*}script")


def test_dark_mode_repaints_the_page_and_its_figures(tab, tmp_path):
    visit(tab, stream(), tmp_path)
    script = """() => [getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector("svg rect")).fill,
        getComputedStyle(document.querySelector("svg text")).fill].map(c => +c.match(/\\d+/)[0] > 128)"""
    assert tab.evaluate(script) == [True, True, False]
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(script) == [False, False, True]


def test_the_page_fits_a_phone(tab, tmp_path):
    tab.set_viewport_size({"width": 360, "height": 700})
    visit(tab, stream(), tmp_path)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_result_displays_itself_in_a_notebook(tab):
    tab.set_content(stream()._repr_html_() + stream(30)._repr_html_())
    for frame, users in zip(tab.frames[1:], (80, 30), strict=True):
        frame.wait_for_selector(".replay output:has-text('found')")
        assert frame.locator(".users circle").count() == users


def test_a_run_that_is_not_valid_says_why_at_the_top(tab, tmp_path):
    result = stream()
    result.summary["checks"][0] |= {"violations": 3, "example": "7 tried 2 twice"}
    result.summary |= {"verdict": "invalid", "outstanding": ["worker 1 is silent"]}
    visit(tab, result, tmp_path)
    assert tab.inner_text(".verdict.bad") == "invalid"
    assert "7 tried 2 twice" in tab.inner_text(".callout.bad")
    assert "worker 1 is silent" in tab.inner_text(".callout.warn")


def test_a_large_run_is_summarised(tab, tmp_path):
    result = stream(3000, [{"kind": "churn", "rate": 0.05, "ticks": 10}])
    visit(tab, result, tmp_path)
    assert len(states(tab)) == 500
    assert "500 of 3,000 users" in tab.text_content("#network svg")
    assert {"found it", "told, liked it"} <= set(states(tab))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


def test_a_replay_ends_where_the_records_do(tab, tmp_path):
    result = chain(tmp_path, list("abcde"), faults=[{"kind": "kill", "at_tick": 3, "users": ["a"]}])
    visit(tab, dataclasses.replace(result, records=result.records[result.records["tick"] <= 1]), tmp_path)
    assert "too large to record in full" in tab.inner_text(".callout")
    assert tab.inner_text(".replay output") == "tick 1: 1 found, 1 liked, 0 disliked, 0 down"
    tab.select_option(".replay select", label="(outages only)")
    assert tab.inner_text(".replay output") == f"tick {result.summary['ticks'] - 1}: 1 down"


def test_without_records_the_slider_still_replays_the_deaths(tab, tmp_path):
    result = stream(faults=[{"kind": "kill", "at_tick": 3, "fraction": 0.25}])
    visit(tab, dataclasses.replace(result, records=result.records[:0]), tmp_path)
    assert not tab.is_visible(".replay select")
    assert [state == "down" for state in states(tab)] == result.by_user["dead"].astype(bool).tolist()
    tab.fill(".replay input", "0")
    assert "down" not in states(tab)


@pytest.mark.parametrize(
    "scenario",
    [
        {"network": {"kind": "mailing-list", "users": 1}},
        {
            "network": {"kind": "mailing-list", "users": 900, "overlap": 0.2},
            "protocol": {"kind": "mailing-list"},
        },
        {"network": {"users": 20}, "faults": [{"kind": "kill", "fraction": 1.0}]},
        {
            "network": {"users": 20},
            "protocol": {"kind": "polling"},
            "workload": {"samplers": "one-at-a-time"},
        },
    ],
    ids=["alone", "long lists", "all dead", "many ticks"],
)
@pytest.mark.filterwarnings("error")
def test_odd_runs_have_pages(tab, tmp_path, scenario):
    result = tipoff.run(scenario, on="sim")
    visit(tab, result, tmp_path)
    assert len(states(tab)) == min(500, len(result.user_ids))
    assert "nan" not in tab.inner_html("main").lower()


def test_a_run_of_no_ticks_has_a_page(tab, tmp_path):
    result = stream()
    result.summary["ticks"] = 0
    empty = {name: np.zeros(0, int) for name in result.by_tick}
    visit(tab, dataclasses.replace(result, by_tick=empty, records=result.records[:0]), tmp_path)
    assert tab.inner_text(".replay output") == "tick 0: 0 down"
