"""What a peer writes down. Every count and every check is worked out from these rows afterwards."""

import struct
from enum import IntEnum

FIELDS = {"tick": "i", "user": "i", "event": "h", "kind": "h", "other": "i", "item": "i", "value": "i"}
"""Names and struct codes, little-endian and unpadded. An unused field holds -1, or 0 for `value`."""

ROW = struct.Struct("<" + "".join(FIELDS.values()))
EVERYONE = -1
"""The recipient of a tip told to all neighbours."""


class Event(IntEnum):
    EXPLORED = 0
    """Drew or found `item`; `value` is the verdict."""
    SUGGESTED = 1
    """Tried an `item` that it was told of; `value` is the verdict."""
    SATISFIED = 2
    """Ended its search with `item`."""
    SENT = 3
    """Sent `other`, or everyone, a message of this `kind`; `value` is the length of its data."""
    SKIPPED = 4
    """Marked its tip of `item` as an echo for `other`; `value` is as in SENT."""
    RECEIVED = 5
    """Read a message of this `kind` from `other`."""
    ECHO = 6
    """Set aside an echo from `other`."""
