"""Who may log in to a deployment's broker, and which topics each may use.

Every container has an account, and so has every peer. A container's slot is its name without the project's.
"""

import hmac

from tipoff_broker.topics import PLANNER, PLANNER_ACCOUNT, ROOT, WORKER_ACCOUNT, PeerTopics, peer_account

HARNESS, BROKER = "harness", "broker"
MAX_CONTAINERS = 500
"""A bridge has 1,023 ports, but each container takes two of the 1,024 entries in Linux's ARP table."""
PEER_SLOTS = [f"peer-{number}" for number in range(MAX_CONTAINERS + 1)]
"""Compose and Swarm count from 1."""
SLOTS = {
    slot.replace("peer", WORKER_ACCOUNT): slot for slot in (HARNESS, BROKER, PLANNER_ACCOUNT, *PEER_SLOTS)
}
"""By account. That of the container peer-3 is worker-3, since user 3 has the account peer-3."""
ACCOUNTS = {slot: account for account, slot in SLOTS.items()}
CONTAINERS_VARIABLE = "TIPOFF_CONTAINERS"
"""Set inside the harness's container, to the number of peer containers around it."""
PORT = 1883
HEARTBEAT = f"{ROOT}/wardens/all"
"""Where the harness's container says that it is there. Its will, which is empty, ends the deployment."""
_ANY_RUN = PeerTopics("+")
_ORDERED = ("wardens", f"+/{WORKER_ACCOUNT}", f"+/{PLANNER_ACCOUNT}")


def password(secret: str, account: str) -> str:
    """The secret is the harness's password. It and the broker each work out the rest, so no list travels."""
    return (
        secret if account == HARNESS else hmac.digest(secret.encode(), account.encode(), "sha256").hex()[:32]
    )


def passwords(secret: str, peers: int) -> dict[str, str]:
    return {account: password(secret, account) for account in (*SLOTS, *map(peer_account, range(peers)))}


def access_rules(peers: int) -> str:
    """Mosquitto's ACL file. Whatever it does not list is refused."""
    rules = [
        # These hold for every account: %u is its name, and %c the client's id, which has a random part.
        f"pattern read {ROOT}/wardens/%u/%c/orders",
        f"pattern write {ROOT}/wardens/%u/%c/reports",
        f"pattern read {HEARTBEAT}",
        f"user {HARNESS}",
        f"topic write {HEARTBEAT}",
        *(f"topic write {ROOT}/{place}/+/+/orders" for place in _ORDERED),
        *(f"topic read {ROOT}/{place}/+/+/reports" for place in _ORDERED),
        f"user {PLANNER_ACCOUNT}",
        f"topic write {ROOT}/+/{PLANNER_ACCOUNT}/to/+/+",
        f"topic read {_ANY_RUN.all_to(PLANNER)}",
    ]
    for slot in (PLANNER_ACCOUNT, *PEER_SLOTS):
        own = f"{ROOT}/+/{PLANNER_ACCOUNT if slot == PLANNER_ACCOUNT else WORKER_ACCOUNT}/{slot}/+"
        rules += [f"user {ACCOUNTS[slot]}", f"topic read {own}/orders", f"topic write {own}/reports"]
    for user in range(peers):
        rules += [
            f"user {peer_account(user)}",
            f"topic write {ROOT}/+/{peer_account(user)}/#",
            f"topic read {ROOT}/+/+/tips",
            f"topic read {ROOT}/+/+/list/+",
            f"topic read {ROOT}/+/+/actions/#",
            f"topic read {_ANY_RUN.all_to(user)}",
        ]
    return "\n".join([*rules, ""])
