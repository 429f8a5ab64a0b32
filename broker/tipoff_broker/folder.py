"""Users' paths, and a private folder that outlives the program, and so says which format it is in."""

import os
from pathlib import Path

from tipoff_broker.errors import InputError

_MARK = "format"


def expanded(path: str | os.PathLike[str]) -> Path:
    """Shells leave the ~ in `--out=~/runs` alone. `Path.expanduser` would raise for a file named `~draft`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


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


def write_private(path: Path, text: str) -> None:
    """Readers see the old file or the new one, and only the owner can be a reader."""
    import tempfile  # It is slow to load, and most commands only read.

    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
