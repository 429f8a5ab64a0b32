"""Who hears of an item. The protocol classes of the experiments decide, with a person for the taste.

They treat each item by itself, so a new one is told that item's story, and none has to be kept in memory.
"""

from collections.abc import Sequence

from tipoff_peer.protocol import Kind, Message, Verdict
from tipoff_peer.protocols.mailing_list import MailingList
from tipoff_peer.protocols.word_of_mouth import WordOfMouth
from tipoff_peer.seat import Catalogue, Seat

_USER = _ITEM = 0


def audience(
    circle: Sequence[int], tellers: Sequence[int], *, on_list: bool, found: bool, liked: bool
) -> list[int]:
    """`circle` is the user's friends, or its fellows on one list. `found` means that it was not just told."""
    seat = Seat(Catalogue(seed=0, users=max(circle, default=0) + 1, items=1), _USER, _USER, [circle])
    protocol = MailingList(seat) if on_list else WordOfMouth(seat)
    protocol.on_messages([Message(teller, Kind.TIP, _ITEM, (), frozenset()) for teller in tellers])
    verdict = Verdict.LIKE if liked else Verdict.DISLIKE
    if found:
        protocol.on_find(_ITEM, verdict)
    elif _ITEM in protocol.queued_samples:
        protocol.on_verdict(_ITEM, verdict)
    return [user for tip in protocol.queued_tips for user in seat.neighbours if user not in tip.skip]
