"""Whether a worker's report can be counted at all. The worker may be anybody's program."""

from collections.abc import Iterator

import numpy as np

from tipoff.outcome import RECORD, Records
from tipoff.world import World
from tipoff_broker.orders import Report
from tipoff_broker.topics import PLANNER
from tipoff_peer import Kind, Verdict
from tipoff_peer.protocol import BRINGS_ITEM
from tipoff_peer.records import EVERYONE, Event


def flaws(report: Report, own: range, world: World, tick: int) -> Iterator[str]:
    """`own` are the worker's users. Take only the first: the later tests rest on the earlier ones."""
    users = len(world.users)
    packets = (*report.read, *report.unread)
    for field, named in (
        ("`stepped`", set(report.stepped) - {PLANNER}),
        ("`sent`", {sender for sender, _, _ in report.sent}),
        ("`satisfied`", set(report.satisfied)),
        ("`read` or `unread`", {user for user, _ in packets}),
    ):
        yield from (f"{field} names user {user}, who is not its own" for user in named if user not in own)
    for _, receiver, seq in report.sent:
        if not EVERYONE <= receiver < users or seq < 1:
            yield f"`sent` names packet {seq} for user {receiver}, which cannot be"
    for _, (sender, _, _) in packets:
        if not 0 <= sender < users:
            yield f"`read` or `unread` names a packet from user {sender}, who does not exist"
    if len(report.records) % RECORD.itemsize:
        yield f"`records` has {len(report.records)} bytes, and a record takes {RECORD.itemsize}"
    if report.records or report.sent:
        records = np.frombuffer(report.records, RECORD)
        yield from _impossible(records, own, world, tick)
        senders, satisfied = (
            set(records["user"][records["event"] == event].tolist()) for event in (_SENT, _SATISFIED)
        )
        for user in senders ^ {sender for sender, _, _ in report.sent}:
            yield f"`sent` and `records` differ on whether user {user} sent anything"
        for user in satisfied.difference(report.satisfied):
            yield f"`satisfied` leaves out user {user}, who is satisfied in `records`"


_SENT, _SATISFIED = int(Event.SENT), int(Event.SATISFIED)
_BRINGS_ITEM = np.array([kind in BRINGS_ITEM for kind in Kind])


def _impossible(records: Records, own: range, world: World, now: int) -> Iterator[str]:
    tick, user, event, kind, other, item, value = (records[name] for name in RECORD.names or ())
    message = event >= _SENT
    possible = {
        "event": (event >= 0) & (event < len(Event)),
        "tick": (tick >= 0) & (tick <= now),
        "user": (user >= 0) & (user < own.stop) & (user % own.step == own.start),
        "kind": np.where(message, (kind >= 0) & (kind < len(Kind)), kind == -1),
        "other": np.where(message, (other >= 0 - (event == _SENT)) & (other < len(world.users)), other == -1),
        "item": (item >= 0 - (message & ~_BRINGS_ITEM.take(kind, mode="clip"))) & (item < len(world.items)),
        "value": (value >= 0) & (message | (value <= int(Verdict.LOVE))),
    }
    for name, fine in possible.items():
        if not fine.all():
            yield f"the record {records[fine.argmin()].tolist()} has an impossible {name}"
