"""The word-of-mouth paper on samples, messages and spam: sections 5 and 6."""

from collections.abc import Iterator
from typing import Any

from tipoff.report import Chart
from tipoff.reproduction.claim import Case, Effort, Finding
from tipoff.sweeping.study import sweep
from tipoff.sweeping.tables import COSTS, Record, Tables

_USERS, _GROUPS, _ITEMS, _GROUP_ITEMS, _PERSONAL = 200, 4, 2000, 4, 8
_SETTING = "ℓ = 4 groups of s = 50, η = 2,000 items, c = 4 of them per group, and r = |P(u)|/c = 3"
_MOST = 0.9
"""A target λ that leaves out the few who are cut off."""
_CONNECTED = 16
"""A least degree at which a quarter of the users are nearly always connected among themselves."""

Means = dict[str, Record]


def findings(effort: Effort) -> Iterator[Finding]:
    def swept(protocol: str, repeats: int, vary: dict[str, list[Any]]) -> Tables:
        scenario = {
            "seed": effort.seed,
            "network": {"users": _USERS}
            | ({"kind": protocol} if protocol == "mailing-list" else {"beta": 1.6}),
            "tastes": {
                "items": _ITEMS,
                "groups": _GROUPS,
                "group_items": _GROUP_ITEMS,
                "personal_items": _PERSONAL,
            },
            "protocol": {"kind": protocol},
            "workload": {"samplers": "one-at-a-time"},
        }
        # A worker would take longer to start than these runs take.
        return sweep(scenario, vary, together=[list(vary)], repeats=repeats, jobs=0).tables

    def means(tables: Tables, point: int) -> Means:
        return {name: tables.mean(point, name) for name in (*COSTS, "explored")}

    lists = swept("mailing-list", effort.of(300, 60), {"tastes.items": [_ITEMS // 4, _ITEMS]})
    chatty = swept("mailing-list", effort.of(30, 6), {"tastes.personal_items": [400]})
    polls = swept("polling", effort.of(100, 20), {"workload.target": [1.0, _MOST]})
    chatty_polls = swept("polling", effort.of(10, 2), {"tastes.personal_items": [400]})
    degrees = [1, _CONNECTED, _CONNECTED // 2]
    mouths = swept(
        "word-of-mouth",
        effort.of(16, 5),
        {"network.min_degree": degrees, "workload.target": [1.0, 1.0, _MOST]},
    )
    sparse, dense, middling = (means(mouths, point) for point in range(len(degrees)))
    by_list, by_poll = means(lists, 1), means(polls, 0)
    yield from _mailing_list(by_list, lists)
    yield from _polling(by_poll)
    yield _list_against_polling(by_list, by_poll, means(chatty, 0), means(chatty_polls, 0))
    yield _word_of_mouth(sparse, dense)
    yield _word_of_mouth_against_polling((sparse, by_poll), (dense, by_poll), (middling, means(polls, 1)))


def _slack(mean: Record) -> float:
    """Twice the 95% interval, so that among this many claims none fails by chance."""
    return float(2 * (mean["high"] - mean["mean"]))


def _at_most(mean: Record, bound: float) -> bool:
    return bool(mean["mean"] <= bound + _slack(mean))


def _equals(mean: Record, value: float) -> bool:
    """To within chance, or the 2% that the paper's s for s − 1 makes."""
    return bool(abs(mean["mean"] - value) <= _slack(mean) + 0.02 * value)


def _measured(mean: Record) -> str:
    return f"{mean['mean']:,.0f} ± {mean['high'] - mean['mean']:,.0f}"


def _beside(mean: Record) -> str:
    corrected = f", corrected {mean['corrected']:,.0f}" if mean["corrected"] else ""
    return f"Paper {mean['paper']:,.0f}{corrected}, measured {_measured(mean)} in {mean['runs']} runs."


def _mailing_list(means: Means, tables: Tables) -> Iterator[Finding]:
    samples, messages, spam = map(means.__getitem__, COSTS)
    yield Finding(
        "list-samples",
        "Section 5",
        "Mailing lists need at most ℓ(η/c + s·r) samples.",
        f"{_beside(samples)} Here and below there are {_SETTING}, and users sample in turn.",
        [Case(_at_most(samples, samples["paper"]))],
    )
    fit = next(fit | {"mean": fit["exponent"]} for fit in tables.exponents if fit["measure"] == "messages")
    yield Finding(
        "list-messages",
        "Section 5",
        "Mailing lists send ℓ·s·r messages, however many items there are.",
        f"{_beside(messages)} Their exponent in η is {fit['mean']:z.2f} ± {fit['high'] - fit['mean']:.2f}.",
        [Case(_equals(messages, messages["paper"])), Case(_equals(fit, 0))],
    )
    yield Finding(
        "list-spam",
        "Section 5",
        "Mailing lists send ℓ(s·r − 1) spam messages.",
        f"{_beside(spam)} The corrected formula, ℓ(s − 1)(r − 1), leaves out one broadcast for each group"
        " rather than one message.",
        [Case(_equals(spam, spam["paper"]))],
    )


def _polling(means: Means) -> Iterator[Finding]:
    samples, messages, spam = map(means.__getitem__, COSTS)
    yield Finding(
        "polling-messages",
        "Section 5",
        "Polling sends ℓ(η/c + μ ln s) messages.",
        _beside(messages),
        [Case(_equals(messages, messages["paper"]))],
    )
    yield Finding(
        "polling-samples",
        "Section 5",
        "Polling needs at most twice as many samples as that.",
        f"{_beside(samples)} A poll leads to a sample only if it brings a new item.",
        [Case(_at_most(samples, samples["paper"]))],
    )
    yield Finding(
        "polling-spam",
        "Section 5",
        "At least ℓ·η/c polls are spam.",
        _beside(spam),
        [Case(spam["mean"] >= spam["paper"] - _slack(spam))],
    )


def _cheaper(one: Means, other: Means) -> bool:
    return all(one[name]["mean"] < other[name]["mean"] for name in COSTS)


def _costs(means: Means) -> str:
    return ", ".join(f"{means[name]['mean']:,.0f} {name}" for name in COSTS)


def _list_against_polling(lists: Means, polls: Means, chatty_lists: Means, chatty_polls: Means) -> Finding:
    return Finding(
        "list-beats-polling",
        "Section 5",
        "Mailing lists take fewer samples, messages and spam than polling.",
        f"Lists: {_costs(lists)}. Polling: {_costs(polls)}. At r = 101, lists: {_costs(chatty_lists)};"
        f" polling: {_costs(chatty_polls)}.",
        [Case(_cheaper(lists, polls), True), Case(_cheaper(chatty_lists, chatty_polls))],
        "users like few items beyond their group's, as the paper advises",
    )


def _word_of_mouth(sparse: Means, dense: Means) -> Finding:
    # A random group of one user in ℓ has 1 + γ = ℓ.
    bound = _GROUPS * _ITEMS / _GROUP_ITEMS + _GROUPS * _USERS * (1 + _PERSONAL / _GROUP_ITEMS)
    return Finding(
        "word-of-mouth-samples",
        "Section 6",
        "Word of mouth needs at most ℓ(η/c + (1 + γ)·s·r) samples.",
        f"With γ = {_GROUPS - 1} that is {bound:,.0f}. Satisfying everybody at β = 1.6 took"
        f" {_measured(sparse['samples'])}, and with degrees from {_CONNECTED}, {_measured(dense['samples'])}."
        f" Each connected piece of a group needs a discovery of its own, which predicts"
        f" {sparse['explored']['corrected']:,.0f} random draws; there were"
        f" {_measured(sparse['explored'])}.",
        [Case(_at_most(sparse["samples"], bound)), Case(_at_most(dense["samples"], bound), True)],
        "each group is connected within itself",
    )


def _word_of_mouth_against_polling(*pairs: tuple[Means, Means]) -> Finding:
    """Each pair is word of mouth and polling: on a sparse graph, on a dense one, and between the two."""
    (sparse, polls), (dense, _), (middling, most_polls) = pairs
    chart = Chart("", "per search")
    series = {"polling": most_polls, f"word of mouth, degrees from {_CONNECTED // 2}": middling}
    for protocol, means in series.items():
        mean, low, high = ([means[name][part] for name in COSTS] for part in ("mean", "low", "high"))
        chart.bars(COSTS, mean, protocol)
        chart.intervals(COSTS, low, high, protocol)
    return Finding(
        "word-of-mouth-beats-polling",
        "Section 7",
        "Word of mouth does better than polling in samples, messages and spam.",
        f"To satisfy everybody, polling takes {_costs(polls)}; word of mouth at β = 1.6 takes"
        f" {_costs(sparse)}, or with degrees from {_CONNECTED}, {_costs(dense)}. To satisfy {_MOST:.0%},"
        f" polling takes {_costs(most_polls)}; word of mouth with degrees from {_CONNECTED // 2} takes"
        f" {_costs(middling)}.",
        [Case(_cheaper(*pair), pair is pairs[-1]) for pair in pairs],
        f"the graph is just dense enough to connect a group, and λ = {_MOST} will do",
        figures={f"The cost of satisfying {_MOST:.0%} of the users: means and 95% intervals.": chart},
    )
