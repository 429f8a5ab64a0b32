"""What is inside a seal: a parcel, which is a header line and then one letter on each line."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

ROOT = "tipoff/mail1"
PAGE = 8
"""Letters in a full parcel. Eight of the longest stay under `MESSAGE_BYTES`."""
MESSAGE_BYTES = 128_000
LETTER_BYTES = MESSAGE_BYTES // PAGE
_PADDING = 256

_Number = Annotated[int, Field(ge=0, lt=2**62)]
_Ref = Annotated[str, Field(max_length=32)]


class Header(BaseModel, strict=True, frozen=True):
    floor: _Number
    """The sender no longer has its letters up to this number, so nobody should wait for them."""
    last: _Number
    """The number of this parcel's last letter. In a head, that is the last number used."""
    ack: _Number
    """The sender has stored all of the recipient's letters up to this number."""

    @property
    def progress(self) -> int:
        """Each of a sender's heads has more than the one before."""
        return self.floor + self.last + self.ack


class Tip(BaseModel, strict=True):
    kind: Literal["tip"]
    ref: _Ref = ""
    """The list that it is posted to, if any."""
    url: str
    title: str = ""
    note: str = ""
    tags: list[str] = []


class Introduction(BaseModel, strict=True):
    kind: Literal["introduction"]
    card: str


class Member(BaseModel, strict=True):
    """Someone is on, or off, the sender's list of this title."""

    kind: Literal["member"]
    title: str
    card: str
    present: bool
    parting: bool = False
    """They were not dropped: they left, or the list was closed. What was posted before still counts."""


class Leave(BaseModel, strict=True):
    kind: Literal["leave"]
    ref: _Ref


Letter = Tip | Introduction | Member | Leave
LETTER: TypeAdapter[Letter] = TypeAdapter(Annotated[Letter, Field(discriminator="kind")])


def pack(header: Header, letters: Sequence[bytes]) -> bytes:
    """Padded, so that its size does not give away the length of a link."""
    text = b"\n".join([header.model_dump_json().encode(), *letters])
    return text + b" " * (-len(text) % _PADDING)


def unpack(text: bytes) -> tuple[Header, list[bytes]]:
    """Raises ValueError. The letters are not yet looked at, so one bad letter does not spoil the others."""
    line, *letters = text.rstrip(b" ").split(b"\n")
    header = Header.model_validate_json(line)
    if len(letters) > min(PAGE, header.last - header.floor):
        raise ValueError("more letters than the header has numbers for")
    return header, letters
