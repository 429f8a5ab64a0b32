"""The planner: how long an audit and a piece of advice take, and how much regret `auto` saves."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import table
from tipoff.loading import load_scenario
from tipoff.planning.plan import plan
from tipoff.planning.setting import Setting
from tipoff.world import build_world
from tipoff_planner import Audit, Game, Graph, Planner, audit, uniform

EXAMPLE = Path(__file__).parent.parent / "examples/planner.toml"
SIZES = (1000, 10_000, 1_000_000)
_FAR_APART = {
    f"planner.{key}": {"kind": "scipy", "distribution": "norm", "parameters": {"loc": mean}}
    for key, mean in (("a", 2.5), ("b", 0))
}


def _setting(users: int, order: str = "random", more: Mapping[str, object] = {}) -> Setting:
    overrides = {"network.users": users, "planner.order": order, **more}
    return Setting.of(build_world(load_scenario(EXAMPLE, overrides)))


def _star(users: int) -> Game:
    """The centre comes last, so `medium` never finishes and the audit must look at every agent."""
    leaves = np.arange(users - 1)
    starts, friends = np.append(np.arange(users), 2 * users - 2), np.append(0 * leaves + users - 1, leaves)
    return Game(
        {"a": uniform(-1, 5), "b": uniform(-5, 5)}, Graph(list(map(str, range(users))), starts, friends)
    )


def _audit_seconds(users: int) -> dict[str, str]:
    shuffled, spreading, star = _setting(users), _setting(users, "breadth-first"), _star(users)
    jobs: dict[str, Callable[[], object]] = {}
    for mechanism in ("auto", "shielded", "high", "medium", "kremer"):
        jobs[f"`{mechanism}`, random order"] = partial(shuffled.audit, mechanism)
        jobs[f"`{mechanism}`, breadth-first"] = partial(spreading.audit, mechanism)
    jobs["`medium` on a star, where it never finishes"] = partial(audit, star, "medium")
    jobs["`auto`, normal priors 2.5 standard deviations apart"] = _setting(users, more=_FAR_APART).audit
    seconds = {}
    with tempfile.TemporaryDirectory() as out:
        jobs["The whole plan"] = lambda: plan(EXAMPLE, overrides={"network.users": users}).save(f"{out}/plan")
        for name, job in jobs.items():
            started = time.process_time()
            found = job()
            seconds[name] = f"{time.process_time() - started:.2f} s"
            assert not isinstance(found, Audit) or found.incentive_compatible or found.mechanism == "kremer"
    return seconds


def _advice(setting: Setting, state: Path | None, fsync: bool) -> list[str]:
    """Over the first 20 arrivals of each round, since later advice is cheaper."""
    seconds, options, chance = [], setting.game.options, random.Random(1)
    priors = dict(zip(options.names, (options.a, options.b), strict=True))
    with Planner(setting.audit(), state, fsync=fsync) as planner:
        rounds = [
            {name: prior.quantile(chance.random()) for name, prior in priors.items()} for _ in range(500)
        ]
        for agent in setting.order[:20]:
            for round, outcomes in enumerate(rounds):
                started = time.perf_counter()
                option = planner.ask(agent, round).option
                seconds.append(time.perf_counter() - started)
                planner.report(agent, option, outcomes[option], round)
    return [f"{1000 * value:.2f} ms" for value in np.percentile(seconds, [50, 99])]


def _regrets(order: str, min_degree: int) -> list[str]:
    ours, papers = [], []
    for seed in range(20):
        setting = _setting(1000, order, {"seed": seed, "network.min_degree": min_degree})
        audits = [setting.audit(name) for name in ("no-visibility", "medium", "high")]
        papers.append(min(each.regret for each in audits if each.incentive_compatible))
        ours.append(setting.audit().regret)
    auto, paper = statistics.mean(ours), statistics.mean(papers)
    return [f"{paper:.2f}", f"{auto:.2f}", f"{auto / paper:.3f}"]


def measure() -> str:
    columns = [_audit_seconds(users) for users in SIZES]
    audits = [[job, *(column[job] for column in columns)] for job in columns[0]]
    setting = _setting(10_000, "breadth-first")
    with tempfile.TemporaryDirectory() as folder:
        advice = [
            ["in memory", *_advice(setting, None, False)],
            ["state file, `fsync=False`", *_advice(setting, Path(folder, "quick"), False)],
            ["state file", *_advice(setting, Path(folder, "safe"), True)],
        ]
    regrets = [
        [order, degree, *_regrets(order, degree)]
        for order in ("random", "breadth-first")
        for degree in (1, 2, 3)
    ]
    return "\n\n".join(
        [
            table(["Audit", *(f"{users:,} agents" for users in SIZES)], audits),
            table(["Advice", "Median", "99th percentile"], advice),
            table(["Order", "`min_degree`", "Regret of the paper's best", "Of `auto`", "Ratio"], regrets),
        ]
    )
