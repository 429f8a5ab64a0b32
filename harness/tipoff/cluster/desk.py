"""Faults by hand. A live run takes requests as files in its folder, which needs no port or password."""

import asyncio
import json
import os
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from tipoff_broker.errors import InputError

DESK = "live"
_POLL_SECONDS = 0.05
_ANSWER_SECONDS = 15


@asynccontextmanager
async def open_desk(folder: Path, inject: Callable[[dict[str, Any]], None]) -> AsyncIterator[None]:
    desk = folder / DESK
    desk.mkdir(mode=0o700)

    async def attend() -> None:
        while True:
            os.utime(desk)
            for request in sorted(desk.glob("*.request")):
                answer = ""
                try:
                    inject(json.loads(request.read_bytes()))
                except (ValueError, OSError) as error:
                    answer = str(error)
                request.unlink(missing_ok=True)
                _drop(request.with_suffix(".answer"), answer)
            await asyncio.sleep(_POLL_SECONDS)

    attending = asyncio.create_task(attend())
    try:
        yield
    finally:
        attending.cancel()
        shutil.rmtree(desk, ignore_errors=True)


def request_fault(place: Path, fault: dict[str, Any]) -> Path:
    """Hand a fault to the live run in this folder, or directly below it. Returns the run's folder."""
    desks = sorted(
        path for pattern in (DESK, f"*/{DESK}") for path in place.glob(pattern) if _is_attended(path)
    )
    if not desks:
        raise InputError(f"no cluster is running in {place}; name its run folder with --run")
    if len(desks) > 1:
        raise InputError(
            f"several clusters are running; choose with --run: {', '.join(str(d.parent) for d in desks)}"
        )
    request = desks[0] / f"{time.time_ns()}-{secrets.token_hex(4)}.request"
    answer, deadline = request.with_suffix(".answer"), time.monotonic() + _ANSWER_SECONDS
    _drop(request, json.dumps(fault))
    while not answer.exists():
        if time.monotonic() > deadline or not desks[0].exists():
            request.unlink(missing_ok=True)
            raise InputError(f"the run in {desks[0].parent} ended, or did not answer")
        time.sleep(_POLL_SECONDS)
    if refusal := answer.read_text(encoding="utf-8"):
        raise InputError(refusal)
    return desks[0].parent


def _is_attended(desk: Path) -> bool:
    """A harness that was killed leaves its desk behind, and stops touching it."""
    return time.time() - desk.stat().st_mtime < _ANSWER_SECONDS


def _drop(path: Path, text: str) -> None:
    """The other side must never see half a file."""
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.rename(path)
