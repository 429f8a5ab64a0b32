"""Gets a file's bytes, within the limits, and tells its format."""

import bz2
import codecs
import gzip
import logging
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from io import BufferedIOBase, BytesIO
from os import PathLike

from tipoff.inputs.model import Notes, Source
from tipoff_broker.errors import InputError
from tipoff_broker.folder import expanded
from tipoff_broker.terminal import printable

MAX_BYTES = 2_000_000_000
MAX_EXPANSION = 250
FREE_EXPANSION_BYTES = 32_000_000
MAX_LINE_BYTES = 1_000_000
MAX_COLUMNS = 1_000
MAX_ROWS = 100_000_000
MAX_DECLARED_USERS = 10_000_000
MAX_DEPTH = 100

_UNPACKERS: dict[bytes, Callable[[BytesIO], BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
# Content comes before the suffix, since many published files have none, or a misleading one.
_OPENINGS = {
    "Parquet": rb"PAR1[\x00-\x1f]",
    "XML": rb"\s*<(?:\?xml|!--|!DOCTYPE|(?:graphml|gexf)[\s/>])",
    "Matrix Market": rb"(?i)\s*%+ ?MatrixMarket",
    "Pajek": rb"(?i)(?:\s|%[^\r\n]*+|(?!))*+\*(?:vertices|network)\b",
    "GML": rb"(?:\s|#[^\r\n]*+|(?:Creator|Version)\s[^\r\n\[]*+|(?!))*+graph\s*\[",
    "JSON": rb'\s*(?:\{\s*(?:"(?:[^"\\]|\\.|(?!))*+"\s*:|\}\s*$)|\[\s*(?:[\[{]|[-+.,\deE\s]*+(?:\]\s*)?$))',
}
_SUFFIXES = {
    ".parquet": "Parquet",
    ".graphml": "XML",
    ".gexf": "XML",
    ".mtx": "Matrix Market",
    ".gml": "GML",
    ".json": "JSON",
    ".jsonl": "JSON",
    ".ndjson": "JSON",
}


class Unreadable(Exception):
    """A fault in the input. `reading` adds the name of the file."""

    def __init__(self, cause: str, where: str = "") -> None:
        super().__init__(f", {where}: {cause}" if where else f": {cause}")


def is_file(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def _name(source: Source) -> str:
    return str(source) if is_file(source) else type(source).__name__


def state(source: Source, notes: Notes) -> None:
    """Tell the user what a reader had to assume: once, however often a sweep reads the file."""
    if "assumed" in notes:
        _log(printable(f"{_name(source)}: {notes['assumed']}"))


@cache
def _log(message: str) -> None:
    logging.getLogger(__package__).warning(message)


@contextmanager
def reading(source: Source, role: str) -> Iterator[None]:
    """Name the source in any fault: a file by its path, and anything else by its role and its type."""
    name = _name(source) if is_file(source) else f"{role} ({_name(source)})"
    try:
        yield
    except UnicodeEncodeError as error:
        around = error.object[max(0, error.start - 20) : error.start + 20]
        raise InputError(printable(f"{name}: {around!r} is not valid Unicode")) from None
    except Unreadable as error:
        raise InputError(printable(f"{name}{error}")) from None


@dataclass
class Content:
    form: str
    _data: bytes

    def take(self) -> bytes:
        """Hand the bytes over, so that a large file's memory is free once its reader is done with them."""
        data, self._data = self._data, b""
        return data


def load(source: Source) -> Content:
    """A file, unpacked."""
    path = expanded(source)
    try:
        within(path.stat().st_size, MAX_BYTES, "bytes")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)  # A pipe has no size to check beforehand.
        within(len(data), MAX_BYTES, "bytes")
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None
    for magic, unpacker in _UNPACKERS.items():
        if re.match(magic, data):
            packed = BytesIO(data)
            try:
                data = _unpack(unpacker(packed), packed)
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise Unreadable(f"the compressed file is damaged or cut short ({error})") from None
            path = path.with_suffix("")
            break
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or data[257:263] in (b"ustar\0", b"ustar "):
        raise Unreadable("this is an archive or a workbook; unpack it, or save the sheet as CSV")
    data = data.removeprefix(codecs.BOM_UTF8)
    opening = data[:65536]
    formats = (name for name, pattern in _OPENINGS.items() if re.match(pattern, opening))
    return Content(next(formats, _SUFFIXES.get(path.suffix.lower(), "text")), data)


def _unpack(stream: BufferedIOBase, packed: BytesIO) -> bytes:
    content = BytesIO()
    while block := stream.read(1 << 22):
        content.write(block)
        within(content.tell(), MAX_BYTES, "bytes")
        # Judged on the part unpacked so far, so that a bomb is refused at its start.
        if content.tell() > FREE_EXPANSION_BYTES + MAX_EXPANSION * packed.tell():
            raise Unreadable(
                f"it expands past the limit of {MAX_EXPANSION} times its "
                f"compressed size; unpack it yourself if you trust it"
            )
    return content.getvalue()


def within(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise Unreadable(f"it is past the limit of {limit:,} {unit}")


def decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(
            "this is not UTF-8 text; save the file as UTF-8", line_at(data, error.start)
        ) from None


def line_at(data: bytes, offset: int, first: int = 1) -> str:
    breaks = data.count(b"\n", 0, offset) or data.count(b"\r", 0, offset)
    return f"line {first + breaks}"
