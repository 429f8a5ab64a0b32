"""The whole `tipoff run --on sim` command, from a hundred thousand users to ten million."""

import json
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from benchmarks import table

SCENARIO = """
tastes = { kind = "topics", items = 200, groups = 2, like_inside = 0.95, like_outside = 0.05 }
workload = { kind = "stream", finders = 10 }
"""


def _row(users: int, cache: Path, label: str = "") -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stream.toml").write_text(f"network.users = {users}\n{SCENARIO}")
        command = [sys.executable, "-m", "tipoff", "run", "stream.toml", "--on", "sim", "--json"]
        started = time.perf_counter()
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as process:
            summary = json.load(process.stdout)  # type: ignore[arg-type]
            _, _, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    assert summary["verdict"] == "valid"
    messages, cpu_seconds = summary["counts"]["messages"], usage.ru_utime + usage.ru_stime
    figures = [f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{usage.ru_maxrss * 1024 / 1e9:.2f}"]
    return [f"{users:,}{label}", f"{messages:,}", *figures, f"{1e9 * cpu_seconds / messages:.0f}"]


def measure() -> str:
    # A process inherits the peak memory of its parent, so a fresh one starts the commands.
    with tempfile.TemporaryDirectory() as cache, get_context("spawn").Pool(1) as fresh:
        first = fresh.apply(_row, (10**6, Path(cache), ", first run (compiles)"))
        rows = [fresh.apply(_row, (10**power, Path(cache))) for power in (5, 6, 7)]
    return table(
        ["Users", "Messages", "Seconds", "CPU seconds", "Peak GB", "CPU ns a message"], [*rows, first]
    )
