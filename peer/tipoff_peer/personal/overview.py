"""Everything about a peer but its items, as the commands and the page show it."""

from typing import Any

from tipoff_broker.address import Address
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.inbox import learned


def overview(home: Home) -> dict[str, Any]:
    with home.transaction(writing=False):
        introductions = (
            "SELECT them.name, friend.name AS by FROM contacts them "
            "JOIN contacts friend ON friend.id = them.introducer WHERE them.state = 'known' ORDER BY them.id"
        )
        return {
            "name": home.setting("name"),
            "card": home.setting("card"),
            "broker": str(Address.parse(home.setting("broker"))),
            "friends": _friends(home),
            "introductions": [dict(row) for row in home.run(introductions)],
            "lists": _lists(home),
            "feeds": [dict(row) for row in home.run("SELECT url, title, trouble FROM feeds")],
            "unacknowledged": home.value("SELECT count(*) FROM outbox"),
            "dropped": dict(home.run("SELECT reason, count FROM dropped").fetchall()),
        }


def _friends(home: Home) -> list[dict[str, Any]]:
    model, friends = learned(home), []
    sql = "SELECT *, (SELECT count(*) FROM outbox WHERE contact = contacts.id) AS owed FROM contacts"
    for row in home.run(f"{sql} WHERE state = 'friend' ORDER BY name"):
        liked, tried = model.record(str(row["id"]))
        record = {"liked": liked, "tried": tried, "unacknowledged": row["owed"]}
        friends.append({"name": row["name"], "heard": row["heard"] >= 0, **record})
    return friends


def _lists(home: Home) -> list[dict[str, Any]]:
    members = (
        "SELECT name FROM members JOIN contacts ON id = contact "
        "WHERE list = ? AND present AND state != 'removed' ORDER BY name"
    )
    return [
        {
            "name": row["name"],
            "owner": home.value("SELECT name FROM contacts WHERE id = ?", row["owner"]),
            "joined": row["state"] == "joined",
            "members": home.column(members, row["id"]),
        }
        for row in home.run("SELECT * FROM lists WHERE state != 'left' ORDER BY name")
    ]
