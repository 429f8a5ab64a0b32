"""One peer, driven by hand."""

import gc
import sys
from collections import Counter

from tipoff_peer import Catalogue, Kind, Message, Seat, Verdict
from tipoff_peer.protocols.adaptive.peer import Adaptive


def peer(user=0, neighbours=(1, 2), tags=None, circles=None):
    catalogue = Catalogue(1, 10**6, 10**6, tags=tags or {})
    return Adaptive(Seat(catalogue, user, user, circles or [list(neighbours)]))


def tip(sender, item, data=()):
    return Message(sender, Kind.TIP, item, data, frozenset())


def step(protocol, messages, likes=lambda item: False):
    """One tick. Returns what was sent, by recipient."""
    protocol.tick += 1
    protocol.on_messages(messages)
    while protocol.queued_samples:
        item = protocol.queued_samples.pop(0)
        protocol.on_verdict(item, Verdict(likes(item)))
    protocol.on_caught_up()
    sent, protocol.queued_mail = protocol.queued_mail, {}
    return sent


def kinds(messages):
    return Counter(message.kind for message in messages)


def size(protocol):
    """The bytes of all that it holds."""
    sizes, waiting = {}, [protocol]
    while waiting:
        each = waiting.pop()
        if id(each) not in sizes and not isinstance(each, type):
            sizes[id(each)] = sys.getsizeof(each)
            waiting += gc.get_referents(each)
    return sum(sizes.values())
