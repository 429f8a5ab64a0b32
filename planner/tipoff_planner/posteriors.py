"""What a rational agent concludes from what she is told and sees, as plain data for a peer to look up."""

from collections.abc import Collection, Iterator
from typing import TypedDict

from tipoff_planner.auditor import Audit
from tipoff_planner.events import ALWAYS, Event
from tipoff_planner.mechanism import Message
from tipoff_planner.options import A
from tipoff_planner.schedule import Schedule, Situation


class Belief(TypedDict):
    advice: str | None
    """None when the planner did not answer."""
    flag: str
    saw_b: list[str] | None
    """The earlier friends seen to take b, sorted. None stands for whatever has no row of its own."""
    probability: float
    advantage: float
    """E[V_b − V_a | all that], as a reward."""
    take: str
    """Her best response. In a tie she obeys."""


def beliefs(
    plan: Audit, *, absent: Collection[str] = (), lost: Collection[str] = ()
) -> dict[str, list[Belief]]:
    """Each agent's beliefs, when the `absent` never ask and the reports of the `lost` never come.

    She takes the first row that has her advice and flag, and either exactly what she saw or `saw_b` None. So
    a sight that the plan can't produce is put down to a friend's slip, and she goes by the message alone. If
    no row has her message, the planner has left its schedule for the best option it knows, and she obeys.
    """
    schedule = Schedule(plan.design)
    tables = {}
    for agent in plan.order:
        name = schedule.graph.ids[agent]
        tables[name] = list(_rows(schedule, agent, None, ALWAYS))
        if name not in absent:
            schedule.arrive(agent)
            for message, event in schedule.rule.events.items():
                tables[name] += _rows(schedule, agent, message, event)
            if name not in lost:
                schedule.hear(agent)
    return tables


def _rows(schedule: Schedule, agent: int, message: Message | None, event: Event) -> Iterator[Belief]:
    options = schedule.options
    whole = Situation(message or Message(A), frozenset(), schedule.weigh(event))
    option, flag = whole.message
    doubtful = whole.weight.regrets[option] > options.noise
    parts = (
        schedule.situations(whole.message, event, whole.weight, schedule.watched(agent)) if doubtful else []
    )
    for situation in [*parts, whole]:
        weight = situation.weight
        if weight.probability > 0:
            yield Belief(
                advice=None if message is None else options.names[option],
                flag=flag,
                saw_b=None if situation is whole else schedule.names(agent, situation.saw_b),
                probability=weight.probability,
                advantage=weight.gain(A) / weight.probability,
                take=options.names[1 - option if weight.gain(option) > options.tolerance else option],
            )
