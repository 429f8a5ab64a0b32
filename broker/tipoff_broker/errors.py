"""The one error that users are meant to read."""


class InputError(ValueError):
    """What the user gave cannot be used. The message names the cause; commands print it and exit 2."""
