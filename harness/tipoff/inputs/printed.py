"""Takes out of a text file's rows what Python prints around their values."""

import re

from tipoff import arrow

_OPENING = 4096
_ATTRIBUTES = r"[ \t,;]\{(?:'.*)?\}\n"
_VALUE = r"""(?:'[^'\n]*'|"[^"\n]*"|np\.\w+\([^()\n]*\)|\{[^{}\n]*\}|[^()'"{,\n]+)"""
_TUPLES = re.compile(rf"(?:\({_VALUE}(?:, *+{_VALUE})+\),?\n+)+".encode())


def bare(data: bytes) -> bytes:
    """Without the brackets and quotes of rows like `('ann', 7)`, and the attributes of networkx's edges."""
    if _TUPLES.fullmatch(data, 0, data.rfind(b"\n", 0, _OPENING) + 1):
        data = arrow.substitute(r"(?m)^\((.*)\),?$", r"\1", data)
        data = arrow.substitute(r"(?m)(^|, )np\.\w+\(([^()\n]*)\)", r"\1\2", _without_attributes(data))
        return arrow.substitute(r"""(?m)(^|, )(?:"([^"\n]*)"|'([^'\n]*)')""", r'\1"\2\3"', data)
    return _without_attributes(data)


def _without_attributes(data: bytes) -> bytes:
    found = re.search(_ATTRIBUTES.encode(), data[:_OPENING])
    return arrow.substitute(_ATTRIBUTES, "\n", data) if found else data
