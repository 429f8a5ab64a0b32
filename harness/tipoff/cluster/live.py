"""One live run from start to end."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack

from tipoff.cluster.cluster import Cluster
from tipoff.cluster.fleet import Halt
from tipoff.cluster.free import FreePacer
from tipoff.cluster.hosts import Hosts
from tipoff.cluster.lockstep import LockstepPacer
from tipoff.outcome import Outcome
from tipoff.pacing.faults import Faults
from tipoff.progress import Monitor
from tipoff.world import World

FREE_TICK_MS = 10.0


async def run_live(
    world: World,
    hosts: Hosts,
    monitor: Monitor,
    attend: Callable[[Cluster], AbstractAsyncContextManager[None]],
) -> Outcome:
    """`attend` is entered while the assembled cluster runs."""
    faults, section, outstanding = Faults(world), world.scenario.cluster, []
    async with AsyncExitStack() as stack:
        started = time.perf_counter()
        stack.push_async_callback(hosts.close)
        await hosts.open()
        cluster = Cluster(world, hosts, faults, monitor)
        stack.push_async_callback(cluster.disband)
        pacer = (
            FreePacer(cluster, (section.tick_ms or FREE_TICK_MS) / 1000)
            if section.clock == "free"
            else LockstepPacer(cluster, (section.tick_ms or 0) / 1000)
        )
        try:
            await cluster.assemble(started)
            async with attend(cluster):
                await pacer.run()
        except Halt as halt:
            outstanding.append(str(halt))
    return cluster.outcome(outstanding)
