"""Removing someone, which reaches into friends, lists, the outbox and the inbox."""

from tipoff_peer.personal import items, lists, outbox, people
from tipoff_peer.personal.home import Home


def remove(home: Home, name: str) -> None:
    """Nothing more goes to them or comes from them, on any list either. They are not told."""
    with home.transaction():
        contact = people.named(home, name)["id"]
        for mine in home.run("SELECT * FROM lists WHERE owner IS NULL").fetchall():
            lists.dismiss(home, mine, contact)
        # Their word on who has been dropped would no longer arrive, so posting there would not be safe.
        home.run("UPDATE lists SET state = 'left' WHERE owner = ?", contact)
        home.run("UPDATE contacts SET state = 'removed' WHERE id = ?", contact)
        home.run("UPDATE contacts SET introducer = NULL WHERE introducer = ?", contact)
        outbox.withdraw(home, "contact = ?", contact)
        home.run("DELETE FROM held WHERE contact = ?", contact)
        items.forget_unread(home, contact)
