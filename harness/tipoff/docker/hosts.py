"""`--on docker`: the harness stays on this machine, and kills, pauses and disconnects containers."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from tipoff.cluster.hosts import BROKER, MAX_LOCAL_PEERS, Action, Hosts, planned_workers
from tipoff.cluster.processes import Processes
from tipoff.docker import accounts, engine, plugin
from tipoff.docker.project import Project
from tipoff.docker.warden import ward_arguments
from tipoff.world import World
from tipoff_broker.address import PASSWORD_VARIABLE, Address
from tipoff_broker.errors import InputError
from tipoff_broker.private import free_port
from tipoff_broker.topics import PLANNER_ACCOUNT, peer_account

_CONTAINER_BYTES = 50_000_000
_NETWORK = "peers"
_POLL_SECONDS = 0.1
_VERBS = {"kill": ["kill"], "start": ["restart", "-t", "0"], "pause": ["pause"], "resume": ["unpause"]}


class ContainerHosts(Hosts):
    """What both ways of running in containers share: an account for each peer, on a broker of our own."""

    controls_workers = controls_broker = True
    broker_patience_seconds = 120.0

    def __init__(self, world: World, address: Address, workers: int) -> None:
        super().__init__(address, secrets.token_hex(4), workers)
        self._users, self._secret = len(world.users), address.password or ""
        if self._users > MAX_LOCAL_PEERS:
            raise InputError(
                f"{self._users:,} live peers are too many for a deployment's broker, whose limit is"
                f" {MAX_LOCAL_PEERS:,}; use --on sim"
            )
        self._plugin = plugin.gather(world.scenario)
        self._planned = world.scenario.planner is not None
        self.details["broker"] = "mosquitto"

    async def launch_planner(self) -> None:
        """`launch` starts it with the rest."""

    def password(self, user: int) -> str:
        return accounts.password(self._secret, peer_account(user))


class DockerHosts(ContainerHosts):
    def __init__(self, world: World) -> None:
        address = Address("127.0.0.1", 0, username=accounts.HARNESS, password=secrets.token_hex(16))
        super().__init__(world, address, planned_workers(world))
        room = min(accounts.MAX_CONTAINERS, engine.check_engine() // _CONTAINER_BYTES)
        if self.workers > room:
            raise InputError(
                f"cluster.peers_per_process: that makes {self.workers:,} containers, and Docker has"
                f" room for {room:,}; set it to {-(-self._users // room)} or more, or leave it out"
            )
        self._image, self._name = engine.ensure_image(), f"tipoff-{self.pool}"
        self.address = replace(address, port=free_port())  # Only now: a build can take minutes.
        self._disconnected: set[str] = set()
        self._acting = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self.details |= {"project": self._name, "image": self._image}

    @cached_property
    def _processes(self) -> Processes:
        return Processes(lambda name: None)

    @cached_property
    def _project(self) -> Project:
        return Project(self._processes.folder, self._model())

    async def open(self) -> None:
        await self._processes.open([self._project.cleanup])
        await self._project.up(BROKER)
        self._watching = asyncio.create_task(self._watch())

    async def launch(self) -> None:
        await self._project.up("--no-recreate")

    async def act(self, action: Action, slots: Sequence[str]) -> None:
        async with self._acting:
            await self._act(action, slots)

    async def restart_broker(self) -> None:
        async with self._acting:
            await self._act("kill", [BROKER])
            await self._act("start", [BROKER])

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        self._project.release()
        await self._processes.close()

    async def _act(self, action: Action, slots: Sequence[str]) -> None:
        """Docker may refuse, if a container has just died. The watch reports that."""
        if action == "disconnect":
            self._disconnected.update(slots)
            await self._rewire("disconnect", slots)
        elif action in ("reconnect", "start"):  # A container that is killed while cut off stays cut off.
            await self._rewire("connect", [slot for slot in slots if slot in self._disconnected])
            self._disconnected.difference_update(slots)
        if action in _VERBS:
            await self._project.docker(*_VERBS[action], *map(self._container, slots))

    async def _watch(self) -> None:
        """Report containers that die. An event may be stale, so it is checked while no fault is dealt."""
        mine = f"--filter=label=com.docker.compose.project={self._name}"
        name = '--format={{index .Actor.Attributes "com.docker.compose.service"}}'
        log = self._processes.folder / "deaths.log"
        log.touch()
        self._processes.start_program(
            log.stem, ["/usr/bin/env", "docker", "events", "--since=1", "--filter=event=die", mine, name]
        )
        with log.open() as deaths:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                if services := set(deaths.read().split()):
                    async with self._acting:
                        for service in services:
                            _, running = await self._project.docker(
                                "inspect", "--format={{.State.Running}}", self._container(service)
                            )
                            if running.strip() != "true":
                                self.on_exit(service)

    async def _rewire(self, verb: str, slots: Sequence[str]) -> None:
        network = f"{self._name}_{_NETWORK}"
        await asyncio.gather(
            *(self._project.docker("network", verb, network, self._container(slot)) for slot in slots)
        )

    def _container(self, service: str) -> str:
        return f"{self._name}-{service}"

    def _model(self) -> dict[str, Any]:
        """The peers' network leads nowhere. The broker has a second one, for its port on loopback."""
        folder = self._processes.folder / "plugin"
        plugin.unpack(self._plugin, folder)
        mounts = [{"type": "bind", "source": str(folder), "target": "/plugin", "read_only": True}]
        services: dict[str, dict[str, Any]] = {
            BROKER: {
                "command": ["python", "-m", "tipoff.docker.broker", str(self._users)],
                "environment": {PASSWORD_VARIABLE: self._secret},
                "networks": [_NETWORK, "harness"],
                "ports": [f"127.0.0.1:{self.address.port}:{accounts.PORT}"],
            }
        }
        for slot in accounts.PEER_SLOTS[: self.workers] + [PLANNER_ACCOUNT] * self._planned:
            services[slot] = {
                "command": ["tipoff", *ward_arguments(self.pool, slot)],
                "environment": {PASSWORD_VARIABLE: accounts.password(self._secret, accounts.ACCOUNTS[slot])},
                **({"volumes": mounts, "working_dir": "/plugin"} if self._plugin else {}),
            }
        common = {
            "image": self._image,
            "pull_policy": "never",
            "networks": [_NETWORK],
            # While the broker is dead, its name would otherwise be looked up outside.
            "dns": "127.0.0.1",
            # Each check starts a process, so a large cluster spaces them out.
            "healthcheck": {"interval": f"{max(5, self.workers)}s"},
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges=true"],
        }
        return {
            "name": self._name,
            "services": {
                name: common | service | {"container_name": self._container(name)}
                for name, service in services.items()
            },
            "networks": {_NETWORK: {"internal": True}, "harness": {}},
        }
