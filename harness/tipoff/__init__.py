"""Run, break and measure a peer-to-peer recommender. docs/python.md describes this interface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tipoff.inspection import inspect as inspect
    from tipoff.percolation.study import resilience as resilience
    from tipoff.planning.plan import plan as plan
    from tipoff.reproduction.study import reproduce as reproduce
    from tipoff.result import Result as Result
    from tipoff.run_folder import load_result as load_result
    from tipoff.running import run as run
    from tipoff.running import start as start
    from tipoff.sweeping.study import load_sweep as load_sweep
    from tipoff.sweeping.study import sweep as sweep
    from tipoff_broker.errors import InputError as InputError

# Each loads on first use, which keeps the command quick to start.
_HOMES = {
    "InputError": "tipoff_broker.errors",
    "Result": "tipoff.result",
    "inspect": "tipoff.inspection",
    "load_result": "tipoff.run_folder",
    "load_sweep": "tipoff.sweeping.study",
    "plan": "tipoff.planning.plan",
    "reproduce": "tipoff.reproduction.study",
    "resilience": "tipoff.percolation.study",
    "run": "tipoff.running",
    "start": "tipoff.running",
    "sweep": "tipoff.sweeping.study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tipoff' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
