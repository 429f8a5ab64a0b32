"""Seeded random fault schedules, for the tests and for the soak script."""

import random

import tipoff
from tests.core.worlds import protocol_counts

KINDS = [
    "kill",
    "restart",
    "pause",
    "disconnect",
    "partition",
    "heal",
    "drop",
    "delay",
    "restart-broker",
    "churn",
]


def schedule(seed, clock="lockstep"):
    rng = random.Random(seed)
    users = rng.randint(8, 20)
    protocol = rng.choice(["word-of-mouth", "word-of-mouth", "adaptive", "mailing-list", "polling"])
    search = protocol == "polling" or rng.random() < 0.2
    lists = protocol == "mailing-list" or rng.random() < 0.2
    return {
        "seed": seed,
        "network": {"kind": "mailing-list", "users": users, "overlap": 0.3}
        if lists
        else {"users": users, "min_degree": 2},
        "tastes": {"items": 40, "groups": 2, "group_items": 2, "personal_items": 6}
        if search
        else {"kind": "topics", "items": 14, "groups": 2, "like_outside": 0.5},
        "protocol": {"kind": protocol},
        "workload": {"kind": "search"} if search else {"kind": "stream", "finders": 2},
        "cluster": {"clock": clock, "peers_per_process": rng.choice([1, 3, 10])},
        "faults": [_fault(rng, users) for _ in range(rng.randint(1, 5))],
    }


def _fault(rng, users):
    kind = rng.choice(KINDS)
    fault = {"kind": kind, "at_tick": rng.randint(0, 9)}
    if kind in ("heal", "restart-broker"):
        return fault
    if rng.random() < 0.5:
        fault["users"] = [str(user) for user in rng.sample(range(users), rng.randint(1, 3))]
    elif kind not in ("drop", "delay", "churn") or rng.random() < 0.5:
        fault |= {"fraction": rng.choice([0.15, 0.3, 0.5]), "pick": rng.choice(["random", "hubs"])}
    if kind != "kill" and rng.random() < 0.7:
        fault["ticks"] = rng.randint(1, 6)
    return fault


def trouble_with(scenario, **options):
    """What is wrong with a live run of this scenario, or None."""
    live = tipoff.run(scenario, **options)
    if live.verdict != "valid":
        broken = [check for check in live.summary["checks"] if check["violations"]]
        return f"{live.verdict}: {live.summary['outstanding']} {broken}"
    if unplanned := [fault for fault in live.summary["faults"] if fault["origin"] != "scenario"]:
        return f"unplanned: {unplanned}"
    if scenario["cluster"]["clock"] == "lockstep":
        simulated = tipoff.run(scenario, on="sim")
        if protocol_counts(live) != protocol_counts(simulated):
            return f"live {protocol_counts(live)}, simulated {protocol_counts(simulated)}"
    return None
