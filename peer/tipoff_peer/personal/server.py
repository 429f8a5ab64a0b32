"""`tipoff peer serve`: stay connected, sample the feeds, and serve the page on loopback.

Every site in the browser, and every user of the machine, can send requests to loopback. So the address holds
a secret, the Host must be ours (against DNS rebinding), and only our own origin may act.
"""

import asyncio
import os
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from tipoff_broker.errors import InputError
from tipoff_peer.personal import feeds, likes
from tipoff_peer.personal.actions import act
from tipoff_peer.personal.exchange import POLL_SECONDS, Exchange
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.inbox import inbox
from tipoff_peer.personal.overview import overview

_FILES = {"": "index.html", "page.js": "page.js", "page.css": "page.css", "icon.svg": "icon.svg"}
_EXPORTS = {"likes.json": likes.as_json, "bookmarks.html": likes.as_bookmarks}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}
_FEED_POLL_SECONDS = 1


class _Page:
    def __init__(self, home: Home, port: int) -> None:
        self._home, self._secret = home, secrets.token_urlsafe(24)
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/{self._secret}/"
        self.trouble: str | None = "connecting"
        self._actions = 0

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=64_000)
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/{secret}/state", self._state)
        app.router.add_get("/{secret}/likes", self._likes)
        app.router.add_get("/{secret}/changes", self._changes)
        app.router.add_get("/{secret}/{name:.*}", self._file)
        app.router.add_post("/{secret}/act", self._act)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        secret, host = request.match_info.get("secret", ""), request.headers.get("Host")
        known = secret.isascii() and secrets.compare_digest(secret, self._secret)
        origins = [f"http://{host}", *[None] * (request.method == "GET")]
        if not known or host not in self._hosts or request.headers.get("Origin") not in origins:
            raise web.HTTPForbidden(text="Open the address that `tipoff peer serve` printed.")
        try:
            return await handler(request)
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None

    async def _file(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"]
        if name in _EXPORTS:
            download = {"Content-Disposition": f'attachment; filename="tipoff-{name}"'}
            return web.Response(text=_EXPORTS[name](likes.likes(self._home)), headers=download)
        if name not in _FILES:
            raise web.HTTPNotFound
        return web.FileResponse(Path(__file__).with_name("page") / _FILES[name])

    async def _state(self, request: web.Request) -> web.Response:
        state = inbox(self._home, _limit(request)) | overview(self._home)
        return web.json_response(state | {"trouble": self.trouble})

    async def _likes(self, request: web.Request) -> web.Response:
        return web.json_response(likes.likes(self._home, request.query.get("search", ""), _limit(request)))

    async def _act(self, request: web.Request) -> web.Response:
        said = act(self._home, await request.read())
        self._actions += 1
        return web.Response(text=said)

    async def _changes(self, request: web.Request) -> web.StreamResponse:
        """Server-sent events, one whenever the page should look again."""
        stream, shown = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), None
        await stream.prepare(request)
        with suppress(ConnectionError):
            while True:
                if shown != (shown := (self._home.revision, self._actions, self.trouble)):
                    await stream.write(b"data: changed\n\n")
                await asyncio.sleep(POLL_SECONDS)
        return stream


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _limit(request: web.Request) -> int:
    text = request.query.get("limit", "50")
    if not (text.isdecimal() and len(text) < 7 and int(text)):
        raise InputError("the limit must be a number from 1 to 999,999")
    return int(text)


async def serve(folder: Path, port: int, on_url: Callable[[str], None], say: Callable[[str], None]) -> None:
    """Runs until SIGINT or SIGTERM."""
    # One `Home` each, so that the page and the exchange see each other's writes as they see a command's.
    with closing(Home(folder)) as shown, closing(Home(folder)) as synced, closing(Home(folder)) as sampled:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
        page = _Page(shown, listener.getsockname()[1])

        def report(trouble: str | None) -> None:
            if trouble != page.trouble:
                page.trouble = trouble
                say(f"{trouble}; still trying" if trouble else "Connected to the broker.")

        runner = web.AppRunner(
            page.application(), access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        work = asyncio.gather(Exchange(synced).stay(report), _keep_sampling(sampled))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        on_url(page.url)
        try:
            with suppress(asyncio.CancelledError):
                await work
        finally:
            await runner.cleanup()


async def _keep_sampling(home: Home) -> None:
    while True:
        await feeds.sample(home)
        await asyncio.sleep(_FEED_POLL_SECONDS)
