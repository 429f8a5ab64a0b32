"""The harness's container: `python -m tipoff.docker.harness` wraps one `tipoff run`.

The deployment lasts as long as this process's connection does, so it ends however the run ends.
"""

import asyncio
import contextlib
import os
import pwd
import shlex
import signal
import socket
import sys
from functools import partial
from pathlib import Path, PurePath

from tipoff.docker import accounts
from tipoff.docker.roster import Roster
from tipoff.docker.warden import BEAT_SECONDS, HEALTH_FILE, run_container
from tipoff.places import CONTAINERS_VARIABLE
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT, WORKER_ACCOUNT

_INPUTS, _RUNS = Path("/inputs"), Path("/runs")
_EXAMPLE_USERS = 12
_PATIENCE_SECONDS = 300


def _become_owner() -> None:
    """Give up root for good, in favour of the host's user, who is to own the run folder.

    Docker makes a missing runs/ as root, and only root can hand it over.
    """
    if os.getuid():
        return
    owner = next((status for status in map(Path.stat, (_RUNS, _INPUTS)) if status.st_uid), None)
    if owner is None and Path("/proc/self/uid_map").read_text().split()[1] != "0":
        return  # Rootless Docker, where root is the host's user.
    ours = pwd.getpwnam("tipoff")
    uid, gid = (owner.st_uid, owner.st_gid) if owner else (ours.pw_uid, ours.pw_gid)
    with contextlib.suppress(
        OSError
    ):  # Some shared folders have no owners. A real lack of rights shows later.
        if not _RUNS.stat().st_uid:
            os.chown(_RUNS, uid, gid)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)


def _arguments(containers: int, game: bool) -> list[str]:
    try:
        options = shlex.split(os.environ.get("TIPOFF_OPTIONS", ""))
    except ValueError as error:
        raise InputError(f"TIPOFF_OPTIONS: {error}") from None
    if not (given := os.environ.get("TIPOFF_SCENARIO")):
        if game:
            return [str(_INPUTS / "game.toml"), *options]
        return [
            str(_INPUTS / "compose.toml"),
            f"--set=network.users={max(containers, _EXAMPLE_USERS)}",
            *options,
        ]
    # The host's path, of which the mounted folder stands for some first part.
    parts = PurePath(given.lstrip("/")).parts
    for start in range(len(parts)):
        if ".." not in parts[start:] and os.path.isfile(path := _INPUTS.joinpath(*parts[start:])):  # noqa: PTH113
            return [str(path), *options]
    raise InputError(f"TIPOFF_SCENARIO: there is no file {given}, or it is outside TIPOFF_INPUTS")


async def _running(service: str) -> int:
    """Compose starts the other containers before this one, and lists those of a service under its name."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(service, None, family=socket.AF_INET)
    except OSError:
        return 0
    return len({address for *_, address in found})


async def _await_wardens(roster: Roster, expected: dict[str, int]) -> None:
    """One that is not yet listening would miss the will, too."""
    for account, number in expected.items():
        if not await roster.until(partial(_present, roster, account, number), _PATIENCE_SECONDS):
            raise InputError(
                f"only {len(roster.hosts(account))} of {number} {account} containers reached the broker"
            )


def _present(roster: Roster, account: str, number: int) -> bool:
    return len(roster.hosts(account)) >= number


async def _beat(roster: Roster) -> None:
    while True:
        if roster.connection.send(accounts.HEARTBEAT, b"here"):
            HEALTH_FILE.touch()
        await asyncio.sleep(BEAT_SECONDS)


async def _main() -> int:
    loop, stops = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)
    for number in stops:
        signal.signal(number, lambda number, _: os._exit(128 + number))
    roster = Roster(accounts.log_in_as(accounts.HARNESS), will=accounts.HEARTBEAT)
    await roster.connection.open(_PATIENCE_SECONDS)
    beating = asyncio.create_task(_beat(roster))
    if given := os.environ.get(CONTAINERS_VARIABLE):  # A swarm starts its tasks in any order.
        containers, planners, game = int(given), 1, False
    else:
        containers, planners = await _running("peer"), await _running("planner")
        game = planners > 0
    await _await_wardens(roster, {accounts.BROKER: 1, WORKER_ACCOUNT: containers, PLANNER_ACCOUNT: planners})
    if not containers:
        raise InputError("no peer container is running; use --scale peer=1 or more")
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "tipoff", "run", "--on=docker", *_arguments(containers, game)),
        env={**os.environ, CONTAINERS_VARIABLE: str(containers), "HOME": "/tmp"},
    )
    for number in stops:
        loop.add_signal_handler(number, run.terminate)
    code = await run.wait()
    beating.cancel()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    _become_owner()
    run_container(_main)
