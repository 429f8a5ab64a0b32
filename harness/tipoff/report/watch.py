"""The page of a running cluster, served on loopback."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from tipoff.report.page import Page
from tipoff.report.run_page import run_page
from tipoff.result import Result
from tipoff_broker.errors import InputError
from tipoff_broker.loopback import serving

LEAST_PAUSE_SECONDS = 0.5
REST_PER_WORK = 9
"""Watching takes at most a tenth of the harness's time, however many tabs are open."""


class _Order(BaseModel, strict=True):
    action: Literal["kill", "restart"]
    row: int = Field(ge=0)


class _Watch:
    def __init__(self, snapshot: Callable[[], Result], inject: Callable[[str, str], None]) -> None:
        self._snapshot, self._inject = snapshot, inject
        self._ended = asyncio.Event()
        self._turn = asyncio.Lock()
        self._seen: tuple[Result, Page, str] | None = None
        self._due = 0.0

    def end(self) -> None:
        """Wake the tabs that are waiting, and give them a last look."""
        self._due = 0.0
        self._ended.set()

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/", self._page), web.get("/update", self._update), web.post("/inject", self._order)]

    async def _latest(self) -> tuple[Result, Page, str]:
        async with self._turn:
            if self._seen is None or time.monotonic() >= self._due:
                started = time.monotonic()
                # The snapshot reads the cluster's state, so it stays on the cluster's thread.
                self._seen = await asyncio.to_thread(_rendered, self._snapshot())
                now = time.monotonic()
                self._due = now + max(LEAST_PAUSE_SECONDS, REST_PER_WORK * (now - started))
            return self._seen

    async def _page(self, _: web.Request) -> web.Response:
        _result, page, _body = await self._latest()
        return web.Response(text=page.html(), content_type="text/html")

    async def _update(self, _: web.Request) -> web.Response:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), max(0, self._due - time.monotonic()) + 0.01)
        _result, _page, body = await self._latest()
        return web.json_response({"body": body, "ended": self._ended.is_set()})

    async def _order(self, request: web.Request) -> web.Response:
        ids = (self._seen or await self._latest())[0].user_ids
        try:
            order = _Order.model_validate_json(await request.read())
            if order.row >= len(ids):
                raise InputError(f"there are only {len(ids):,} users")
            if self._ended.is_set():
                raise InputError("the run has ended")
            self._inject(order.action, ids[order.row])
        except ValidationError:
            raise web.HTTPBadRequest(text='Send {"action": "kill" or "restart", "row": a number}.') from None
        except InputError as error:
            raise web.HTTPBadRequest(text=f"Refused: {error}.") from None
        return web.Response(text=f"Asked to {order.action} {ids[order.row]}.")


def _rendered(result: Result) -> tuple[Result, Page, str]:
    page = run_page(result, live=True)
    return result, page, page.body()


@asynccontextmanager
async def watching(snapshot: Callable[[], Result], inject: Callable[[str, str], None]) -> AsyncIterator[str]:
    """Serve the live page, and yield its address. Both callbacks run on this event loop.

    `snapshot()` is called only while somebody looks. Clicking a peer calls `inject("kill" | "restart", id)`,
    which may raise `InputError` to refuse.
    """
    watch = _Watch(snapshot, inject)
    async with serving(watch.routes(), "tipoff run --watch", body_bytes=1024, closing_seconds=2) as url:
        try:
            yield url
        finally:
            watch.end()
