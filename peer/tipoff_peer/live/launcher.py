"""The parent of a local cluster's processes.

It forks workers from its own warm interpreter, and runs other programs, as JSON lines on standard input say.
When that pipe closes, however the harness ended, it kills all that it started and removes its folder.

    first line   {"folder": DIR, "path": [...], "cleanup": [ARGV...]}
    then         {"name": N, "worker": [URL, POOL]} | {"name": N, "run": ARGV, "env": {...}}
                 | {"name": N, "signal": S}
                 | {"name": N, "define": BASE64}, a pickled class that workers know as __main__:N
    answers      {"name": N, "exit": CODE} when a process ends
"""

import base64
import contextlib
import gc
import json
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import uvloop

from tipoff_broker.address import Address
from tipoff_peer.live.worker import Worker, installed_version

_BROKER_PATIENCE_SECONDS = 60


def _become(command: dict[str, Any], folder: Path) -> NoReturn:
    """In the child. It must let go of both pipes, or the harness would not see them close."""
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if "run" in command:
            log = os.open(folder / f"{command['name']}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, 1)
            os.dup2(log, 2)
            os.execve(command["run"][0], command["run"], os.environ | command["env"])
        home = folder / command["name"]
        home.mkdir(exist_ok=True)
        url, pool = command["worker"]
        uvloop.run(_serve(url, pool, command["name"], home))
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


async def _serve(url: str, pool: str, slot: str, home: Path) -> None:
    await Worker(Address.parse(url), pool, slot, home).serve(_BROKER_PATIENCE_SECONDS)


def _answer(**event: Any) -> None:
    os.write(1, json.dumps(event).encode() + b"\n")


def _obey(folder: Path, children: dict[int, str]) -> None:
    pending = b""
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        *lines, pending = pending.split(b"\n")
        for command in map(json.loads, lines):
            if "signal" in command:
                for pid in [pid for pid, name in children.items() if name == command["name"]]:
                    os.kill(pid, command["signal"])
            elif "define" in command:
                setattr(
                    sys.modules["__main__"],
                    command["name"],
                    pickle.loads(base64.b64decode(command["define"])),
                )
            elif pid := os.fork():
                children[pid] = command["name"]
            else:
                _become(command, folder)
        ready = select.select([0, wakeup], [], [])[0]
        if wakeup in ready:
            os.read(wakeup, 4096)
            while children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                _answer(name=children.pop(ended[0]), exit=os.waitstatus_to_exitcode(ended[1]))
        if 0 in ready:
            if not (more := os.read(0, 65536)):
                return
            pending += more


def main() -> None:
    setup = json.loads(os.fdopen(0, "rb", buffering=0, closefd=False).readline() or "null")
    if setup is None:
        return
    folder, children = Path(setup["folder"]), dict[int, str]()
    sys.path += [entry for entry in setup["path"] if entry not in sys.path]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    installed_version()
    gc.freeze()  # The children then share these pages, where a collection would copy them.
    try:
        with contextlib.suppress(BrokenPipeError):
            _obey(folder, children)
    finally:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)
        for command in setup["cleanup"]:
            subprocess.run(command, capture_output=True, check=False)
        shutil.rmtree(folder, ignore_errors=True)
