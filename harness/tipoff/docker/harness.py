"""The harness's container: `python -m tipoff.docker.harness` wraps one `tipoff run`.

The deployment lasts as long as this process's connection does, so it ends however the run ends.
"""

import asyncio
import contextlib
import filecmp
import os
import pwd
import shlex
import sys
from functools import partial
from pathlib import Path, PurePath

from tipoff.docker import accounts, logins
from tipoff.docker.accounts import CONTAINERS_VARIABLE
from tipoff.docker.roster import Roster
from tipoff.docker.warden import BEAT_SECONDS, HEALTH_FILE, STOPS, run_container
from tipoff_broker.errors import InputError

_INPUTS, _RUNS, _SCENARIO = Path("/inputs"), Path("/runs"), Path("/scenario")
_EXAMPLE_USERS = 12
_BAD_INPUT = 2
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
    # Some shared folders have no owners. A real lack of rights shows later.
    with contextlib.suppress(OSError):
        in_other_use = os.environ.get("TIPOFF_RUNS") and any(_RUNS.iterdir())  # Such as /tmp.
        if not _RUNS.stat().st_uid and not in_other_use:
            os.chown(_RUNS, uid, gid)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)


def _arguments(containers: int, game: bool) -> list[str]:
    try:
        options = shlex.split(os.environ.get("TIPOFF_OPTIONS", ""))
    except ValueError as error:
        raise InputError(f"TIPOFF_OPTIONS: {error}") from None
    if not (os.access(_INPUTS, os.X_OK) and os.access(_SCENARIO, os.R_OK)):
        raise InputError(
            f"the harness runs as user {os.getuid()}, who may not read the scenario or its folder"
        )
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
        with contextlib.suppress(OSError):
            if ".." not in parts[start:] and filecmp.cmp(path := _INPUTS.joinpath(*parts[start:]), _SCENARIO):
                return [str(path), *options]
    raise InputError(f"TIPOFF_SCENARIO: {given} is not a file within TIPOFF_INPUTS")


async def _muster(roster: Roster) -> tuple[int, int]:
    """How many peer and planner containers there are, once all listen. A late one would miss the will.

    Compose has started them before this one, though some may be killed meanwhile. A swarm keeps no order.
    """
    for _ in range(_PATIENCE_SECONDS):
        if given := os.environ.get(CONTAINERS_VARIABLE):
            peers, planners = int(given), 1
        else:
            peers, planners = await logins.running("peer"), await logins.running("planner")
        if await roster.until(partial(_outnumbers, roster, peers + planners), 1):
            return peers, planners
    raise InputError(f"only {len(roster.posts)} of {1 + peers + planners} containers reached the broker")


def _outnumbers(roster: Roster, members: int) -> bool:
    return len(roster.posts) > members  # The broker has a warden too.


async def _beat(roster: Roster) -> None:
    while True:
        if roster.connection.send(accounts.HEARTBEAT, b"here"):
            HEALTH_FILE.touch()
        await asyncio.sleep(BEAT_SECONDS)


async def _main() -> int:
    roster = Roster(logins.ask(), will=accounts.HEARTBEAT)
    await roster.connection.open(_PATIENCE_SECONDS)
    beating = asyncio.create_task(_beat(roster))
    containers, planners = await _muster(roster)
    if not containers:
        raise InputError("no peer container is running; use --scale peer=1 or more")
    game = planners > 0 and CONTAINERS_VARIABLE not in os.environ  # A swarm always has a planner.
    arguments = _arguments(containers, game)
    print(f"Running {arguments[0]}. Peer containers: {containers}.", file=sys.stderr)
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "tipoff", "run", "--on=docker", *arguments),
        env={**os.environ, CONTAINERS_VARIABLE: str(containers), "HOME": "/tmp"},
    )
    for number in STOPS:
        asyncio.get_running_loop().add_signal_handler(number, run.terminate)
    code = await run.wait()
    beating.cancel()
    if code == _BAD_INPUT and os.environ.get("TIPOFF_SCENARIO"):
        print(
            f"The harness sees only {_INPUTS}: TIPOFF_INPUTS, or else the scenario's folder.", file=sys.stderr
        )
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    _become_owner()
    run_container(_main)
