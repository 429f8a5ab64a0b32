"""Users' paths, and a private folder that outlives the program, and so says which format it is in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tipoff_broker.errors import InputError

_MARK = "format"


def expanded(path: str | os.PathLike[str]) -> Path:
    """Shells leave the ~ in `--out=~/runs` alone. `Path.expanduser` would raise for a file named `~draft`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """A failed write, unlike a failed open, does not say where it went."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None


def check_format(folder: Path, known: int) -> None:
    """The version has a file to itself, since even opening a database can write to it."""
    try:
        found = (folder / _MARK).read_text(errors="replace").strip()
    except FileNotFoundError:
        return
    if found != str(known):
        raise InputError(
            f"{folder} is in format {found[:20]!r}, and this tipoff knows only format {known}; "
            "a newer tipoff may have written it, so it is left as it is"
        )


def claim(folder: Path, version: int) -> None:
    """Make the folder if need be, and mark it."""
    check_format(folder, version)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):  # One that holds other things is not ours to close.
        folder.chmod(0o700)
    if not (folder / _MARK).exists():
        write_private(folder / _MARK, f"{version}\n")


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """An empty private file of the same name, in a folder beside it that goes with all that is left there."""
    import tempfile  # It is slow to load, and most commands only read.

    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.touch(0o600)
        yield draft


def write_private(path: Path, text: str) -> None:
    """Readers see the old file or the new one, and only the owner can be a reader."""
    with writing_to(path), drafting(path) as draft:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
