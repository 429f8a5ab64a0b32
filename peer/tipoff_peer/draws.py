"""Randomness as a pure function of (seed, purpose, user, tick or item).

No draw depends on an earlier one, so neither the order of events nor the number of workers changes any.
All values keep to 63 bits and nothing is added: the same lines then give the same numbers on Python's
integers, on numpy's int64 arrays and, as unsigned numbers, under numba.
"""

import hashlib
from typing import Any

Bits = Any
"""An int, or a numpy array of int64."""

MASK = (1 << 63) - 1
_TEXT = 1 << 62


def mix(bits: Bits) -> Bits:
    """Scramble 63 bits, one to one, in the manner of SplitMix64's last step."""
    bits = ((bits ^ (bits >> 31)) * 0x3F58476D1CE4E5B9) & MASK
    bits = ((bits ^ (bits >> 28)) * 0x14D049BB133111EB) & MASK
    return bits ^ (bits >> 32)


def draw(stream: Bits, index: Bits) -> Bits:
    """The stream's 63 random bits for one user, tick or item. The result can serve as a stream in turn."""
    return mix(stream ^ mix(index ^ 0x1E3779B97F4A7C15))


def unit(bits: Bits) -> Any:
    """Random bits as a number in [0, 1)."""
    return (bits >> 10) * 2.0**-53


def is_number(text: str) -> bool:
    """Whether an id is a plain number: `7` is, and `007` is not."""
    return text.isascii() and text.isdigit() and len(text) < 19 and (text[0] != "0" or text == "0")


def key(text: str) -> int:
    """The number that stands for an id in draws. A plain number stands for itself."""
    if is_number(text):
        return int(text)
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) & MASK | _TEXT


def stream_for(seed: int, purpose: str) -> int:
    """The stream of one purpose in one run. `draw` it at a user's key for that user's own stream."""
    stream: int = draw(key(purpose), seed & MASK)
    return stream
