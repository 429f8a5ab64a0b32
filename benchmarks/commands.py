"""Every command, whole, on a small input, a usual one and one ten times as large."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table

EXAMPLES = Path(__file__).parents[1] / "examples"
SIMULATED, LIVE = (100, 1000, 10_000), (20, 200, 2000)
SCENARIOS = {
    "search.toml": "seed = 77\ntastes = { items = 400 }",
    "lists.toml": """seed = 77
        network.kind = "mailing-list"
        protocol.kind = "mailing-list"
        tastes = { items = 400 }""",
    "stream.toml": """seed = 77
        network = { beta = 2.3, min_degree = 2 }
        tastes = { kind = "topics", items = 50, groups = 2, like_outside = 0.1 }
        workload = { kind = "stream", finders = 5 }""",
}
SCENARIOS["faults.toml"] = f"""{SCENARIOS["stream.toml"]}
    faults = [
        {{ kind = "partition", at_tick = 5, fraction = 0.3, ticks = 10 }},
        {{ kind = "restart", at_tick = 10, fraction = 0.1 }},
        {{ kind = "kill", at_tick = 20, fraction = 0.1, pick = "hubs" }},
    ]"""
USERS = "--set network.users={users}"
COMMANDS = {
    "`run --on sim`, word-of-mouth stream": (
        f"run stream.toml --on sim {USERS} --out run{{users}}",
        SIMULATED,
    ),
    "the same, `adaptive`": (f"run stream.toml --on sim {USERS} --set protocol.kind=adaptive", SIMULATED),
    "the same, a plug-in": (
        f"run stream.toml --on sim {USERS} --set protocol.kind=whatsup:WhatsUp",
        SIMULATED,
    ),
    "the same, with faults": (f"run faults.toml --on sim {USERS} --out faults{{users}}", SIMULATED),
    "`run --on sim`, word-of-mouth search": (f"run search.toml --on sim {USERS}", SIMULATED),
    "the same, polling": (f"run search.toml --on sim {USERS} --set protocol.kind=polling", SIMULATED),
    "the same, mailing list": (f"run lists.toml --on sim {USERS}", SIMULATED),
    "`run`, stream in lockstep": (f"run stream.toml {USERS}", LIVE),
    "the same, on the free clock": (f"run stream.toml {USERS} --set cluster.clock=free", LIVE),
    "the same, `adaptive`, live": (f"run stream.toml {USERS} --set protocol.kind=adaptive", LIVE),
    "the same, a plug-in, live": (f"run stream.toml {USERS} --set protocol.kind=whatsup:WhatsUp", LIVE),
    "the same, with faults, live": (f"run faults.toml {USERS}", LIVE),
    "the same, on amqtt": (f"run stream.toml {USERS} --broker amqtt", (5, 50, 500)),
    "`run`, polling search": (f"run search.toml {USERS} --set protocol.kind=polling", LIVE),
    "the same, mailing list, live": (f"run lists.toml {USERS}", LIVE),
    "`report`": ("report run{users} --graphml --out report{users}", SIMULATED),
    "the same, comparing two runs": ("report run{users} faults{users}", SIMULATED),
    "`inspect`": ("inspect --graph report{users}/network.graphml", SIMULATED),
    "`plan`": (f"plan planner.toml {USERS}", SIMULATED),
    "`resilience`": ("resilience --beta 2.3 --users {users} --fail 0.5", SIMULATED),
    "`sweep`, 10 runs": (f"sweep stream.toml {USERS} --vary protocol.forward_disliked=0,0.1", SIMULATED),
}


def _seconds(arguments: str, folder: str) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "tipoff", *arguments.split()]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return f"{time.perf_counter() - started:.2f}"


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        copied = {name: (EXAMPLES / name).read_text() for name in ("whatsup.py", "planner.toml")}
        for name, text in (SCENARIOS | copied).items():
            Path(folder, name).write_text(text)
        _seconds("run --on sim", folder)  # Fills the caches of bytecode and files.
        rows = [["`--help`", "", _seconds("--help", folder), "", ""]]
        for name, (arguments, sizes) in COMMANDS.items():
            seconds = [_seconds(arguments.format(users=users), folder) for users in sizes]
            rows.append([name, " / ".join(f"{users:,}" for users in sizes), *seconds])
        rows.append(["`reproduce`", "", "", _seconds("reproduce", folder), ""])
    return table(["Seconds for `tipoff`", "Users", "Small", "Usual", "Ten times"], rows)
