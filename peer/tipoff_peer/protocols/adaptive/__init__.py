"""Word of mouth that learns whom to listen to (section 7). docs/adaptive.md describes the design."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tipoff_peer.protocols.adaptive.peer import Adaptive
else:

    def __getattr__(name: str) -> type:
        """A person's inbox needs only `model`, and should not wait for the protocol to load."""
        if name != "Adaptive":
            raise AttributeError(name)
        from tipoff_peer.protocols.adaptive.peer import Adaptive

        return Adaptive


__all__ = ["Adaptive"]
