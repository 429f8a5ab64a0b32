"""How functions are compiled, cached and spread over the cores."""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import overload, register_jitable

from tipoff.footprint import usable_cores
from tipoff.world import tastes
from tipoff_broker.errors import InputError
from tipoff_peer import draws, rules

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, for which threads would contend.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

# numba notices a change only in a kernel's own file. A changed rule must not run from an old cache.
_SOURCES = [*Path(__file__).parent.glob("*.py"), *(Path(inspect.getfile(m)) for m in (draws, rules, tastes))]
_VERSION = hashlib.blake2b(b"".join(map(Path.read_bytes, sorted(_SOURCES))), digest_size=6).hexdigest()


def inlined(function: F) -> F:
    """Let kernels call a plain function."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def kernel(function: F) -> F:
    """Compile at the first call, and keep the result beside the source or else in the user's cache.

    Give each name one body and one signature. numba numbers the files of a name without a lock, so two
    processes that saved different kernels at once could leave one stored as the other.
    """
    function.__qualname__ += f"_{_VERSION}"
    options = {"nogil": True, **_OPTIONS}
    compiled: F = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Nowhere to write: compile in each process.
        compiled = numba.njit(cache=True, **options)(function)
    return compiled


for _shared in (
    *(draws.draw, draws.unit, tastes.coin_verdict, rules.explored_item, rules.polled_user),
    *(rules.announces, rules.forwards, rules.better, rules.satisfies, rules.target_met),
):
    inlined(_shared)


def _mix_unsigned(bits: Any) -> Any:
    """`draws.mix`, its own code, on unsigned numbers.

    Its products overflow on purpose. numba lets the optimiser assume that signed ones never do, and the masks
    would be dropped.
    """
    code = draws.mix.__code__
    constants = tuple(np.uint64(value) if isinstance(value, int) else value for value in code.co_consts)
    mix = inlined(
        FunctionType(code.replace(co_consts=constants), {"__name__": __name__, "MASK": np.uint64(draws.MASK)})
    )
    return lambda bits: np.int64(mix(np.uint64(bits)))


overload(draws.mix, strict=False, jit_options={"forceinline": True, **_OPTIONS})(_mix_unsigned)


def cores() -> int:
    """How many threads a run may use: `TIPOFF_THREADS`, or the cores that this process may run on."""
    limit = os.environ.get("TIPOFF_THREADS")
    if not limit:
        return usable_cores()
    if not draws.is_number(limit) or int(limit) < 1:
        raise InputError(f"TIPOFF_THREADS must be a whole number from 1, not {limit!r:.40}")
    return int(limit)
