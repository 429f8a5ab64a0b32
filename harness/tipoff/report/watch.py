"""The page of a running cluster, served on loopback.

Any site that the user visits can send requests to loopback. So the address holds a secret, the Host must be
ours (against DNS rebinding), and only our own origin may act.
"""

import asyncio
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Literal

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError

from tipoff.report.page import Page
from tipoff.report.run_page import run_page
from tipoff.result import Result
from tipoff_broker.errors import InputError

LEAST_PAUSE_SECONDS = 0.5
REST_PER_WORK = 9
"""Watching takes at most a tenth of the harness's time, however many tabs are open."""
_HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}


class _Order(BaseModel, strict=True):
    action: Literal["kill", "restart"]
    row: int = Field(ge=0)


class _Watch:
    def __init__(self, snapshot: Callable[[], Result], inject: Callable[[str, str], None], port: int) -> None:
        self._snapshot, self._inject = snapshot, inject
        self._host, self._token = f"127.0.0.1:{port}", secrets.token_urlsafe(24)
        self.url = f"http://{self._host}/{self._token}/"
        self._ended = asyncio.Event()
        self._turn = asyncio.Lock()
        self._seen: tuple[Result, Page, str] | None = None
        self._due = 0.0

    def end(self) -> None:
        """Wake the tabs that are waiting, and give them a last look."""
        self._due = 0.0
        self._ended.set()

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=1024)
        app.router.add_get("/{token}/", self._page)
        app.router.add_get("/{token}/update", self._update)
        app.router.add_post("/{token}/inject", self._order)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        token = request.match_info.get("token", "").encode(errors="replace")
        ours = f"http://{self._host}"
        # Browsers name the origin of every POST, and leave it out of a plain visit.
        origin = request.headers.get("Origin", ours if request.method == "GET" else None)
        known = secrets.compare_digest(token, self._token.encode())
        if not known or request.headers.get("Host") != self._host or origin != ours:
            raise web.HTTPForbidden(
                text="Open the address that `tipoff run --watch` printed.", headers=_HEADERS
            )
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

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
    with socket.create_server(("127.0.0.1", 0)) as listener:
        watch = _Watch(snapshot, inject, listener.getsockname()[1])
        runner = web.AppRunner(watch.application(), access_log=None, shutdown_timeout=2)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield watch.url
        finally:
            watch.end()
            await runner.cleanup()
