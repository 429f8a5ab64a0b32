"""From a world to its counts."""

import numpy as np

from tipoff.compiled.cascade import MAX_DEGREE
from tipoff.compiled.cascades import Cascades
from tipoff.compiled.rounds import Rounds
from tipoff.compiled.setting import Setting
from tipoff.counting.checks import Check
from tipoff.counting.tally import Tally
from tipoff.outcome import RECORD, Outcome
from tipoff.progress import Monitor
from tipoff.world import Graph, World


def run_compiled(world: World, monitor: Monitor) -> tuple[Outcome, Tally, list[Check]]:
    """As `engines.simulated`, for a scenario that this engine covers. The outcome has no records."""
    setting, network = Setting(world, monitor), world.network
    independent = len(world.finds.items) and not setting.polling
    if independent and isinstance(network, Graph) and network.degrees.max() <= MAX_DEGREE:
        ledger = Cascades(setting, network).run()
    else:
        ledger = Rounds(setting).run()
    ticks = len(ledger.ticks)
    outcome = Outcome(
        np.zeros(0, RECORD),
        ticks,
        setting.faults(ticks),
        [ledger.stopped] if ledger.stopped else [],
        details={"engine": "compiled", "threads": setting.threads},
    )
    checks = ledger.checks(world, setting.deaths < ticks, setting.polling)
    return outcome, ledger.tally(setting.polling), checks
