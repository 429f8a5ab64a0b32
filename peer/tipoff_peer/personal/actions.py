"""What the page can ask for."""

from pydantic import BaseModel, ValidationError

from tipoff_broker.errors import InputError
from tipoff_peer.personal import feeds, items, lists, parting, people
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.links import checked_link


class _Request(BaseModel, strict=True, extra="forbid"):
    action: str
    id: str = ""
    url: str = ""
    title: str = ""
    note: str = ""
    tags: str = ""
    card: str = ""
    name: str = ""
    other: str = ""
    list: str = ""


def act(home: Home, body: bytes) -> str:
    """Returns what to tell the user."""
    try:
        asked = _Request.model_validate_json(body)
    except ValidationError:
        raise InputError("the request must be a JSON object of strings, with an action") from None
    match asked.action:
        case "like" | "skip":
            return items.judge(home, asked.id, liked=asked.action == "like")
        case "share":
            link = checked_link(asked.url, asked.title, asked.note, asked.tags.split(","))
            on_list = lists.joined(home, asked.list) if asked.list else None
            return items.share(home, link, on_list)
        case "add":
            return f"Added {people.add(home, asked.card)}. They need your card too."
        case "remove":
            parting.remove(home, asked.name)
        case "introduce":
            people.introduce(home, asked.name, asked.other)
        case "accept" | "decline":
            people.answer(home, asked.name, accept=asked.action == "accept")
        case "create":
            lists.create(home, asked.list.strip())
        case "invite":
            lists.invite(home, asked.list, asked.name)
        case "drop":
            lists.drop(home, asked.list, asked.name)
        case "join":
            lists.join(home, asked.list)
        case "leave":
            lists.leave(home, asked.list)
        case "add-feed":
            feeds.add(home, asked.url.strip())
        case "remove-feed":
            feeds.remove(home, asked.url)
        case _:
            raise InputError(f"there is no action {asked.action[:40]!r}")
    return "Done."
