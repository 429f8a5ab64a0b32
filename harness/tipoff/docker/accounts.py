"""Who may log in to a deployment's broker, and which topics each may use."""

import hmac
import secrets
import time
from pathlib import Path

from tipoff_broker.address import Address
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT, ROOT, WORKER_ACCOUNT, peer_account

HARNESS, BROKER = "harness", "broker"
ROLES = (HARNESS, WORKER_ACCOUNT, PLANNER_ACCOUNT)
"""Each has a key: a password in a file that only that role's containers and the broker mount."""
PORT = 1883
HEARTBEAT = f"{ROOT}/wardens/all"
"""Where the harness's container says that it is there. Its will, which is empty, ends the deployment."""

_KEYS = Path("/keys")
_KEY_PATIENCE_SECONDS = 120


def new_password() -> str:
    return secrets.token_hex(16)


def peer_password(harness_password: str, user: int) -> str:
    """The harness and the broker each work it out, so no list of passwords passes between them."""
    return hmac.digest(harness_password.encode(), peer_account(user).encode(), "sha256").hex()[:32]


def issue_key(role: str) -> str:
    """The role's password, made now unless the deployment already has one."""
    path = _KEYS / role / "password"
    if not path.exists():
        draft = path.with_suffix(".draft")
        draft.write_text(new_password())
        draft.rename(path)
    return path.read_text().strip()


def log_in_as(role: str) -> Address:
    """Waits for the broker's container to issue the key."""
    path, deadline = _KEYS / role / "password", time.monotonic() + _KEY_PATIENCE_SECONDS
    while not path.exists():
        if time.monotonic() > deadline:
            raise InputError(f"there is no key in {path}; is the broker's container running?")
        time.sleep(0.1)
    return Address(BROKER, PORT, username=role, password=path.read_text().strip())


def access_rules(peers: int) -> str:
    """Mosquitto's ACL file. Whatever it does not list is refused."""
    rules = [
        # These hold for every account: %u is its name, and %c the client's id, which has a random part.
        f"pattern read {ROOT}/+/%u/%c/orders",
        f"pattern write {ROOT}/+/%u/%c/reports",
        f"pattern read {HEARTBEAT}",
        f"user {HARNESS}",
        f"topic write {ROOT}/+/+/+/orders",
        f"topic read {ROOT}/+/+/+/reports",
        f"topic write {HEARTBEAT}",
        f"user {PLANNER_ACCOUNT}",
        f"topic write {ROOT}/+/{PLANNER_ACCOUNT}/to/+/+",
        f"topic read {ROOT}/+/+/to/{PLANNER_ACCOUNT}/+",
    ]
    for user in range(peers):
        rules += [
            f"user {peer_account(user)}",
            f"topic write {ROOT}/+/{peer_account(user)}/#",
            f"topic read {ROOT}/+/+/tips",
            f"topic read {ROOT}/+/+/list/+",
            f"topic read {ROOT}/+/+/actions/#",
            f"topic read {ROOT}/+/+/to/{user}/+",
        ]
    return "\n".join([*rules, ""])
