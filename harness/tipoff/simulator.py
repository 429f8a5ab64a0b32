"""`--on sim`: every peer's protocol class in this process, with no broker."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tipoff.footprint import record_budget
from tipoff.outcome import OUT_OF_MEMORY, RECORD, Outcome
from tipoff.pacing.faults import Faults
from tipoff.pacing.lockstep import Lockstep
from tipoff.progress import Monitor
from tipoff.world import World
from tipoff_peer import Message, protocols
from tipoff_peer.agent import Agent
from tipoff_peer.options import arguments
from tipoff_peer.records import ROW

_ROWS_PER_TICK = 5
"""What an empty tick costs, in time and in memory."""


def simulate(world: World, monitor: Monitor, max_rows: int | None = None) -> Outcome:
    """A run whose records would pass `max_rows`, or the free memory, ends with its last whole tick."""
    scenario = world.scenario
    protocol = protocols.load(scenario.protocol.kind)
    options = arguments(scenario.protocol.kind, scenario.protocol.options)
    clock: Lockstep[Message] = Lockstep(world, Faults(world))
    post, records, goal = clock.post, bytearray(), scenario.goal
    budget = record_budget() if max_rows is None else max_rows
    agents: dict[int, Agent] = {}
    degrees = world.network.degrees.data
    trouble = None
    with _no_cycle_collection():
        while clock.busy and not (trouble := clock.overrun or monitor.stop_reason):
            tick, recorded = clock.tick, len(records)
            room = budget - recorded // ROW.size - _ROWS_PER_TICK * tick
            clock.faults.advance(tick)
            cues = clock.cues()
            inboxes, finds, explorers = cues.inboxes, cues.finds, cues.explorers
            for user in cues.users:
                agent = agents.get(user)
                if agent is None:
                    seat, taste = world.seat(user), world.tastes.of(user)
                    agent = agents[user] = Agent(protocol, options, seat, taste, goal, records)
                mail = agent.step(tick, inboxes.get(user, ()), finds.get(user, ()), user in explorers)
                if mail:
                    told, sent = mail
                    if told:
                        # One tick of a long list can fill the memory, so copies count as they are posted.
                        room -= len(told) * degrees[user]
                        if room < 0:
                            break
                        post.tell(user, told)
                    for receiver in sent:
                        post.send(receiver, sent[receiver])
                if agent.satisfied:
                    clock.workload.satisfy(user)
            if room < 0:
                del records[recorded:]
                trouble = OUT_OF_MEMORY
                break
            clock.close_tick()
            monitor.update(clock.tick, records, len(clock.faults.down))
        agents.clear()  # Or the collector's first act would be to scan them all.
    return Outcome(np.frombuffer(records, RECORD), clock.tick, clock.faults, [trouble] if trouble else [])


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """The loop makes millions of small objects and no cycles, so the collector would only rescan them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
