"""The harness's side of the wardens: which are there, and getting an order carried out."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tipoff.docker import accounts
from tipoff.docker.warden import ROLL_CALL, topic
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection

_REPEAT_SECONDS = (0.5, 0.5, 1, 2, 4, 4, 8)
"""An order can hold a large plug-in. A warden that misses all has died without a will, or is paused."""


@dataclass(eq=False)
class Post:
    """A warden, from its start to its death."""

    name: str
    done: str | None = None
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


class Roster:
    def __init__(self, address: Address, will: str | None = None) -> None:
        self.on_arrival: Callable[[str], None] = lambda slot: None
        self.posts: dict[str, Post] = {}
        """By the container's slot."""
        self._changed = asyncio.Event()
        name, filters = f"roster-{secrets.token_hex(4)}", [topic("+", "+", "reports")]
        self.connection = Connection(address, name, filters, self._hear, self._call, will=will)

    @property
    def peers(self) -> list[str]:
        return [slot for slot in accounts.PEER_SLOTS if slot in self.posts]

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
        return bool(condition())

    async def order(self, slot: str, action: str, **details: Any) -> None:
        """Returns when it is done, or the warden is gone."""
        if (post := self.posts.get(slot)) is None:
            return
        mark = secrets.token_hex(8)
        payload = json.dumps({"id": mark, "action": action, **details}).encode()
        async with post.busy:
            for seconds in _REPEAT_SECONDS:
                self.connection.send(topic(accounts.ACCOUNTS[slot], post.name, "orders"), payload)
                if await self.until(lambda: post.done == mark or self.posts.get(slot) is not post, seconds):
                    return

    def _call(self) -> None:
        self.connection.send(accounts.HEARTBEAT, ROLL_CALL)

    def _hear(self, topic: str, payload: bytes) -> None:
        account, name = topic.split("/")[2:4]
        if (slot := accounts.SLOTS.get(account)) is None:
            return
        post = self.posts.get(slot)
        self._changed.set()
        if not payload:
            if post and post.name == name:
                del self.posts[slot]
            return
        with contextlib.suppress(ValueError, KeyError, TypeError):
            done = json.loads(payload)["done"]
            if post and post.name == name:
                post.done = done
            else:
                self.posts[slot] = Post(name, done)
                self.on_arrival(slot)
