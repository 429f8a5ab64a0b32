"""The page of one run."""

from typing import Any

import tomli_w

from tipoff.report import run_charts
from tipoff.report.excerpt import MOST_USERS
from tipoff.report.game_page import add_game
from tipoff.report.markup import number, percent, shortened
from tipoff.report.page import Page, Tone
from tipoff.report.replay import Replay
from tipoff.report.tables import columns_of, flattened
from tipoff.result import Result

TONES: dict[str, Tone] = {"valid": "good", "invalid": "bad", "unknown": "warn", "running": "plain"}
_PLACES = {"sim": "of lockstep in the simulator", "local": "on a local cluster", "docker": "in containers"}
_MOST_WARNINGS = 5
_MOST_SCENARIO = 50_000
# Every other key of the summary is listed under "Details".
_SHOWN_ELSEWHERE = {
    *("format", "verdict", "users", "edges", "ticks", "on", "folder"),
    *("counts", "predicted", "checks", "outstanding", "faults", "scenario", "planner"),
}

_MEANINGS = {
    "samples": "explored + suggested",
    "explored": "random draws and finds",
    "suggested": "first tries of an item on a tip",
    "messages": "all that was sent, per recipient",
    "control": "messages that only manage links",
    "replies": "answers to polls",
    "echoes": "copies back to a source; not messages",
    "spam": "messages that brought nothing liked",
    "delivered": "liked items first got from another user",
    "satisfied": "users who ended their search",
    "undeliverable": "messages to dead peers",
    "lost": "messages that a live peer never read",
    "payload": "bytes that the messages carried",
    "recall": "delivered ÷ all that survivors would like",
    "publishes": "MQTT publishes; none in the simulator",
    "bytes": "bytes on the wire",
    "resent": "sent again to repair a gap",
}
_SOURCES = {
    "paper": "“Paper” is the published formula, whose assumptions this network may not meet.",
    "corrected": "“Corrected” is the expectation for this network and these tastes; runs scatter around it.",
}


def run_page(result: Result, *, live: bool = False) -> Page:
    summary, scenario = result.summary, result.summary["scenario"]
    tips = run_charts.has_tips(result)
    what = (
        f"{scenario['protocol']['kind']}: a {scenario['workload']['kind']}" if tips else "The planner's game"
    )
    title = f"{what} among {summary['users']:,} users"
    facts = (
        f"{scenario['network']['kind']} network with {summary['edges']:,} edges",
        f"{summary['ticks']:,} ticks {_PLACES.get(summary['on'], summary['on'])}",
        f"seed {scenario['seed']}",
    )
    verdict = "running" if live else result.verdict
    page = Page(title, " · ".join(facts), verdict=verdict, tone=TONES[verdict])
    if tips:
        _headlines(page, result)
    if live:
        _network(page, result, live)
    else:
        _warnings(page, result)
    if "planner" in summary:
        add_game(page, summary["planner"])
    if tips:
        _over_time(page, result)
        if not live:
            _network(page, result, live)
        _load(page, result)
    _faults(page, result)
    if tips:
        _counts(page, result)
    if not live:
        _checks(page, summary)
    _details(page, summary)
    return page


def _headlines(page: Page, result: Result) -> None:
    summary, counts, survivors = result.summary, result.counts, result.summary["survivors"]
    notes = {
        "samples": f"{counts['explored']:,} explored, {counts['suggested']:,} suggested",
        "messages": f"{number(counts['messages'] / max(summary['users'], 1))} a user",
        "spam": f"{percent(counts['spam'] / counts['messages'])} of messages" if counts["messages"] else "",
    }
    for name, note in notes.items():
        page.headline(name.capitalize(), counts[name], _theory(summary, name) or note)
    if run_charts.is_search(result):
        page.headline("Satisfied", counts["satisfied"], f"of {summary['users']:,} users")
    else:
        allowed = summary["predicted"].get("recall", {}).get("corrected")
        note = (
            f"{counts['delivered']:,} delivered"
            if allowed is None
            else f"the graph allows {percent(allowed)}"
        )
        page.headline("Recall", percent(counts["recall"]), note)
    if dead := summary["users"] - survivors["users"]:
        page.headline("Dead", dead, f"{survivors['orphans']:,} of {survivors['users']:,} survivors orphaned")


def _theory(summary: dict[str, Any], name: str) -> str:
    predicted = summary["predicted"].get(name, {})
    return ", ".join(f"{source} {number(value)}" for source, value in predicted.items() if value is not None)


def _warnings(page: Page, result: Result) -> None:
    summary = result.summary
    broken = [
        f"Broken: {check['name']}. Violations: {check['violations']:,}, such as: {check['example']}"
        for check in summary["checks"]
        if check["violations"]
    ]
    missing = [f"Outstanding: {reason}" for reason in summary["outstanding"]]
    idle = [f"The {fault['kind']} fault {fault['note']}." for fault in summary["faults"] if fault["note"]]
    warnings: list[tuple[list[str], Tone]] = [(broken, "bad"), (missing, "warn"), (idle, "warn")]
    for lines, tone in warnings:
        for line in lines[:_MOST_WARNINGS]:
            page.text(shortened(line, 1000), tone=tone)
        if len(lines) > _MOST_WARNINGS:
            page.text(f"And {len(lines) - _MOST_WARNINGS:,} more, in result.json.", tone=tone)


def _over_time(page: Page, result: Result) -> None:
    page.section("Over time")
    caption = (
        "Users whose search has ended."
        if run_charts.is_search(result)
        else "Items that reached a user who likes them, through another user."
    )
    page.figure("satisfaction", run_charts.progress(result), caption)
    traffic = run_charts.rates(result, "messages", ("messages", "spam", "undeliverable", "control"))
    page.figure(
        "messages", traffic, "Messages, one for each recipient, and the parts of them that were wasted."
    )
    page.figure("totals", run_charts.totals(result), "What the run had cost by each tick.")
    if len(result.outages["user"]):
        page.figure("peers", run_charts.peers_up(result), "Peers that were not dead, paused or disconnected.")
    else:
        samples = run_charts.rates(result, "samples", ("explored", "suggested"))
        page.figure("samples", samples, "Items that users tried on their own, and on a tip.")


def _network(page: Page, result: Result, live: bool) -> None:
    replay = Replay(result, live=live)
    page.section("How an item spread" if replay.has_items else "The network")
    caption = "Click a peer to kill it, and again to restart it. " if live else ""
    if replay.has_items:
        caption += "A blue line is the first tip that a user got. The items that "
        caption += "are spreading now come first." if live else "went furthest come first."
    else:
        caption += "There is no record of a liked item to replay."
    if replay.partial:
        page.text(f"This run was too large to record in full. Recorded: {result.recorded}.", tone="warn")
    if len(result.user_ids) > MOST_USERS:
        caption += " The users drawn are no fair sample: hubs and those who passed tips on are favoured."
        caption += " The figures beside the slider count everybody."
    page.figure("network", replay.drawing(), f"{caption} Dots grow with degree.", controls=replay.controls())
    page.scripts += ["replay.js", "live.js"] if live else ["replay.js"]


def _load(page: Page, result: Result) -> None:
    page.section("Load")
    sent = result.by_user["messages"]
    caption = "A dot is a peer, and a line the mean. The log axes leave out zeros."
    if sent.any():
        busiest = shortened(result.user_ids[int(sent.argmax())], 40)
        caption += f" The busiest peer, {busiest}, sent {percent(sent.max() / sent.sum())} of all messages."
    page.figure("load", run_charts.load(result), caption)
    degrees = result.by_user["degree"]
    caption = f"The mean degree is {number(degrees.mean())} and the highest {degrees.max():,}."
    if alone := int((degrees == 0).sum()):
        caption += f" Users with no neighbour: {alone:,}."
    if degrees.min() < degrees.max():
        page.figure("degrees", run_charts.degrees(result), caption)
    else:
        page.figure("shares", run_charts.shares(result), "How evenly peers of equal degree shared the work.")


def _faults(page: Page, result: Result) -> None:
    rows = [
        {
            **{key: value for key, value in fault.items() if key != "users"},
            "users hit": len(fault["users"]),
            "who": ", ".join(fault["users"][:8]) + (", …" if len(fault["users"]) > 8 else ""),
        }
        for fault in result.summary["faults"]
    ]
    if rows:
        page.section("Faults")
        page.table("faults", columns_of(rows), "result.json names every user hit.")


def _counts(page: Page, result: Result) -> None:
    predicted = result.summary["predicted"]
    rows = []
    for name, measured in result.counts.items():
        # Nobody is "satisfied" in a stream, and a zero would look like a failure.
        applies = name != "satisfied" or run_charts.is_search(result)
        row = {"count": name, "measured": measured if applies else None}
        for source, value in predicted.get(name, {}).items():
            ratio = measured / value if value and measured is not None else None
            row |= {source: value, f"measured ÷ {source}": ratio}
        rows.append(row)
    columns = columns_of(rows) | {"meaning": [_MEANINGS.get(name, "") for name in result.counts]}
    page.section("Counts against theory" if predicted else "Counts")
    caption = " ".join(meaning for source, meaning in _SOURCES.items() if source in columns)
    page.table("counts", columns, caption or "No formula covers this scenario.")


def _checks(page: Page, summary: dict[str, Any]) -> None:
    compiled = summary["cluster"].get("engine") == "compiled"
    basis = "the compiled engine's ledger" if compiled else "the run's records"
    page.section("Checks")
    page.table("checks", columns_of(summary["checks"]), f"Made on {basis}. A valid run breaks none.")


def _details(page: Page, summary: dict[str, Any]) -> None:
    page.section("Details")
    facts = flattened({key: value for key, value in summary.items() if key not in _SHOWN_ELSEWHERE})
    listing = "\n".join(f"{key} = {shortened(number(value), 400)}" for key, value in facts.items())
    page.code("Survivors, inputs, cluster and timing", shortened(listing, _MOST_SCENARIO))
    page.code("Scenario", shortened(tomli_w.dumps(summary["scenario"]), _MOST_SCENARIO))
