"""What a rational agent concludes from what she is told and sees, as plain data for a peer to look up."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from tipoff_broker import game
from tipoff_planner.auditor import Audit
from tipoff_planner.course import Course
from tipoff_planner.events import ALWAYS, Event, Weight
from tipoff_planner.mechanism import Message, Rule
from tipoff_planner.options import A
from tipoff_planner.schedule import Schedule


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
    plan: Audit, *, absent: Iterable[object] = (), lost: Iterable[object] = ()
) -> dict[str, list[Belief]]:
    """Each agent's beliefs, when the `absent` never ask and the reports of the `lost` never come.

    She takes the first row that has her advice and flag, and either exactly what she saw or `saw_b` None. So
    a sight that the plan can't produce is put down to a friend's slip, and she goes by the message alone. If
    no row has her message, the planner has left its schedule for the best option it knows, and she obeys.
    """
    schedule = Schedule(plan.live_design)
    away, unheard = ({*map(schedule.graph.number, agents)} for agents in (absent, lost))
    tables = {}
    for agent in plan.order:
        name = schedule.graph.ids[agent]
        tables[name] = list(_rows(schedule, agent, None, ALWAYS))
        if agent not in away:
            schedule.arrive(agent)
            for message, event in schedule.rule.events.items():
                tables[name] += _rows(schedule, agent, message, event)
            if agent not in unheard:
                schedule.hear(agent)
    return tables


def outlook(course: Course, agent: int, seen: Iterable[int], *, advised: bool) -> game.Outlook:
    """The same for the agent who comes next on a course, and sees only these friends."""
    cases: list[tuple[Message | None, Event]] = [(None, ALWAYS)]
    if advised:
        course = course.arrive(agent)
        assert course.judged
        cases = [(message, event) for message, event, _ in course.judged.doubtful]
    if not cases:
        return game.Outlook()
    schedule = course.schedule
    rules = {friend: schedule.may_take_b[friend] for friend in seen if friend in schedule.may_take_b}
    found = (
        game.Belief(
            message,
            None if saw_b is None else tuple(friend for friend, rule in rules.items() if rule in saw_b),
            weight.probability,
            weight.gain(A) / weight.probability,
        )
        for message, event in cases
        for saw_b, weight in _sights(schedule, message, event, frozenset(rules.values()))
    )
    return game.Outlook(tuple(rules), tuple(found))


def _sights(
    schedule: Schedule, message: Message | None, event: Event, watched: frozenset[Rule]
) -> Iterator[tuple[frozenset[Rule] | None, Weight]]:
    """What she may see along with this message, and lastly the message alone."""
    told, whole = message or Message(A), schedule.weigh(event)
    if whole.regrets[told.option] > schedule.options.noise:
        for _, saw_b, weight, _ in schedule.situations(told, event, whole, watched):
            if weight.probability > 0:
                yield saw_b, weight
    if whole.probability > 0:
        yield None, whole


def _rows(schedule: Schedule, agent: int, message: Message | None, event: Event) -> Iterator[Belief]:
    options, (option, flag) = schedule.options, message or Message(A)
    for saw_b, weight in _sights(schedule, message, event, schedule.watched(agent)):
        yield Belief(
            advice=None if message is None else options.names[option],
            flag=flag,
            saw_b=None if saw_b is None else schedule.names(agent, saw_b),
            probability=weight.probability,
            advantage=weight.gain(A) / weight.probability,
            take=options.names[1 - option if weight.gain(option) > options.tolerance else option],
        )
