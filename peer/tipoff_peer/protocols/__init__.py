"""The protocols by name."""

import importlib

from tipoff_broker import blame
from tipoff_broker.errors import InputError
from tipoff_peer.hooks import check_hooks
from tipoff_peer.protocol import Protocol

BUILT_IN = {
    "polling": "tipoff_peer.protocols.polling:Polling",
    "mailing-list": "tipoff_peer.protocols.mailing_list:MailingList",
    "word-of-mouth": "tipoff_peer.protocols.word_of_mouth:WordOfMouth",
    "adaptive": "tipoff_peer.protocols.adaptive.peer:Adaptive",
}


def load(kind: str) -> type[Protocol]:
    """The class that a built-in name or `package.module:Class` stands for."""
    module, _, name = BUILT_IN.get(kind, kind).partition(":")
    try:
        found = getattr(importlib.import_module(module), name)
    except blame.FAULTS as error:
        raise blame.not_loaded("protocol", kind, error) from error
    if not (isinstance(found, type) and issubclass(found, Protocol)):
        raise InputError(f"{kind!r} is not a subclass of tipoff_peer.Protocol")
    check_hooks(found)
    return found
