"""A claim of a paper, and how its cases decide it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tipoff.report import Chart, Drawing

HOLDS, HOLDS_WHEN, FAILS = "holds", "holds when", "fails"


class Effort(NamedTuple):
    seed: int
    quick: bool

    def of(self, full: int, quick: int) -> int:
        return quick if self.quick else full


class Case(NamedTuple):
    true: bool
    """Whether the claim came true in it."""
    meets: bool = False
    """Whether it meets the claim's condition."""


@dataclass(frozen=True)
class Finding:
    name: str
    where: str
    claim: str
    measured: str
    cases: list[Case]
    condition: str = ""
    """What may save the claim, if it does not always hold."""
    table: list[dict[str, Any]] = field(default_factory=list)
    figures: dict[str, Chart | Drawing] = field(default_factory=dict)
    """By caption."""

    def __post_init__(self) -> None:
        assert self.cases, f"{self.name} would hold without having been tried"

    @property
    def verdict(self) -> str:
        if all(case.true for case in self.cases):
            return HOLDS
        meeting = [case.true for case in self.cases if case.meets]
        return HOLDS_WHEN if meeting and all(meeting) else FAILS

    @property
    def in_words(self) -> str:
        return f"{HOLDS_WHEN} {self.condition}" if self.verdict == HOLDS_WHEN else self.verdict
