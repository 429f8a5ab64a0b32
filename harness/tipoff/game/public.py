"""What every agent can work out for herself, from the plan and from who has asked and reported so far."""

from collections.abc import Sequence

from tipoff.arrays import Bools
from tipoff_broker.game import Outlook
from tipoff_planner.course import Course
from tipoff_planner.posteriors import outlook
from tipoff_planner.schedule import Design


class Public:
    """It knows no reward and no advice."""

    def __init__(self, design: Design, rounds: int) -> None:
        self._rounds = rounds
        self._cohorts: list[tuple[Course, list[int]]] = [(Course(design), list(range(rounds)))]
        """The rounds that have had the same history."""

    def outlooks(
        self, agent: int, present: Bools, seen: Sequence[int], *, advised: bool
    ) -> tuple[list[Outlook], list[int]]:
        """Her different outlooks, and which one she has in each round."""
        found: dict[Outlook, int] = {}
        numbers, here = [-1] * self._rounds, present.tolist()
        for course, rounds in self._cohorts:
            if rounds := [number for number in rounds if here[number]]:
                index = found.setdefault(outlook(course, agent, seen, advised=advised), len(found))
                for number in rounds:
                    numbers[number] = index
        return list(found), numbers

    def advance(self, agent: int, asked: Bools, reported: Bools) -> float:
        """Returns her expected regret if she obeys, averaged over all rounds."""
        regret, cohorts, steps = 0.0, [], (asked.astype(int) + reported).tolist()
        for course, rounds in self._cohorts:
            parts: tuple[list[int], list[int], list[int]] = ([], [], [])
            absent, unheard, heard = parts
            for number in rounds:
                parts[steps[number]].append(number)
            if absent:
                cohorts.append((course, absent))
            if unheard or heard:
                arrived = course.arrive(agent)
                assert arrived.judged
                regret += arrived.judged.regret * (len(unheard) + len(heard))
                cohorts += [(arrived, unheard)] if unheard else []
                cohorts += [(arrived.hear(agent), heard)] if heard else []
        self._cohorts = cohorts
        return regret / self._rounds
