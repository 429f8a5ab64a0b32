"""Parallel workers refuse to run unless each of them finds the same tests under the same names."""

import os
import subprocess
import sys


def collected(root, hash_seed):
    listing = subprocess.check_output(
        [sys.executable, "-m", "pytest", "--collect-only", "--quiet"],
        cwd=root,
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
        text=True,
    )
    return [line for line in listing.splitlines() if "::" in line]


def test_no_name_depends_on_the_clock_or_the_process(pytestconfig):
    first, second = (collected(pytestconfig.rootpath, seed) for seed in "12")
    assert first
    assert first == second
