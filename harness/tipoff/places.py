"""Where a run takes place: `--on` and `--broker`."""

import difflib
import os
from typing import TYPE_CHECKING

from tipoff.section import suggest
from tipoff_broker.errors import InputError

if TYPE_CHECKING:
    from tipoff.cluster.hosts import Hosts
    from tipoff.world import World

PLACES = ["local", "sim", "docker"]


def check_place(on: str, broker: str | None, watch: bool) -> None:
    if on not in PLACES:
        raise InputError(f"cannot run on {on!r}; {suggest(str(on), PLACES)}")
    if broker and on != "local":
        raise InputError(
            f"--broker goes with --on local; --on {on} {'needs none' if on == 'sim' else 'starts its own'}"
        )
    if broker and broker.isalpha():
        from tipoff_broker.private import PROGRAMS

        if broker not in PROGRAMS and (near := difflib.get_close_matches(broker.lower(), PROGRAMS)):
            raise InputError(
                f"--broker {broker}: did you mean {near[0]!r}? For a host, write mqtt://{broker}"
            )
    if watch and on == "sim":
        raise InputError("--watch shows a live cluster; leave out --on sim")


def hosts_for(world: "World", on: str, broker: str | None) -> "Hosts | None":
    """None for the simulator, which imports none of this."""
    if on == "sim":
        return None
    from tipoff.cluster.hosts import Hosts, LocalHosts
    from tipoff_broker.address import Address
    from tipoff_broker.private import PROGRAMS

    section = world.scenario.cluster
    if on == "docker":
        hosts = _containers(world)
    elif section.remote_workers:
        if broker in (None, *PROGRAMS):
            raise InputError(
                "cluster.remote_workers: give the broker that those workers use, with --broker URL"
            )
        hosts = Hosts(
            Address.parse(broker or ""), section.pool, min(section.remote_workers, len(world.users))
        )
    else:
        hosts = LocalHosts(world, broker)
    for fault in world.scenario.faults:
        hosts.check(fault)
    return hosts


def _containers(world: "World") -> "Hosts":
    from tipoff.docker.accounts import CONTAINERS_VARIABLE
    from tipoff.docker.hosts import DockerHosts
    from tipoff.docker.stack import StackHosts

    if world.scenario.cluster.remote_workers:
        raise InputError(
            "cluster.remote_workers goes with --on local and --broker; containers bring their own"
        )
    containers = os.environ.get(CONTAINERS_VARIABLE)
    return StackHosts(world, int(containers)) if containers else DockerHosts(world)
