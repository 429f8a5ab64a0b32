"""The engine for large runs: state in arrays, mail moved by loops that numba compiles.

It decides nothing itself. Every draw and every choice is a function of `tipoff_peer.draws` or
`tipoff_peer.rules`, which the protocol classes call too. Importing this package imports numba.
"""

from tipoff.compiled.engine import run_compiled

__all__ = ["run_compiled"]
