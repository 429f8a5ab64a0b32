"""Small scenarios that several tests share."""

from tipoff.summary import WIRE_COUNTS

STREAM = {
    "network": {"users": 24, "min_degree": 2},
    "tastes": {"kind": "topics", "items": 12, "groups": 2, "like_outside": 0.4},
    "workload": {"kind": "stream", "finders": 2},
}


def protocol_counts(result):
    """Everything that the simulator and a lockstep cluster must agree on."""
    counts = {name: value for name, value in result.counts.items() if name not in WIRE_COUNTS}
    return counts | {"ticks": result.summary["ticks"]}


def tables(result):
    return [
        {name: column.tolist() for name, column in table.items()}
        for table in (result.by_tick, result.by_user)
    ]


def told(tmp_path, edges, likes, finds, **tables):
    """A stream whose every edge, like and find is spelled out, as "a b, b c"."""
    for name, header, rows in (
        ("edges", "source target", edges),
        ("likes", "user item", likes),
        ("finds", "user item", finds),
    ):
        lines = [header, *rows.split(", ")]
        (tmp_path / f"{name}.csv").write_text("".join(line.replace(" ", ",") + "\n" for line in lines))
    return {
        "network": {"path": str(tmp_path / "edges.csv")},
        "tastes": {"path": str(tmp_path / "likes.csv")},
        "workload": {"kind": "stream", "finds": str(tmp_path / "finds.csv")},
        **tables,
    }
