"""`tipoff.plan`: audit a scenario's mechanism, and set the others beside it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tipoff.arguments import checked
from tipoff.loading import ScenarioSource, load_scenario, own_data
from tipoff.planner_section import MECHANISMS
from tipoff.planning import findings
from tipoff.planning.page import plan_page
from tipoff.planning.setting import Setting
from tipoff.run_folder import claim, write_scenario
from tipoff.world import build_world
from tipoff_broker.folder import writing_to
from tipoff_planner import Audit
from tipoff_planner.schedule import TooLarge

FORMAT = 1
"""Of plan.json."""
MOST_CUTS = 1000
MOST_WORK_TO_COMPARE = 2_000_000
"""A few seconds' worth: a mechanism that is only there for comparison must not hold up the answer."""


@dataclass(frozen=True, repr=False)
class Plan:
    setting: Setting
    audit: Audit
    """Of the scenario's mechanism. `tipoff_planner.Planner` carries it out."""

    @cached_property
    def comparison(self) -> dict[str, Audit | None]:
        """Each mechanism at its best hub threshold, or the scenario's. None if too large to audit."""
        audits: dict[str, Audit | None] = {self.audit.mechanism: self.audit}
        for name in MECHANISMS:
            if name not in (*audits, "auto"):
                repaired = audits.get("high") if name == "high-as-printed" else None
                try:
                    threshold = repaired.design.hub_degree if repaired else None
                    audits[name] = self.setting.audit(name, threshold, MOST_WORK_TO_COMPARE)
                except TooLarge:
                    audits[name] = None
        return audits

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `tipoff plan --json` prints."""
        audit, world, options = self.audit, self.setting.world, self.setting.game.options
        best = self.setting.game.graph.visibility()
        cuts = (min(options.cut(k), options.a.high) for k in range(min(options.cells(), MOST_CUTS) + 1))
        return {
            "format": FORMAT,
            **_figures(audit),
            "users": len(world.users),
            "edges": world.network.edges,
            "options": [
                {"name": name, "mean": options.sign * prior.mean}
                for name, prior in zip(options.names, (options.a, options.b), strict=True)
            ],
            "delta": options.delta,
            "cells": options.cells(),
            "cuts": [options.sign * cut for cut in cuts] if options.explorable else [],
            "visibility": {**best._asdict(), "exponent": best.exponent},
            "obstacle": findings.obstacle(audit),
            "explorers": audit.explorers,
            "tempted": audit.tempted,
            "violations": [asdict(violation) for violation in audit.violations],
            "comparison": [_figures(other) for other in self.comparison.values() if other],
            "not_audited": [name for name, other in self.comparison.items() if not other],
            "inputs": world.notes,
        }

    def save(self, out: str | PathLike[str] | None = None) -> Path:
        """Write the plan's folder, by default a new one in runs/, and return the path of its page."""
        page = plan_page(self)
        folder = claim(out, "plan-")
        scenario = self.setting.world.scenario.model_dump(mode="json", exclude_none=True)
        with writing_to(folder):
            write_scenario(folder, scenario)
            (folder / "plan.json").write_text(json.dumps(self.summary, indent=1), encoding="utf-8")
            np.save(folder / "data/regrets.npy", self.audit.regrets)
            return page.save(folder)

    def __repr__(self) -> str:
        return f"<Plan {' '.join(f'{key}={value}' for key, value in _figures(self.audit).items())}>"

    def _repr_html_(self) -> str:
        return plan_page(self)._repr_html_()


def _figures(audit: Audit) -> dict[str, Any]:
    keys = ("mechanism", "incentive_compatible", "gap", "regret", "finish", "missed")
    hubs = {"hub_degree": audit.design.hub_degree, "hubs": audit.design.hubs}
    return {key: getattr(audit, key) for key in keys} | hubs


@checked
def plan(scenario: ScenarioSource, *, overrides: Mapping[str, Any] | None = None, graph: Any = None) -> Plan:
    """Audit the scenario's `[planner]`. `graph` stands in for its network, as in `run`."""
    handed, in_memory = own_data(graph)
    setting = Setting.of(build_world(load_scenario(scenario, handed | dict(overrides or {})), **in_memory))
    return Plan(setting, setting.audit())
