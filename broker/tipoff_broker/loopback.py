"""Serving a page on loopback, to the one user who was given its address.

Every site in the browser, and every user of the machine, can send requests to loopback. So the address holds
a secret, the Host must be ours (against DNS rebinding), and only our own origin may act.
"""

import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler, Middleware

from tipoff_broker.errors import InputError

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_LOG = logging.getLogger(__name__)
# A request that is not HTTP gets its 400. It must not also put a traceback on the user's terminal.
_LOG.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


@asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef],
    command: str,
    *,
    body_bytes: int,
    closing_seconds: float,
    port: int = 0,
    headers: Mapping[str, str] | None = None,
) -> AsyncIterator[str]:
    """Yield the address under which `routes` are served. A handler refuses by raising `InputError`.

    `command` is what prints that address. On leaving, requests under way get `closing_seconds` to end.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update({**_HEADERS, **(headers or {})})

    async def add_slash(_: web.Request) -> web.StreamResponse:
        raise web.HTTPFound(f"/{secret}/")

    app = web.Application(middlewares=[_guard(port, secret, command)], client_max_size=body_bytes)
    app.on_response_prepare.append(add_headers)
    app.add_routes(web.route(route.method, "/{secret}" + route.path, route.handler) for route in routes)
    app.router.add_get("/{secret}", add_slash)
    runner = web.AppRunner(app, access_log=None, logger=_LOG, shutdown_timeout=closing_seconds)
    with listener:
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield f"http://127.0.0.1:{port}/{secret}/"
        finally:
            await runner.cleanup()


def _guard(port: int, secret: str, command: str) -> Middleware:
    hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        given, host = request.match_info.get("secret", ""), request.headers.get("Host")
        known = given.isascii() and secrets.compare_digest(given, secret)
        # Browsers name the origin of every POST, and leave it out of a plain visit.
        origin = request.headers.get("Origin", f"http://{host}" if request.method == "GET" else None)
        if not known or host not in hosts or origin != f"http://{host}":
            raise web.HTTPForbidden(text=f"Open the address that `{command}` printed.")
        try:
            return await handler(request)
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None

    return guard
