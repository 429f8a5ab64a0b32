"""What an audit means, in sentences. The terminal, the JSON and the page all say these."""

from tipoff_planner import A, Audit, B
from tipoff_planner.mechanisms import BUILT_IN


def visibility(audit: Audit) -> str:
    best = audit.design.game.graph.visibility()
    return (
        f"The graph has α = {best.alpha:.2f} and β = {best.beta:.2f} at best (hub degree "
        f"{best.hub_degree:,}, hubs {best.hubs:,}). 2α + β = {best.exponent:.3f}, which "
        f"{'meets' if best.exponent < 1 else 'fails'} the paper's condition 2α + β < 1."
    )


def obstacle(audit: Audit) -> str | None:
    """Why the better option may never be found, if that is so."""
    if not audit.missed:
        return None
    options, graph = audit.design.game.options, audit.design.game.graph
    a, b = (repr(options.names[option]) for option in (A, B))
    cost = f"With probability {audit.missed:.4g}, {b} is better and nobody tries it."
    if not options.explorable:
        return (
            f"Exploration is impossible: δ = 0. Even at its worst ({options.sign * options.a.low:g}), {a} is "
            f"as good as the mean of {b} ({options.sign * options.b.mean:g}), so no advice can make anybody "
            f"try {b}. {cost} Regret stays {audit.regrets[-1]:.4g} per agent."
        )
    if audit.mechanism == "none":
        return f"Without a planner nobody explores. {cost}"
    complete = len(graph) > 2 and graph.degrees.min() == len(graph) - 1
    if complete and options.excess(options.top) > options.delta + options.noise:
        return (
            "Exploration is impossible to finish: everybody sees everybody, and then no incentive-compatible "
            f"mechanism finds the better option in every case (Theorem 2.13). {cost}"
        )
    if audit.mechanism not in BUILT_IN:  # Why somebody else's mechanism stops is not ours to say.
        return f"{audit.mechanism} does not finish exploring. {cost}"
    explorers = len(audit.explorers)
    others = len(audit.order) - 1 - explorers
    why = f"the agents run out, with {explorers:,} of them exploring"
    if others > 0:
        hubs = "as hubs or " if audit.design.hubs else ""
        why += f" and {others:,} passed over, {hubs}because friends' actions would give too much away"
    # Another mechanism may well finish here, so the graph alone is not to blame.
    return f"Under {audit.mechanism}, exploration can't finish on this graph in this order: {why}. {cost}"


def disobedience(audit: Audit, most: int = 3) -> list[str]:
    if audit.incentive_compatible:
        return []
    agents = "One agent" if audit.tempted == 1 else f"{audit.tempted:,} agents"
    return [f"{agents} would disobey. The worst:", *map(str, audit.violations[:most])]


def left_out(mechanisms: list[str]) -> list[str]:
    return [f"Too large to audit for comparison: {', '.join(mechanisms)}."] if mechanisms else []
