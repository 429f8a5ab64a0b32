"""Each of the compiled engine's checks catches a planted bug.

The bug is written into the engine's source, which then runs as plain Python in a process of its own.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

STREAM = {
    "network": {"users": 40, "min_degree": 2},
    "tastes": {"kind": "topics", "items": 3, "groups": 1, "like_inside": 0.6},
    "workload": {"kind": "stream", "finders": 2},
}
SEARCH = {"network": STREAM["network"], "tastes": {"items": 20, "groups": 2, "personal_items": 2}}
POLLING = SEARCH | {"protocol": {"kind": "polling"}}

# The check, the scenario, the module, and a piece of its source with what replaces it.
BUGS = [
    ("totals-agree", STREAM, "cascade", "ECHOES] += echoes", "ECHOES] += 0"),
    ("tries-once", STREAM, "cascade", "_COPY) | CLOSED", "_COPY) | CLOSED * bool(cell & like)"),
    ("tries-once", SEARCH, "tips", "if mark == UNTRIED:", "if mark <= TRIED:"),
    ("tries-once", POLLING, "polls", "TRIED) == UNTRIED:", "TRIED) <= TRIED:"),
    ("tries-what-it-was-told", STREAM, "cascade", "SUGGESTED] += cell & FOUND == 0", "SUGGESTED] += 1"),
    ("tries-what-it-was-told", POLLING, "polls", "column.EXPLORED", "column.SUGGESTED"),
    ("announces-once", STREAM, "cascade", "desk.cells[user] |= CLOSED", "pass"),
    ("announces-once", SEARCH, "tips", "if mark < TOLD and rules.announces", "if rules.announces"),
    ("neighbours-only", STREAM, "cascade", "room[offset] = row[offset]", "room[offset] = row[offset] ^ 1"),
    ("neighbours-only", SEARCH, "tips", "town.circle_of[user])", "town.circle_of[user ^ 1])"),
    ("receipt-has-send", STREAM, "cascade", "cell & (_COPY - 1) | SPENT", "cell & (_COPY - 1)"),
    ("receipt-has-send", POLLING, "polls", "count(town, shard, column.REPLIES, user, row, 1)", "pass"),
    ("nothing-missing", STREAM, "cascade", "gathered += end - start", "gathered += min(end - start, 4)"),
    ("nothing-missing", SEARCH, "tips", "if user >= shard.end_user:", "if user >= shard.end_user - 1:"),
    ("nothing-missing", POLLING, "polls", "in range(len(mail))", "in range(1, len(mail))"),
    ("agrees-with-classes", STREAM, "cascade", "cell & (SPENT | like) == 0", "cell & (CLOSED | like) == 0"),
    ("agrees-with-classes", STREAM, "cascade", "desk.wanted[user] -= 1", "pass"),
    ("agrees-with-classes", POLLING, "polls", "if rules.better(", "if verdict or rules.better("),
]  # fmt: skip


def broken_checks(scenario, module, right, wrong):
    import importlib

    from tipoff.compiled import run_compiled
    from tipoff.loading import load_scenario
    from tipoff.progress import Monitor
    from tipoff.world import build_world

    module = importlib.import_module(f"tipoff.compiled.{module}")
    source = Path(module.__file__).read_text(encoding="utf-8")
    assert right in source
    exec(source.replace(right, wrong), vars(module))
    _, _, checks = run_compiled(build_world(load_scenario(scenario)), Monitor())
    exec(source, vars(module))
    return {check.name: check.example for check in checks if check.violations}


@pytest.fixture(scope="module")
def findings():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-W", "ignore", __file__]
    return json.loads(subprocess.check_output(command, env=environment))


def test_a_check_catches_each_bug_and_none_fires_without_one(findings):
    assert findings["sound"] == [{}, {}, {}]
    missed = [bug for bug, found in zip(BUGS, findings["planted"], strict=True) if not found.get(bug[0])]
    assert missed == []


if __name__ == "__main__":
    planted = [broken_checks(*bug[1:]) for bug in BUGS]
    sound = [broken_checks(scenario, "tips", "", "") for scenario in (STREAM, SEARCH, POLLING)]
    print(json.dumps({"planted": planted, "sound": sound}))
