"""One user's agent. What is exported here is all that a protocol of your own needs."""

from tipoff_peer.protocol import Kind, Message, Protocol, Verdict
from tipoff_peer.seat import Catalogue, Seat

__all__ = ["Catalogue", "Kind", "Message", "Protocol", "Seat", "Verdict"]
