"""Results as lines for the terminal. They hold other people's text, so print each through `printable`."""

from collections.abc import Iterator
from typing import Any


def _item_lines(item: dict[str, Any]) -> Iterator[str]:
    yield f"{item['id']:>5}  {item['title']}"
    details = [item["url"]] * (item["url"] != item["title"])
    sources = ", ".join([*item["from"], *item["feeds"]]) or "you"
    places = "".join([*(f" on {name}" for name in item["lists"]), *(f" #{tag}" for tag in item["tags"])])
    details.append(f"from {sources}{places}" + (f" ({item['why']})" if "why" in item else ""))
    details += [f"{note['from']}: {note['text']}" for note in item["notes"]]
    details += [f"you: {item['note']}"] if item.get("note") else []
    yield from (f"       {line}" for line in details)


def inbox_lines(inbox: dict[str, Any]) -> Iterator[str]:
    for item in inbox["items"]:
        yield from _item_lines(item)
    if not inbox["unread"]:
        yield "Nothing is unread. `tipoff peer sync` looks for more."
    elif more := inbox["unread"] - len(inbox["items"]):
        yield f"... and {more:,} more"


def likes_lines(liked: list[dict[str, Any]], most: int) -> Iterator[str]:
    for item in liked[:most]:
        yield from _item_lines(item)
    if not liked:
        yield "Nothing found."
    elif len(liked) > most:
        yield "... and more; raise --limit to see them"


def sync_lines(result: dict[str, Any]) -> Iterator[str]:
    yield "New tips: {tips:,}. Feed entries: {sampled:,}.".format(**result)
    if result["offers"]:
        yield f"Introductions and invitations to answer: {result['offers']:,}. See `tipoff peer status`."
    if lost := ", ".join(result["lost_from"]):
        yield f"The broker has lost messages from {lost}. Any tips in them come when their sender is online."
    yield from _traffic_lines(result)
    yield from (f"Cannot read {feed['url']}: {feed['trouble']}" for feed in result["failing_feeds"])


def overview_lines(overview: dict[str, Any]) -> Iterator[str]:
    yield "{name}, through {broker}".format(**overview)
    if not overview["friends"]:
        yield "No friends yet. Swap cards with someone: `tipoff peer card` and `tipoff peer add`."
    for friend in overview["friends"]:
        record = (
            "you liked {liked} of the last {tried}" if friend["tried"] else "no verdicts on their tips yet"
        )
        state = (
            record.format(**friend) if friend["heard"] else "not heard from yet; have they added your card?"
        )
        yield f"friend  {friend['name']}: {state}"
    for introduction in overview["introductions"]:
        yield "new     {name}: introduced by {by}; `accept` or `decline`".format(**introduction)
    for each in overview["lists"]:
        state = f"{each['owner']}'s" if each["owner"] else "yours"
        hint = "" if each["joined"] else "; you are invited: `list join` or `list leave`"
        yield f"list    {each['name']}: {state}, with {', '.join(each['members']) or 'nobody yet'}{hint}"
    for feed in overview["feeds"]:
        state = (
            f"cannot read it: {feed['trouble']}" if feed["trouble"] else feed["title"] or "not fetched yet"
        )
        yield f"feed    {feed['url']}: {state}"
    yield from _traffic_lines(overview)


def _traffic_lines(result: dict[str, Any]) -> Iterator[str]:
    if result["unacknowledged"]:
        yield f"Not yet picked up by your contacts: {result['unacknowledged']:,}."
    if result["dropped"]:
        yield f"Dropped: {', '.join(f'{count:,} {why}' for why, count in result['dropped'].items())}."
