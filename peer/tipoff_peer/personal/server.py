"""`tipoff peer serve`: stay connected, sample the feeds, and serve the page on loopback."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from aiohttp import web

from tipoff_broker.errors import InputError
from tipoff_broker.loopback import serving
from tipoff_peer.personal import feeds, likes
from tipoff_peer.personal.actions import act
from tipoff_peer.personal.exchange import POLL_SECONDS, stay
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.inbox import inbox
from tipoff_peer.personal.overview import overview

_FILES = {"": "index.html", "page.js": "page.js", "page.css": "page.css", "icon.svg": "icon.svg"}
_EXPORTS = {"likes.json": likes.as_json, "bookmarks.html": likes.as_bookmarks}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-DNS-Prefetch-Control": "off",
}
_FEED_POLL_SECONDS = 1


class _Page:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.trouble: str | None = "connecting"
        self._actions = 0

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/state", self._state),
            web.get("/likes", self._likes),
            web.get("/changes", self._changes),
            web.get("/{name:.*}", self._file),
            web.post("/act", self._act),
        ]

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
            while request.transport:  # It is gone once the tab is closed.
                if shown != (shown := (self._home.revision, self._actions, self.trouble)):
                    await stream.write(b"data: changed\n\n")
                await asyncio.sleep(POLL_SECONDS)
        return stream


def _limit(request: web.Request) -> int:
    text = request.query.get("limit", "50")
    if not (text.isdecimal() and len(text) < 7 and int(text)):
        raise InputError("the limit must be a number from 1 to 999,999")
    return int(text)


async def serve(folder: Path, port: int, on_url: Callable[[str], None], say: Callable[[str], None]) -> None:
    """Runs until SIGINT or SIGTERM."""
    # One `Home` each, so that the page and the exchange see each other's writes as they see a command's.
    with closing(Home(folder)) as shown, closing(Home(folder)) as synced, closing(Home(folder)) as sampled:
        page = _Page(shown)

        def report(trouble: str | None) -> None:
            if trouble != page.trouble:
                page.trouble = trouble
                say(f"{trouble}; still trying" if trouble else "Connected to the broker.")

        async with serving(
            page.routes(),
            "tipoff peer serve",
            port=port,
            headers=_HEADERS,
            body_bytes=64_000,
            closing_seconds=0.1,
        ) as url:
            work = [asyncio.create_task(job) for job in (stay(synced, report), _keep_sampling(sampled))]
            stopped = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
            for task in work:
                task.add_done_callback(lambda _: stopped.set())
            on_url(url)
            await stopped.wait()
            for task in work:
                task.cancel()
            # Each is waited for: a connection that is still being made has to be closed before the loop is.
            for ending in await asyncio.gather(*work, return_exceptions=True):
                if isinstance(ending, Exception):
                    raise ending


async def _keep_sampling(home: Home) -> None:
    while True:
        await feeds.sample(home)
        await asyncio.sleep(_FEED_POLL_SECONDS)
