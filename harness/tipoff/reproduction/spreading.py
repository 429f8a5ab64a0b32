"""The word-of-mouth paper on how an item spreads through a group: the end of section 4, and section 6."""

import math
from collections.abc import Iterator

from tipoff.percolation.exact import Degrees
from tipoff.percolation.expansion import spectral_gap, spill
from tipoff.percolation.subject import Subject
from tipoff.repeats import repeat_seed
from tipoff.report import Chart
from tipoff.reproduction.claim import Case, Effort, Finding
from tipoff.sweeping.study import sweep


def findings(effort: Effort) -> Iterator[Finding]:
    yield _forwarding(effort)
    yield _expansion(effort)
    yield _gap(effort)


def _forwarding(effort: Effort) -> Finding:
    users, beta, groups, chances = effort.of(3000, 1500), 2.0, 4, [0, 0.25, 0.5, 1]
    scenario = {
        "seed": effort.seed,
        "network": {"users": users, "beta": beta},
        "tastes": {"kind": "topics", "items": 4, "groups": groups, "like_inside": 1.0, "like_outside": 0.0},
        # So many finders that every item takes off.
        "workload": {"kind": "stream", "finders": 12},
    }
    vary = {"protocol.forward_disliked": chances}
    tables = sweep(scenario, vary, repeats=effort.of(8, 2), jobs=0).tables
    degrees = Degrees(Subject.generated(beta, users, 1).counts)
    means = [tables.mean(point, "recall") for point in range(len(chances))]
    recall = [mean["mean"] for mean in means]
    predicted = [degrees.after((1 - 1 / groups) * (1 - chance)).giant for chance in chances]
    chart = Chart("forward_disliked", "recall", y_limits=(0, 1))
    chart.line(chances, recall, "protocol", markers=True)
    chart.intervals(chances, [mean["low"] for mean in means], [mean["high"] for mean in means], "protocol")
    chart.line(chances, predicted, "percolation", dashed=True)
    return Finding(
        "forwarding",
        "Section 4",
        "Forwarding disliked items with some chance acts as a larger group would.",
        f"With a quarter of {users:,} users interested (β = 2), recall rises from {recall[0]:.3f} to"
        f" {recall[-1]:.3f}. Percolation predicts {predicted[0]:.3f} and {predicted[-1]:.3f}.",
        [Case(abs(one - other) < 0.1) for one, other in zip(recall, predicted, strict=True)],
        figures={"Recall of the protocol, and the giant component of the larger group.": chart},
    )


def _expansion(effort: Effort) -> Finding:
    users = effort.of(200_000, 30_000)
    subject = Subject.generated(2.1, users, 1)
    graph = subject.graph(effort.seed)
    order = subject.failing(graph, effort.seed, False)
    gammas = {share: spill(graph, order[: round(share * users)]) for share in (0.1, 0.25, 0.5)}
    return Finding(
        "expansion",
        "Section 6",
        "The expansion γ is small (we ask for less than ½): few outsiders hear of a group's item.",
        "The outsiders told for each member reached are "
        + ", ".join(f"{gamma:.2f} in a group of {share:.0%}" for share, gamma in gammas.items())
        + ". A random group of the share f has γ = (1 − f)/f, whatever the spectral gap.",
        [Case(gamma < 0.5) for gamma in gammas.values()],
    )


def _gap(effort: Effort) -> Finding:
    rows = []
    for min_degree in (1, 3):
        # One long dangling chain sets the gap, so it varies a lot from one small graph to the next.
        for users, graphs in ((3000, 5), (effort.of(200_000, 30_000), 1)):
            subject = Subject.generated(2.3, users, min_degree)
            gaps = (spectral_gap(subject.graph(repeat_seed(effort.seed, repeat))) for repeat in range(graphs))
            gap = sorted(filter(None, gaps))[graphs // 2]
            log = math.log(gap.users)
            rows.append(
                {"min_degree": min_degree, "n": gap.users, "gap": gap.value}
                | {"gap × ln n": gap.value * log, "gap × ln² n": gap.value * log**2}
            )
    return Finding(
        "spectral-gap",
        "Section 6",
        "The spectral gap lies between the orders 1/log² n and 1/log n (we take 0.1/ln² n and 1/ln n).",
        f"At β = 2.3 it is {rows[0]['gap']:.4f} in a giant component of {rows[0]['n']:,} users, and"
        f" {rows[1]['gap']:.4f} in one of {rows[1]['n']:,}. With degrees from 3 it is {rows[2]['gap']:.3f}"
        f" and {rows[3]['gap']:.3f}.",
        [Case(row["gap × ln n"] < 1 and row["gap × ln² n"] > 0.1, row["min_degree"] == 1) for row in rows],
        "degrees start at 1",
        table=rows,
    )
