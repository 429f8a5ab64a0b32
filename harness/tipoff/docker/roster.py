"""The harness's side of the wardens: which are there, and getting an order carried out."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tipoff.docker.warden import topic
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection

_REPEAT_SECONDS = 0.5
_REPEATS = 40
"""A warden that misses this many has died without a will, or its container is paused."""


@dataclass(eq=False)
class Post:
    """A warden, from its start to its death."""

    account: str
    name: str
    ip: str = ""
    done: str | None = None
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


class Roster:
    def __init__(self, address: Address, will: str | None = None) -> None:
        self.on_arrival: Callable[[str], None] = lambda host: None
        self.posts: dict[str, Post] = {}
        """By the container's host name, which it keeps when it is started again."""
        self._changed = asyncio.Event()
        self.connection = Connection(
            address, f"roster-{secrets.token_hex(4)}", [topic("+", "+", "reports")], self._hear, will=will
        )

    def hosts(self, account: str) -> list[str]:
        return [host for host, post in self.posts.items() if post.account == account]

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._changed.clear()
                    await self._changed.wait()
        return bool(condition())

    async def order(self, host: str, action: str, **details: Any) -> None:
        """Returns when it is done, or the warden is gone."""
        if (post := self.posts.get(host)) is None:
            return
        mark = secrets.token_hex(8)
        payload = json.dumps({"id": mark, "action": action, **details}).encode()
        async with post.busy:
            for _ in range(_REPEATS):
                self.connection.send(topic(post.account, post.name, "orders"), payload)
                if await self.until(
                    lambda: post.done == mark or self.posts.get(host) is not post, _REPEAT_SECONDS
                ):
                    return

    def _hear(self, topic: str, payload: bytes) -> None:
        account, name = topic.split("/")[2:4]
        host = name.partition(".")[0]
        post = self.posts.get(host)
        if post and post.account != account:
            return
        self._changed.set()
        if not payload:
            if post and post.name == name:
                del self.posts[host]
            return
        with contextlib.suppress(ValueError, KeyError, TypeError):
            report = json.loads(payload)
            if post and post.name == name:
                post.done = report["done"]
            else:
                self.posts[host] = Post(account, name, str(report["ip"]), report["done"])
                self.on_arrival(host)
