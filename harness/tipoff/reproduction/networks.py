"""The word-of-mouth paper on scale-free networks: its figures and section 4."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import brentq

from tipoff.arrays import Ints
from tipoff.percolation import power_law
from tipoff.percolation.exact import Degrees
from tipoff.percolation.power_law import PowerLaw, beta0
from tipoff.percolation.simulation import Trials, simulate, survivors
from tipoff.percolation.subject import Subject
from tipoff.repeats import repeat_seed
from tipoff.report import Chart, Drawing
from tipoff.report.canvas import COLOURS, MUTED
from tipoff.report.markup import percent
from tipoff.reproduction.claim import Case, Effort, Finding
from tipoff.world import scale_free

RATES = np.arange(20) / 20


def findings(effort: Effort) -> Iterator[Finding]:
    yield _figure_1(effort)
    yield from _figure_2(effort)
    yield _threshold(effort)
    yield from _survivors_degrees(effort)
    yield from _critical_rates(effort)
    yield _half_orphaned(effort)


def _failed(beta: float, users: int, effort: Effort, repeats: int = 3) -> Trials:
    subject = Subject.generated(beta, users, 1)
    trials, seeds = Trials(subject, False, RATES), [repeat_seed(effort.seed, r) for r in range(repeats)]
    simulate(subject, [trials], subject.graph(effort.seed), seeds, compiled=True)
    return trials


def _loop_share(counts: Ints) -> float:
    """The chance that a stub is paired with another of its own node."""
    degrees = np.arange(len(counts), dtype=float)
    ends = counts @ degrees
    return float(counts @ (degrees * (degrees - 1)) / (ends * (ends - 1)))


def _figure_1(effort: Effort) -> Finding:
    counts = scale_free.degree_counts(2.3, 1.2)
    users = int(counts.sum())
    lists = np.split(np.arange(25), np.cumsum([5, 7, 7]))
    cliques = Drawing(
        [str(user) for user in range(25)],
        [edge for members in lists for edge in combinations(members, 2)],
        {f"list of {len(members)} ({'abcd'[i]})": members for i, members in enumerate(lists)},
    )
    graph = Drawing(
        [str(user) for user in range(users)], np.transpose(scale_free.wire(counts, effort.seed).ends())
    )
    small, large = _loop_share(counts), _loop_share(scale_free.counts_for(100_000, 1.2))
    return Finding(
        "figure-1",
        "Figure 1",
        "Self-arcs appear in the graph with α = 2.3 and β = 1.2, but are insignificant in large graphs.",
        f"That graph has {users} users, with degrees 1 to {len(counts) - 1} held by"
        f" {', '.join(map(str, counts[1:]))} of them. Loops are {percent(small)} of its edges on average, and"
        f" {large:.3%} at 100,000 users. We drop them, and repeated edges too.",
        [Case(large < 0.01 < small)],
        figures={"Figure 1a: mailing lists.": cliques, "Figure 1b: word of mouth.": graph},
    )


def _figure_2(effort: Effort) -> Iterator[Finding]:
    chart = Chart(
        "failure rate p",
        "survivors with a friend, share of all users",
        x_limits=(0, 1),
        width=680,
        height=440,
    )
    chart.line([0, 1], [1, 0], colour=MUTED, dashed=True)
    giants = Chart("β′", "giant component, share of those with a friend", x_limits=(1, 4))
    misses, shallow = [], []
    for beta, colour in zip((1.2, 1.4, 1.6, 1.8, 2.0, 2.5, 3.0, 3.3), COLOURS, strict=False):
        users = effort.of(20_000, 5000) if beta < 1.7 else effort.of(200_000, 30_000)
        trials, name = _failed(beta, users, effort), f"β = {beta:g}"
        law = PowerLaw(beta, len(scale_free.counts_for(users, beta)) - 1)
        paper = np.array([(1 - p) * (1 - law.orphans(p)) for p in RATES])
        linked = 1 - np.mean(trials.shares["orphans"], axis=0)
        chart.line(RATES, paper, name, colour=colour)
        chart.scatter(RATES, (1 - RATES) * linked, name)
        if beta >= 2.5 and (critical := PowerLaw(beta).critical()):
            chart.mark(critical, f"critical, {name}", colour=colour)
        misses.append(float(np.abs((1 - RATES) * linked - paper).max()))
        shares = np.mean(trials.shares["giant"], axis=0) / linked
        slopes = np.array([PowerLaw(beta).beta_prime(p) for p in RATES], float)
        giants.line(slopes, shares, name, markers=True)
        shallow += [(p, share) for p, share, slope in zip(RATES, shares, slopes, strict=True) if slope < 2]
    giants.mark(beta0(), "β₀")
    yield Finding(
        "figure-2",
        "Figure 2",
        "The survivors who keep a friend are the share (1 − p)(1 − χ/ζ(β)) of all users.",
        f"Over eight values of β and {len(RATES)} of p, simulation is within {max(misses):.3f} of that, with"
        " the sums cut at the largest degree.",
        [Case(miss < 0.03) for miss in misses],
        figures={"Figure 2. Lines: the paper's formula. Dots: simulation.": chart},
    )
    mild = min(share for p, share in shallow if p <= 0.5)
    yield Finding(
        "giant-share",
        "Figure 2",
        "While β′ < 2, about 90% or more of the survivors who keep a friend are in the giant component.",
        f"In our graphs, that is at least {percent(mild)} up to p = 0.5, and at least"
        f" {percent(min(share for _, share in shallow))} up to p = {RATES[-1]:g}. We ask for 85%.",
        [Case(share >= 0.85, p <= 0.5) for p, share in shallow],
        "at most half of the users fail",
        figures={"The curves would coincide if β′ alone decided the giant component.": giants},
    )


def _threshold(effort: Effort) -> Finding:
    users = effort.of(1_000_000, 200_000)
    giant = {beta: float(_failed(beta, users, effort, 1).shares["giant"][0][0]) for beta in (3.0, 3.5, 4.0)}
    return Finding(
        "beta-0",
        "Section 4",
        "There is no giant component once β exceeds β₀ = 3.47875.",
        f"β₀ = {beta0():.7f}. Of {users:,} users, the largest component holds "
        + ", ".join(f"{share:.2%} at β = {beta:g}" for beta, share in giant.items())
        + ".",
        [
            Case(abs(beta0() - 3.47875) < 1e-5),
            *(Case((share < 0.01) == (beta > beta0())) for beta, share in giant.items()),
        ],
    )


def _survivors_degrees(effort: Effort) -> Iterator[Finding]:
    users = effort.of(500_000, 100_000)
    rows: list[dict[str, Any]] = []
    for beta in (2.2, 2.5, 3.0):
        subject, law = Subject.generated(beta, users, 1), PowerLaw(beta)
        graph = subject.graph(effort.seed)
        failing, links = subject.failing(graph, effort.seed, False), graph.neighbours
        for p in (0.3, 0.6):
            alive = np.ones(users, bool)
            alive[failing[: users - survivors(users, p)]] = False
            counts = np.bincount(np.bincount(links.owners[alive[links.values]], minlength=users)[alive])
            none, one = counts[:2] / counts.sum()
            fit = power_law.fit(counts)
            rows.append(
                {"β": beta, "p": p, "no friend": none, "χ/ζ(β)": law.orphans(p), "one friend": one}
                | {"ξ/ζ(β)": law.orphans(p) * law.xi(p) / law.chi(p), "fitted": fit and fit.beta}
                | {"β′": law.beta_prime(p)}
            )
    misses = [abs(r[a] - r[b]) for r in rows for a, b in (("no friend", "χ/ζ(β)"), ("one friend", "ξ/ζ(β)"))]
    yield Finding(
        "chi-xi",
        "Section 4",
        "χ and ξ count the survivors with no friend and with one.",
        f"As shares of the survivors among {users:,} users, both are within {max(misses):.4f} of simulation.",
        [Case(miss < 0.02) for miss in misses],
        table=rows,
    )
    yield Finding(
        "beta-prime",
        "Section 4",
        "The survivors' degrees fall more steeply than those of the whole graph, with the exponent β′.",
        f"The likeliest exponent of the survivors' degrees exceeds β by at least"
        f" {min(r['fitted'] - r['β'] for r in rows):.2f}, and is within"
        f" {max(abs(r['fitted'] - r['β′']) for r in rows):.2f} of β′.",
        [Case(r["fitted"] > r["β"] and abs(r["fitted"] / r["β′"] - 1) < 0.1) for r in rows],
    )


def _critical_rates(effort: Effort) -> Iterator[Finding]:
    rows: list[dict[str, Any]] = []
    for beta, users in [(2.1, 10**5), *((2.5, 10**power) for power in (4, 5, 6, 7)), (3.0, 10**5)]:
        tried = users <= effort.of(10**6, 10**5)
        rows.append(
            {
                "β": beta,
                "users": users,
                "paper": PowerLaw(beta).critical(),
                "Cohen et al.": power_law.cohen_critical(beta, users, 1, False),
                "exact": Degrees(scale_free.counts_for(users, beta)).critical(),
                "simulated": _failed(beta, users, effort, max(3, effort.of(10**6, 10**5) // users)).critical()
                if tried
                else None,
            }
        )
    chart, own = Chart("users", "critical failure rate", x_log=True, y_zero=False), rows[1:5]
    for way in ("exact", "simulated", "paper", "Cohen et al."):
        theirs = way not in ("exact", "simulated")
        chart.line([r["users"] for r in own], [r[way] for r in own], way, markers=not theirs, dashed=theirs)
    million, ten_million = own[2:]
    yield Finding(
        "critical-rate",
        "Sections 1 and 4",
        "The critical failure rate is at best 89.8%.",
        f"The paper's formula gives {percent(million['paper'])} at β = 2.5. The exact rate there is"
        f" {percent(million['exact'])} for a million users and {percent(ten_million['exact'])} for ten"
        f" million. At β = 2.1 it is {percent(rows[0]['exact'])} for 100,000.",
        [Case(r["exact"] <= 0.898, r["β"] >= 2.5 and r["users"] <= 10**6) for r in rows],
        "β ≥ 2.5 and there are at most a million users",
        table=rows,
        figures={"The critical failure rate at β = 2.5.": chart},
    )
    yield Finding(
        "cohen",
        "Sections 1 and 4",
        "Cohen et al.'s 99% is too optimistic when degrees start at 1.",
        f"For a million users at β = 2.5 their formula gives {percent(million['Cohen et al.'])}, against the"
        f" exact {percent(million['exact'])}.",
        [Case(r["Cohen et al."] > r["exact"]) for r in rows],
    )


def _half_orphaned(effort: Effort) -> Finding:
    least = brentq(lambda beta: PowerLaw(beta).orphans(0.6) - 0.5, 1.5, 4)
    users, at = effort.of(300_000, 60_000), RATES.tolist().index(0.6)
    shares = {b: _failed(b, users, effort).estimates("orphans")[at].mean for b in (2.1, 2.3, 2.6, 3.0)}
    return Finding(
        "half-orphaned",
        "Section 1",
        "Once 60% of the users have failed, at least half of the survivors are orphans.",
        "Orphans are "
        + ", ".join(f"{percent(share)} at β = {beta:g}" for beta, share in shares.items())
        + ".",
        [Case(share >= 0.5, beta >= least) for beta, share in shares.items()],
        f"β ≥ {least:.3f}",
    )
