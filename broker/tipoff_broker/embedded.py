"""amqtt as a program: `python -m tipoff_broker.embedded PORT PASSWORD_FILE`. It listens on loopback only."""

import asyncio
import hmac
import logging
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvloop
from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin


class OnePassword(BaseAuthPlugin):  # type: ignore[misc]
    """amqtt's own password plug-in spends 50 ms of Argon2 on each of hundreds of connections."""

    @dataclass
    class Config:
        password: str

    async def authenticate(self, *, session: Any) -> bool:
        return hmac.compare_digest((session.password or "").encode(), self.config.password.encode())


async def serve(port: int, password: str) -> None:
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
        "plugins": {f"{__name__}.OnePassword": {"password": password}},
    }
    await Broker(config).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)  # It logs a traceback for every peer that is killed.
    uvloop.run(serve(int(sys.argv[1]), Path(sys.argv[2]).read_text()))
