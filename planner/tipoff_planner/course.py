"""A schedule after one history of arrivals and reports. Rounds with the same history share the work."""

from tipoff_planner.auditor import Violation
from tipoff_planner.mechanism import TAKE_A
from tipoff_planner.schedule import Design, Judged, Schedule

Trail = tuple["Trail", int] | None
"""The moves so far, the last outermost: an agent's number if she arrived, its complement if she reported."""


class Course:
    """It never changes: `arrive` and `hear` return the course that follows."""

    __slots__ = ("_design", "_next", "_schedule", "_trail", "judged", "rule", "temptation")

    def __init__(self, design: Design, trail: Trail = None) -> None:
        self._design, self._trail = design, trail
        self._next: dict[int, Course] = {}
        self._schedule: Schedule | None = None
        self.rule = TAKE_A
        """Of the latest arrival."""
        self.judged: Judged | None = None
        """Only right after an arrival."""
        self.temptation: str | None = None
        """When and why she would disobey. The plan's audit knew only one order, with no losses."""

    @property
    def settled(self) -> bool:
        """Whether the latest arrival's rule is never wrong, and is that of all who are still to come."""
        return self.rule.forever and self.judged is not None and not self.judged.doubtful

    def arrive(self, agent: int) -> "Course":
        return self._next.get(agent) or self._follow(agent)

    def hear(self, agent: int) -> "Course":
        return self._next.get(~agent) or self._follow(~agent)

    @property
    def schedule(self) -> Schedule:
        """To be read only. A mechanism can't be copied, so where histories part, all but one are replayed."""
        if self._schedule is None:
            moves, trail, schedule = [], self._trail, Schedule(self._design)
            while trail:
                trail, move = trail
                moves.append(move)
            for move in reversed(moves):
                _ = schedule.arrive(move) if move >= 0 else schedule.hear(~move)
            self._schedule = schedule
        return self._schedule

    def _follow(self, move: int) -> "Course":
        schedule, self._schedule = self.schedule, None
        course = Course(self._design, (self._trail, move))
        if move < 0:
            schedule.hear(~move)
        else:
            course.judged = schedule.arrive(move)
            if temptations := schedule.temptations(move):
                course.temptation = str(Violation.of(schedule, move, temptations[0]))
        course.rule, course._schedule = schedule.rule, schedule
        self._next[move] = course
        return course
