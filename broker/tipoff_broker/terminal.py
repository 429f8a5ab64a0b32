"""Other people's text on a terminal."""

from unicodedata import category

_UNSAFE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"


def is_plain(text: str) -> bool:
    """Whether it has no control characters.

    `str.isprintable` also refuses wide and no-break spaces, the joiners that Persian and emoji need, and
    whatever is newer than this Python, on which two people's peers would disagree.
    """
    return text.isprintable() or all(letter in _JOINERS or category(letter) not in _UNSAFE for letter in text)


def printable(text: str) -> str:
    """Control characters spelled out, so that a user's text cannot drive the terminal."""
    return "".join(letter if is_plain(letter) else ascii(letter)[1:-1] for letter in text)
