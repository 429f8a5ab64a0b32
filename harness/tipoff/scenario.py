"""The tables of a scenario. docs/scenario.md describes each key."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from tipoff.planner_section import PlannerSection
from tipoff.section import WHOLE, File, Id, Number, Section, Share, refuse_unknown_keys, suggest
from tipoff_broker.topics import DEFAULT_POOL
from tipoff_peer import protocols
from tipoff_peer.options import options_of

MAX_TICKS = 10_000_000

Count = Annotated[int, Field(ge=1, le=2**31 - 2, strict=True), WHOLE]
Ticks = Annotated[int, Field(ge=1, le=MAX_TICKS, strict=True), WHOLE]
Columns = dict[str, str | int] | None


class ScaleFree(Section):
    kind: Literal["scale-free"] = "scale-free"
    users: Count | None = None
    alpha: Annotated[Number, Field(ge=0, le=21)] | None = None
    beta: Annotated[Number, Field(ge=0.5, le=20)] = 2.1
    min_degree: Count = 1

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.users is not None and self.alpha is not None:
            raise ValueError("give users or alpha, not both: each sets the size")
        return self


class MailingLists(Section):
    kind: Literal["mailing-list"]
    users: Count | None = None
    overlap: Share = 0.0
    path: File | None = None
    columns: Columns = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path and (self.users or self.overlap):
            raise ValueError("users and overlap are for generated lists; leave them out with a path")
        return self


class GraphFile(Section):
    kind: Literal["file"]
    path: File | None = None
    """None only when the Python API is handed the graph itself."""
    columns: Columns = None


class _Grouped(Section):
    groups: Count | None = None
    members: File | None = None
    member_columns: Columns = None


class GroupTastes(_Grouped):
    kind: Literal["groups"] = "groups"
    items: Count = 2000
    group_items: Count = 4
    personal_items: Annotated[int, Field(ge=0, le=2000, strict=True), WHOLE] = 8


class TopicTastes(_Grouped):
    kind: Literal["topics"]
    items: Count = 200
    like_inside: Share = 0.9
    like_outside: Share = 0.005
    tagged: bool = False


class TastesFile(Section):
    kind: Literal["file"]
    path: File | None = None
    like_from: Number | None = None
    columns: Columns = None
    tags: File | None = None
    tag_columns: Columns = None


class ProtocolSection(Section):
    """`kind`, and the keyword-only arguments of that protocol's class."""

    model_config = ConfigDict(extra="allow")
    DEFAULT: ClassVar[str] = "word-of-mouth"
    kind: str = DEFAULT

    @model_validator(mode="before")
    @classmethod
    def _known_options(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kind = given.get("kind", cls.DEFAULT)
        if not isinstance(kind, str):
            return given
        if kind not in protocols.BUILT_IN and ":" not in kind:
            raise ValueError(
                f"unknown kind {kind!r}; {suggest(kind, [*protocols.BUILT_IN, 'package.module:Class'])}"
            )
        model, options = options_of(kind), {key: value for key, value in given.items() if key != "kind"}
        refuse_unknown_keys(options, ["kind", *model.model_fields])
        # Other defaults, such as functions, stay with the class.
        plain = {
            name: field.default
            for name, field in model.model_fields.items()
            if type(field.default) in (bool, int, str)
            or (type(field.default) is float and math.isfinite(field.default))
        }
        checked = model.model_validate(options)
        return {
            "kind": kind,
            **plain,
            **checked.model_dump(mode="json", exclude_unset=True, exclude_none=True),
        }

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class Search(Section):
    kind: Literal["search"] = "search"
    until: Literal["group-item", "first-like"] | None = None
    target: Annotated[Share, Field(gt=0)] = 1.0
    samplers: Literal["all", "one-at-a-time"] = "all"


class Stream(Section):
    kind: Literal["stream"]
    finders: Count = 1
    min_likers: Count = 1
    items_per_tick: Count = 1
    max_items: Count | None = None
    finds: File | None = None
    columns: Columns = None


class ClusterSection(Section):
    clock: Literal["lockstep", "free"] = "lockstep"
    peers_per_process: Count | None = None
    tick_ms: Annotated[Number, Field(ge=0, le=60_000)] | None = None
    remote_workers: Count | None = None
    pool: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")] = DEFAULT_POOL
    timeout_seconds: Annotated[Number, Field(gt=0)] = 60.0
    all_events: bool = False


_VICTIMS = {"users", "fraction", "pick"}
_FAULT_KEYS = {
    "kill": _VICTIMS,
    "restart": {*_VICTIMS, "ticks"},
    "pause": {*_VICTIMS, "ticks"},
    "disconnect": {*_VICTIMS, "ticks"},
    "partition": {*_VICTIMS, "ticks"},
    "heal": set(),
    "drop": {*_VICTIMS, "ticks", "rate"},
    "delay": {*_VICTIMS, "ticks", "ms"},
    "restart-broker": set(),
    "churn": {*_VICTIMS, "ticks", "rate", "down_ticks"},
}
FAULT_KINDS = list(_FAULT_KEYS)


class Fault(Section):
    kind: str
    at_tick: Annotated[int, Field(ge=0, le=MAX_TICKS, strict=True), WHOLE] = 0
    users: list[Id] | None = None
    fraction: Share | None = None
    pick: Literal["random", "hubs"] | None = None
    ticks: Ticks | None = None
    rate: Annotated[Number, Field(gt=0, le=0.9)] | None = None
    ms: Annotated[Number, Field(gt=0, le=10_000)] | None = None
    down_ticks: Ticks | None = None

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        if self.kind not in _FAULT_KEYS:
            raise ValueError(f"unknown kind {self.kind!r}; {suggest(self.kind, FAULT_KINDS)}")
        given = {key for key, value in self if value is not None} - {"kind", "at_tick"}
        if stray := given - _FAULT_KEYS[self.kind]:
            raise ValueError(f"{min(stray)!r} does not apply to {self.kind}")
        if "users" in given and given & {"fraction", "pick"}:
            raise ValueError("give users, or fraction and pick, not both")
        named = given & {"users", "fraction"}
        if not named and (
            "pick" in given or self.kind in ("kill", "restart", "pause", "disconnect", "partition")
        ):
            raise ValueError(f"say whom the {self.kind} hits, with users or fraction")
        return self


KINDS: dict[str, dict[str, type[Section]]] = {
    "network": {"scale-free": ScaleFree, "mailing-list": MailingLists, "file": GraphFile},
    "tastes": {"groups": GroupTastes, "topics": TopicTastes, "file": TastesFile},
    "workload": {"search": Search, "stream": Stream},
}
"""The tables that come in kinds, the default first."""


def kind_of(name: str, table: dict[str, Any]) -> Any:
    """As given; or `file` for a table with a path; or the default."""
    kinds = KINDS[name]
    return table.get("kind", "file" if "path" in table and "file" in kinds else next(iter(kinds)))


class Scenario(Section):
    seed: Annotated[int, Field(ge=0, lt=2**63, strict=True)] = 1
    network: Annotated[ScaleFree | MailingLists | GraphFile, Field(discriminator="kind")]
    tastes: Annotated[GroupTastes | TopicTastes | TastesFile, Field(discriminator="kind")] | None = None
    """None when only the planner's game runs."""
    protocol: ProtocolSection
    workload: Annotated[Search | Stream, Field(discriminator="kind")]
    cluster: ClusterSection = ClusterSection()
    faults: list[Fault] = Field(default=[])
    planner: PlannerSection | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_kinds(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tables = {"network": {}, "protocol": {}, "workload": {}, **given}
        if not tables.get("planner"):
            tables.setdefault("tastes", {})
        for name, kinds in KINDS.items():
            if isinstance(table := tables.get(name), dict):
                kind = kind_of(name, table)
                if not isinstance(kind, str) or kind not in kinds:
                    raise ValueError(f"{name}.kind: unknown kind {kind!r}; {suggest(str(kind), list(kinds))}")
                for key in sorted(table.keys() - kinds[kind].model_fields.keys(), key=str):
                    if owner := next((other for other in kinds if key in kinds[other].model_fields), None):
                        raise ValueError(f"{name}.{key}: this key goes with kind {owner!r}, not {kind!r}")
                tables[name] = {**table, "kind": kind}
            for key in given:
                if any(key in section.model_fields for section in kinds.values()):
                    raise ValueError(f"unknown key {key!r}; did you mean '{name}.{key}'?")
        return tables

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        if self.tastes is None and isinstance(self.network, MailingLists) and not self.network.path:
            raise ValueError(
                "network.kind: mailing lists are made from the groups of [tastes], which is missing; "
                "add it, or give a membership file as network.path"
            )
        if isinstance(self.workload, Search):
            if self.workload.until == "group-item" and isinstance(self.tastes, TastesFile):
                raise ValueError('workload.until: tastes from a file have no groups; use "first-like"')
            if self.workload.samplers == "one-at-a-time" and self.cluster.clock == "free":
                raise ValueError('workload.samplers: taking turns needs cluster.clock = "lockstep"')
        return self

    @property
    def goal(self) -> int:
        """The least verdict that ends a user's search, or 0 when nobody searches."""
        if isinstance(self.workload, Stream) or self.tastes is None:
            return 0
        return 1 if self.workload.until == "first-like" or isinstance(self.tastes, TastesFile) else 2
