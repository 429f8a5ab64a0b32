"""The planner: how long an audit and a piece of advice take, and how much regret `auto` saves."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks import table
from tipoff.loading import load_scenario
from tipoff.planning.setting import Setting
from tipoff.world import build_world
from tipoff_planner import Audit, Game, Graph, Planner, audit, uniform

EXAMPLE = Path(__file__).parent.parent / "examples/planner.toml"


def _setting(users: int, order: str = "random", seed: int = 1, min_degree: int = 2) -> Setting:
    overrides = {
        "network.users": users,
        "network.min_degree": min_degree,
        "planner.order": order,
        "seed": seed,
    }
    return Setting.of(build_world(load_scenario(EXAMPLE, overrides)))


def _star(users: int) -> Game:
    """The centre comes last, so `medium` never finishes and the audit must look at every agent."""
    leaves = np.arange(users - 1)
    starts, friends = np.append(np.arange(users), 2 * users - 2), np.append(0 * leaves + users - 1, leaves)
    return Game(
        {"a": uniform(-1, 5), "b": uniform(-5, 5)}, Graph(list(map(str, range(users))), starts, friends)
    )


def _audit_seconds(users: int) -> Iterator[str]:
    shuffled, spreading, star = _setting(users), _setting(users, "breadth-first"), _star(users)
    jobs: list[Callable[[], Audit]] = [
        shuffled.audit,
        spreading.audit,
        lambda: spreading.audit("high"),
        lambda: audit(star, "medium"),
    ]
    for job in jobs:
        started = time.process_time()
        assert job().incentive_compatible
        yield f"{time.process_time() - started:.2f} s"


def _advice(setting: Setting, state: Path | None, fsync: bool) -> list[str]:
    """Over the first 20 arrivals of each round, since later advice is cheaper."""
    seconds, options, chance = [], setting.game.options, random.Random(1)
    priors = dict(zip(options.names, (options.a, options.b), strict=True))
    with Planner(setting.audit(), state, fsync=fsync) as planner:
        for round in range(100):
            outcomes = {name: prior.quantile(chance.random()) for name, prior in priors.items()}
            for agent in setting.order[:20]:
                started = time.perf_counter()
                option = planner.ask(agent, round).option
                seconds.append(time.perf_counter() - started)
                planner.report(agent, option, outcomes[option], round)
    return [f"{1000 * value:.2f} ms" for value in np.percentile(seconds, [50, 99])]


def _regrets(order: str, min_degree: int) -> list[str]:
    ours, papers = [], []
    for seed in range(20):
        setting = _setting(1000, order, seed, min_degree)
        audits = [setting.audit(name) for name in ("no-visibility", "medium", "high")]
        papers.append(min(each.regret for each in audits if each.incentive_compatible))
        ours.append(setting.audit().regret)
    auto, paper = statistics.mean(ours), statistics.mean(papers)
    return [f"{paper:.2f}", f"{auto:.2f}", f"{auto / paper:.3f}"]


def measure() -> str:
    jobs = [
        "`auto`, random order",
        "`auto`, breadth-first",
        "`high` at its best threshold, breadth-first",
        "`medium` on a star, where it never finishes",
    ]
    audits = zip(jobs, _audit_seconds(10_000), _audit_seconds(1_000_000), strict=True)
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
            table(["Audit", "10,000 agents", "1,000,000 agents"], audits),
            table(["Advice", "Median", "99th percentile"], advice),
            table(["Order", "`min_degree`", "Regret of the paper's best", "Of `auto`", "Ratio"], regrets),
        ]
    )
