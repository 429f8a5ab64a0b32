"""Topic names. They hold numbers and names of our own making, never a user's text.

A peer's account name is a level of every topic that it publishes on, so a broker can pin it there.
"""

import re
import secrets
from dataclasses import dataclass

from tipoff_broker.errors import InputError

ROOT = "tipoff"
WORKER_ACCOUNT = "worker"
PLANNER_ACCOUNT = "planner"
"""Also the slot of the planner's process."""
PLANNER = -2
"""Stands for the planner where a user's number would."""
DEFAULT_POOL = "default"


def is_name(text: str) -> bool:
    """Whether a run's or a pool's name is safe as a topic level and as a file name."""
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text))


def peer_account(user: int) -> str:
    return PLANNER_ACCOUNT if user == PLANNER else f"peer-{user}"


@dataclass(frozen=True)
class PeerTopics:
    """Of one run. A filter takes `None` in place of the sender."""

    run: str

    def own(self, sender: int) -> str:
        return f"{self._of(sender)}/tips"

    def on_list(self, sender: int | None, number: int) -> str:
        return f"{self._of(sender)}/list/{number}"

    def mail(self, sender: int, receiver: int) -> str:
        return f"{self._to(sender, receiver)}/mail"

    def ask(self, sender: int, receiver: int) -> str:
        return f"{self._to(sender, receiver)}/ask"

    def all_to(self, receiver: int) -> str:
        return f"{self._to(None, receiver)}/+"

    def _to(self, sender: int | None, receiver: int) -> str:
        return f"{self._of(sender)}/to/{PLANNER_ACCOUNT if receiver == PLANNER else receiver}"

    def _of(self, sender: int | None) -> str:
        return f"{ROOT}/{self.run}/{'+' if sender is None else peer_account(sender)}"


class GameTopics(PeerTopics):
    """The same for the planner's game. `all_to` covers both."""

    def own(self, sender: int) -> str:
        return f"{self._of(sender)}/actions"

    def on_list(self, sender: int | None, number: int) -> str:
        return f"{self._of(sender)}/actions/{number}"

    def mail(self, sender: int, receiver: int) -> str:
        return f"{self._to(sender, receiver)}/game"

    def ask(self, sender: int, receiver: int) -> str:
        return f"{self._to(sender, receiver)}/game-ask"


def sender_of(topic: str) -> int:
    """Raises ValueError if the topic is no peer's, nor the planner's."""
    account = topic.split("/")[2]
    return PLANNER if account == PLANNER_ACCOUNT else int(account.removeprefix("peer-"))


def is_ask(topic: str) -> bool:
    return topic.endswith("ask")


def is_game(topic: str) -> bool:
    return topic.endswith(("/game", "/game-ask")) or topic.split("/")[3] == "actions"


@dataclass(frozen=True)
class PoolTopics:
    """Between the harness and the workers of one pool. `+` stands for any worker."""

    pool: str
    account: str = WORKER_ACCOUNT

    def __post_init__(self) -> None:
        if not is_name(self.pool):
            raise InputError(f"a pool's name takes letters, digits, '_' and '-', not {self.pool!r}")

    def orders(self, worker: str) -> str:
        return f"{self._of(worker)}/orders"

    def reports(self, worker: str) -> str:
        return f"{self._of(worker)}/reports"

    def _of(self, worker: str) -> str:
        """The slot has a level to itself, so a broker can pin an account to it."""
        slot, _, start = worker.partition(".")
        return f"{ROOT}/{self.pool}/{self.account}/{slot}/{start or '+'}"


def worker_name(slot: str) -> str:
    """New at every start. The slot, which names the worker's place, stays the same."""
    return f"{slot}.{secrets.token_hex(4)}"


def worker_of(topic: str) -> tuple[str, str]:
    """The name and the slot."""
    slot, start = topic.split("/")[3:5]
    return f"{slot}.{start}", slot
