"""The worlds on which `adaptive` is compared with word of mouth, and how a run is scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import tipoff
from tipoff.loading import load_scenario
from tipoff.world import World, build_world
from tipoff_peer import Kind
from tipoff_peer.records import Event

DATA = Path(__file__).parents[2] / "shared/data"
Scenario = dict[str, Any]


def stream(**keys: Any) -> Scenario:
    return {"kind": "stream", "finders": 3, **keys}


def lastfm(*, tags: bool = False, **workload: Any) -> Scenario:
    tastes = {"path": str(DATA / "lastfm/user_artists.dat")}
    return {
        "network": {"path": str(DATA / "lastfm/user_friends.dat")},
        "tastes": tastes | {"tags": str(DATA / "lastfm/user_taggedartists.dat")} if tags else tastes,
        "workload": stream(min_likers=10, **workload),
    }


def filmtrust(**tastes: Any) -> Scenario:
    return {
        "network": {"path": str(DATA / "filmtrust/trust.txt")},
        "tastes": {"path": str(DATA / "filmtrust/ratings.txt"), **tastes},
        "workload": stream(),
    }


def clustered(users: int, items: int, groups: int = 10, **tastes: Any) -> Scenario:
    return {
        "network": {"users": users, "beta": 1.8},
        "tastes": {"kind": "topics", "items": items, "groups": groups, **tastes},
        "workload": stream(),
    }


def unstructured(users: int, items: int, chance: float) -> Scenario:
    return clustered(users, items, like_inside=chance, like_outside=chance)


def with_loud_hub(scenario: Scenario, folder: Path) -> Scenario:
    """The same world, but the user with most neighbours likes and finds every item from halfway on."""
    world = _world(scenario)
    hub, released = int(world.network.degrees.argmax()), world.finds.released
    late = [(hub, item) for item in released[len(released) // 2 :].tolist()]
    tables = {
        "likes": [
            pair for users, items, _ in world.tastes.likes() for pair in zip(users, items, strict=True)
        ],
        "finds": list(zip(world.finds.users, world.finds.items, strict=True)),
    }
    for name, pairs in tables.items():
        rows = (f"{user},{item}\n" for user, item in dict.fromkeys([*pairs, *late]))
        (folder / f"{name}.csv").write_text("user,item\n" + "".join(rows))
    return scenario | {
        "tastes": {"path": str(folder / "likes.csv")},
        "workload": {"kind": "stream", "finds": str(folder / "finds.csv")},
    }


@dataclass(frozen=True)
class Score:
    """All but the first and the last are per delivery."""

    recall: float
    messages: float
    spam: float
    control: float
    payload: float
    prompt: float
    """The share of deliveries made within 30 ticks of the item's first find."""


def run(scenario: Scenario, kind: str = "adaptive", **options: Any) -> "tipoff.Result":
    result = tipoff.run(scenario | {"protocol": {"kind": kind, **options}}, on="sim")
    if result.verdict != "valid":
        raise RuntimeError(f"{kind} gave an {result.verdict} run")
    return result


def score(result: "tipoff.Result") -> Score:
    counts, records = result.counts, result.records
    finds = records[records["event"] == Event.EXPLORED]
    born = np.full(len(result.item_ids), result.summary["ticks"])
    np.minimum.at(born, finds["item"], finds["tick"])
    liked = records[(records["event"] == Event.SUGGESTED) & (records["value"] > 0)]
    costs = (counts[name] / counts["delivered"] for name in ("messages", "spam", "control", "payload"))
    recall, messages, spam, control, payload = counts["recall"], *costs
    prompt = float(np.mean(liked["tick"] - born[liked["item"]] <= 30))
    return Score(recall, messages, spam, control, payload, prompt)


def last_quarter(scenario: Scenario) -> tuple[float, float]:
    """Recall, and spam per delivery, on the stream's last quarter of items, among the living."""
    world, result = _world(scenario), run(scenario)
    late = world.finds.released[len(world.finds.released) * 3 // 4 :]
    alive = ~result.by_user["dead"].astype(bool)
    rows = result.records[np.isin(result.records["item"], late) & alive[result.records["user"]]]
    likes = sum(int(alive[users].sum()) for users, _, _ in world.tastes.likes(late))
    delivered = int(np.sum((rows["event"] == Event.SUGGESTED) & (rows["value"] > 0)))
    tips = rows[(rows["event"] == Event.RECEIVED) & np.isin(rows["kind"], (Kind.TIP, Kind.PROBE))]
    spam = int(np.sum(world.tastes.verdicts(tips["user"], tips["item"]) == 0))
    return delivered / (likes - int(np.sum(rows["event"] == Event.EXPLORED))), spam / delivered


def _world(scenario: Scenario) -> World:
    return build_world(load_scenario(scenario, None))
