"""The `[planner]` table of a scenario. Every scenario imports this, so it loads no numpy or scipy."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from tipoff.section import File, Id, Number, Section, Share, suggest

MECHANISMS = ["auto", "shielded", "high", "medium", "no-visibility", "kremer", "high-as-printed", "none"]
PRIORS = ["uniform", "scipy", "histogram", "mixture"]
ORDERS = ["random", "by-id", "breadth-first"]


class _Prior(Section):
    name: str | None = Field(None, min_length=1)
    """What to call the option, such as "train"."""
    weight: Number = Field(1, gt=0)
    """Its weight among the parts of a mixture."""


class UniformPrior(_Prior):
    kind: Literal["uniform"] = "uniform"
    low: Number
    high: Number


class ScipyPrior(_Prior):
    kind: Literal["scipy"] = "scipy"
    distribution: str
    parameters: dict[str, Number] = Field(default_factory=dict)


class HistogramPrior(_Prior):
    kind: Literal["histogram"] = "histogram"
    path: File
    column: str | None = None
    bins: int | None = Field(None, ge=1, le=10_000)


class MixturePrior(_Prior):
    kind: Literal["mixture"] = "mixture"
    parts: list["PriorSection"] = Field(min_length=1, max_length=1000)


def _known_kind(given: Any) -> Any:
    if isinstance(given, dict) and given.get("kind") not in PRIORS:
        raise ValueError(
            f"a prior's kind is one of {', '.join(PRIORS)}. "
            'A normal one is { kind = "scipy", distribution = "norm", parameters = { loc = 0, scale = 1 } }'
        )
    return given


PriorSection = Annotated[
    UniformPrior | ScipyPrior | HistogramPrior | MixturePrior,
    Field(discriminator="kind"),
    BeforeValidator(_known_kind),
]


class Agents(Section):
    """The shares of the agents who behave in each way."""

    rational: Share = 0
    obedient: Share = 0
    stubborn: Share = 0

    @model_validator(mode="before")
    @classmethod
    def _one_word(cls, given: Any) -> Any:
        return {given: 1} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.rational + self.obedient + self.stubborn
        if abs(total - 1) > 1e-6:
            raise ValueError(f"the shares of the agents add up to {total:g}, not 1")
        return self


class PlannerSection(Section):
    mechanism: str = "auto"
    a: PriorSection
    b: PriorSection
    outcomes: Literal["rewards", "costs"] = "rewards"
    order: str | list[Id] = "random"
    hub_degree: int | None = Field(None, ge=0)
    rounds: int = Field(1, ge=1, le=50_000)
    """A packet carries them all, and so stays near 1 MB at most, which brokers accept."""
    agents: Agents = Field(default_factory=lambda: Agents(rational=1))
    no_shows: Share = 0
    """The chance that an agent never asks, in each round."""
    lost_reports: Share = 0
    """The chance that an agent's report never reaches the planner."""

    @field_validator("mechanism")
    @classmethod
    def _known_mechanism(cls, name: str) -> str:
        if name not in MECHANISMS and ":" not in name:
            raise ValueError(
                f"unknown mechanism {name!r}; {suggest(name, MECHANISMS)} (or give package.module:Class)"
            )
        return name

    @field_validator("order")
    @classmethod
    def _known_order(cls, order: str | list[str]) -> str | list[str]:
        if isinstance(order, str) and order not in ORDERS:
            raise ValueError(f"unknown order {order!r}; {suggest(order, ORDERS)} (or list the users' ids)")
        return order

    @model_validator(mode="after")
    def _two_names(self) -> Self:
        if len(set(self.names)) < 2:
            raise ValueError(f"both options are called {self.names[0]!r}")
        return self

    @property
    def names(self) -> tuple[str, str]:
        return self.a.name or "a", self.b.name or "b"
