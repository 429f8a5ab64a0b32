"""Small simulated runs for the pages to show."""

import csv
from itertools import pairwise

import tipoff

HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    '"><img src=x onerror=alert(1)>',
    "</svg>&amp;",
    "a/+#\nb",
    "{0}",
]


def stream(users=80, faults=(), **tables):
    scenario = {
        "network": {"users": users, "min_degree": 2},
        "tastes": {"kind": "topics", "items": 6, "groups": 2, "like_outside": 0.2},
        "workload": {"kind": "stream", "finders": 2},
        "faults": list(faults),
    }
    return tipoff.run(scenario | tables, on="sim")


def chain(folder, ids, item="x", likers=None, faults=()):
    """Users in a row. The first finds the item at tick 0, so it moves one user a tick."""
    tables = {
        "graph": [("source", "target"), *pairwise(ids)],
        "likes": [("user", "item"), *((user, item) for user in likers or ids)],
        "finds": [("user", "item"), (ids[0], item)],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    scenario = {
        "network": {"path": str(folder / "graph.csv")},
        "tastes": {"path": str(folder / "likes.csv")},
        "workload": {"kind": "stream", "finds": str(folder / "finds.csv")},
        "faults": list(faults),
    }
    return tipoff.run(scenario, on="sim")
