"""Where a cluster's broker and workers live, and what can be done to them there."""

import asyncio
import math
import os
import secrets
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from tipoff.cluster.processes import Processes
from tipoff.footprint import free_bytes, usable_cores
from tipoff.scenario import Fault
from tipoff.world import World
from tipoff_broker import private
from tipoff_broker.address import PASSWORD_VARIABLE, Address
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER_ACCOUNT
from tipoff_peer import protocols

Action = Literal["kill", "start", "pause", "resume", "disconnect", "reconnect"]

SMALL_CLUSTER = 40
"""Up to this many peers get a process each."""
MAX_LOCAL_PEERS = 25_000
"""Every connection takes one of the 28,000 or so ports that Linux hands out."""
_SPARE_DESCRIPTORS = 64
_PROCESS_BYTES = 10_000_000
BROKER = "broker"


class Hosts:
    """Workers that somebody else starts, on a broker that is already there. Subclasses can do more."""

    controls_workers = False
    """Whether `act` works. If not, or if it has several peers, a worker inflicts their faults itself."""
    controls_broker = False
    broker_patience_seconds = 0.0
    """How long a broker that is only starting may refuse connections."""

    def __init__(self, address: Address, pool: str, workers: int) -> None:
        self.address, self.pool, self.workers = address, pool, workers
        self.details: dict[str, Any] = {"broker": str(address)}
        self.on_exit: Callable[[str], None] = lambda slot: None
        """To be told of a worker's slot, or `BROKER`, when it is known to have died unplanned."""

    def check(self, fault: Fault) -> None:
        if fault.kind == "restart-broker" and not self.controls_broker:
            raise InputError(f"restart-broker: the broker at {self.address} is not this run's to restart")

    async def open(self) -> None:
        """Start the broker."""

    async def launch(self) -> None:
        """Start the workers."""

    async def launch_planner(self) -> None:
        """Only if the scenario has one. To `act`, its slot is `PLANNER_ACCOUNT`."""
        if self.controls_workers:
            await self.act("start", [PLANNER_ACCOUNT])

    def can_start(self, slot: str) -> bool:
        """Whether `act` can bring this worker back from the dead."""
        return self.controls_workers

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        raise NotImplementedError

    async def restart_broker(self) -> None:
        raise NotImplementedError

    def password(self, user: int) -> str | None:
        """Of the peer's own account, if it has one."""
        return None

    async def close(self) -> None:
        """Leave nothing behind."""


class LocalHosts(Hosts):
    """Processes on this machine."""

    controls_workers = True

    def __init__(self, world: World, broker: str | None) -> None:
        """`broker` is a URL, or the program to start, or None for the best one installed."""
        self._program: private.Program | None = None
        self._command: list[str] = []
        if broker in (None, *private.PROGRAMS):
            self._program = broker  # type: ignore[assignment]
            self.controls_broker, self.broker_patience_seconds = True, 30.0
        address = Address("127.0.0.1", 0) if self.controls_broker else Address.parse(broker or "")
        super().__init__(address, secrets.token_hex(6), _local_workers(world, self.controls_broker))
        self._processes: Processes | None = None
        self._protocol = protocols.load(world.scenario.protocol.kind)

    @property
    def processes(self) -> Processes:
        if self._processes is None:
            self._processes = Processes(lambda name: self.on_exit(name))
        return self._processes

    async def open(self) -> None:
        await self.processes.open()
        if self._protocol.__module__ == "__main__":
            self.processes.share(self._protocol)
        if self.controls_broker:
            broker = private.prepare(self.processes.folder, self._program)
            self.address, self._command, self.details["broker"] = (
                broker.address,
                broker.command,
                broker.program,
            )
            self.processes.start_program(BROKER, self._command)

    async def launch(self) -> None:
        await self.act("start", [f"worker-{number}" for number in range(self.workers)])

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        """A process needs no help to disconnect: it breaks its peer's socket itself."""
        if action == "kill":
            await asyncio.gather(*map(self.processes.kill, slots))
        for slot in slots:
            if action == "start":
                await self.processes.kill(slot)  # One given up for dead may only have been stopped.
                self._start(slot)
            elif action in ("pause", "resume"):
                self.processes.signal(slot, signal.SIGSTOP if action == "pause" else signal.SIGCONT)

    async def restart_broker(self) -> None:
        await self.processes.kill(BROKER)
        self.processes.start_program(BROKER, self._command)

    async def close(self) -> None:
        await self.processes.close()

    def _start(self, slot: str) -> None:
        if slot != PLANNER_ACCOUNT:
            self.processes.start_worker(slot, self.address.secret_url, self.pool)
            return
        # Any user can list a command's arguments, so the password goes in its environment.
        url, home = replace(self.address, password=None).secret_url, self.processes.folder / slot
        options = [f"--broker={url}", f"--pool={self.pool}", f"--home={home}", "--wait=60", "--once"]
        env = {"PYTHONPATH": os.pathsep.join(sys.path)}
        env |= {PASSWORD_VARIABLE: self.address.password} if self.address.password else {}
        self.processes.start_program(slot, [sys.executable, "-P", "-m", "tipoff", "planner", *options], env)


def planned_workers(world: World) -> int:
    """As the scenario says; or one per peer in a small cluster, and one per core in a large one."""
    users, each = len(world.users), world.scenario.cluster.peers_per_process
    if each:
        return math.ceil(users / each)
    return users if users <= SMALL_CLUSTER else min(usable_cores(), SMALL_CLUSTER)


def _local_workers(world: World, own_broker: bool) -> int:
    users, workers = len(world.users), planned_workers(world)
    if users > MAX_LOCAL_PEERS:
        raise InputError(
            f"{users:,} live peers are too many for one machine, whose limit is {MAX_LOCAL_PEERS:,};"
            " use --on sim, or workers on several machines"
        )
    room = private.raise_descriptor_limit() - _SPARE_DESCRIPTORS
    if not world.scenario.cluster.peers_per_process:
        workers = max(workers, math.ceil(users / max(1, room)))
    needed = users + workers if own_broker else math.ceil(users / workers)
    if needed > room:
        raise InputError(
            f"{users:,} peers need {needed + _SPARE_DESCRIPTORS:,} open files in one process, and the"
            f" limit is {room + _SPARE_DESCRIPTORS:,}; raise the hard limit (ulimit -Hn), or use --on sim"
        )
    if workers * _PROCESS_BYTES > free_bytes():
        raise InputError(
            f"cluster.peers_per_process: {workers:,} processes need about"
            f" {workers * _PROCESS_BYTES / 1e9:.0f} GB, which is more than is free; put more peers in each"
        )
    return workers
