"""Choose the way of running, and turn its ledger into counts and checks."""

import numpy as np

from tipoff.compiled.cascade import MAX_DEGREE
from tipoff.compiled.cascades import Cascades
from tipoff.compiled.rounds import Rounds
from tipoff.compiled.setting import Setting
from tipoff.counting.tally import Tally
from tipoff.outcome import RECORD, Check, Outcome
from tipoff.world import Graph


def counted(setting: Setting) -> tuple[Outcome, Tally, list[Check]]:
    """The outcome has no records."""
    world, network = setting.world, setting.world.network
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
        released=ledger.released,
    )
    checks = ledger.checks(world, setting.deaths < ticks, setting.polling)
    return outcome, ledger.tally(setting.polling), checks
