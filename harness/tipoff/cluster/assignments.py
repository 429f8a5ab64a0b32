"""What each worker is told: the public catalogue, and only its own peers' tastes."""

from collections.abc import Callable, Sequence
from typing import Any

from tipoff.pacing.faults import DELAY_MS, DROP_RATE, Faults
from tipoff.world import Graph, World
from tipoff_broker.game import Part
from tipoff_broker.orders import Assign, Conditions, Noise, PeerSpec
from tipoff_peer import Verdict


def assignment(
    world: World,
    users: Sequence[int],
    conditions: Conditions,
    password: Callable[[int], str | None],
    part: Part | None,
) -> Assign:
    scenario, catalogue, network = world.scenario, world.catalogue, world.network
    peers = []
    rosters: dict[int, list[int]] = {}
    for user in users:
        taste = world.tastes.of(user)
        spec = PeerSpec(
            user=user,
            key=int(world.users.keys[user]),
            likes=[item for item, verdict in taste.items() if verdict == Verdict.LIKE],
            loves=[item for item, verdict in taste.items() if verdict == Verdict.LOVE],
            password=password(user),
        )
        if isinstance(network, Graph):
            spec.neighbours = network.neighbours[user]
        else:
            spec.lists = network.joined[user]
            rosters.update(zip(spec.lists, network.circles(user), strict=True))
        peers.append(spec)
    return Assign(
        seed=catalogue.seed,
        users=catalogue.users,
        items=catalogue.items,
        item_keys=catalogue.item_keys,
        tags=catalogue.tags,
        protocol=scenario.protocol.kind,
        options=scenario.protocol.options,
        goal=scenario.goal,
        free=scenario.cluster.clock == "free",
        timeout_seconds=scenario.cluster.timeout_seconds,
        rosters=rosters,
        peers=peers,
        conditions=conditions,
        game=part,
    )


def weather(faults: Faults) -> dict[str, Any]:
    """The fields of `Conditions` that are the same for every worker."""
    noise = [
        Noise(users=spell.users, rate=fault.rate or DROP_RATE)
        if fault.kind == "drop"
        else Noise(users=spell.users, delay_ms=fault.ms or DELAY_MS)
        for spell in faults.spells
        if (fault := spell.hit.fault).kind in ("drop", "delay")
    ]
    return {"cuts": [cut.users for cut in faults.cuts if cut.users], "noise": noise}
