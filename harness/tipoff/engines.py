"""Which engine simulates a world, and whether the machine can hold it."""

import math

import psutil

from tipoff.counting.checks import Check
from tipoff.counting.tally import Tally
from tipoff.outcome import Outcome
from tipoff.progress import Monitor
from tipoff.scenario import GraphFile, ScaleFree, Scenario
from tipoff.simulator import simulate
from tipoff.summary import judge
from tipoff.world import World
from tipoff_broker.errors import InputError


def simulated(world: World, monitor: Monitor) -> tuple[Outcome, Tally, list[Check]]:
    """Run a world to its end with no broker, and count and check it."""
    outcome = simulate(world, monitor)
    outcome.details["engine"] = "classes"
    return outcome, *judge(world, outcome)


def refuse_if_too_large(scenario: Scenario) -> None:
    """Raise `InputError`, with the estimate, if the scenario cannot fit in the memory that is free."""
    network = scenario.network
    users = 0.0 if isinstance(network, GraphFile) else float(network.users or 0)
    if isinstance(network, ScaleFree) and network.alpha is not None:
        users = math.exp(network.alpha)
    needed, free = 500 * users, psutil.virtual_memory().available
    if needed > free:
        raise InputError(f"this scenario needs about {needed / 1e9:,.1f} GB, and {free / 1e9:.1f} GB is free")
