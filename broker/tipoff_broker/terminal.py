"""Other people's text on a terminal."""


def printable(text: str) -> str:
    """Control characters spelled out, so that a user's text cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
