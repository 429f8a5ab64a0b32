"""One live run from start to end."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import TYPE_CHECKING

from tipoff.cluster.cluster import Cluster
from tipoff.cluster.fleet import Halt
from tipoff.cluster.free import FreePacer
from tipoff.cluster.hosts import Hosts
from tipoff.cluster.lockstep import LockstepPacer
from tipoff.outcome import Outcome
from tipoff.pacing.faults import Faults
from tipoff.progress import Monitor
from tipoff.world import World

if TYPE_CHECKING:
    from tipoff.game.live import LiveGame
    from tipoff.game.match import Match

FREE_TICK_MS = 10.0


async def run_live(
    world: World,
    hosts: Hosts,
    monitor: Monitor,
    attend: Callable[["Cluster | LiveGame"], AbstractAsyncContextManager[None]],
    match: "Match | None",
) -> Outcome:
    """`attend` is entered while the assembled cluster runs."""
    world, game = match.sides.peers if match else world, None
    faults, section, outstanding = Faults(world), world.scenario.cluster, []
    async with AsyncExitStack() as stack:
        started = time.perf_counter()
        stack.push_async_callback(hosts.close)
        await hosts.open()
        cluster = Cluster(world, hosts, faults, monitor)
        pacer = (
            FreePacer(cluster, (section.tick_ms or FREE_TICK_MS) / 1000)
            if section.clock == "free"
            else LockstepPacer(cluster, (section.tick_ms or 0) / 1000)
        )
        if match:
            from tipoff.game.live import LiveGame

            game = LiveGame(match, hosts, cluster)
        whole = game or cluster
        stack.push_async_callback(whole.disband)
        try:
            await whole.assemble(started)
            async with attend(whole):
                await pacer.run()
                if game:
                    await game.finish()
        except Halt as halt:
            outstanding.append(str(halt))
    return whole.outcome(outstanding)
