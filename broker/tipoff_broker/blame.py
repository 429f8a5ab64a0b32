"""An exception in a plug-in, as one line that says where in the user's own code it arose."""

import sys
import traceback
from pathlib import Path

from tipoff_broker.errors import InputError

FAULTS = (Exception, SystemExit)
"""What to catch around a plug-in. If it could exit, its status would pass for a verdict."""


def failed(role: str, plug_in: type, error: BaseException) -> InputError:
    """`role` is "protocol" or "mechanism"."""
    return InputError(f"the {role} {plug_in.__name__} failed{_cause(error, plug_in.__module__)}")


def not_loaded(role: str, name: str, error: BaseException) -> InputError:
    """`name` is `package.module:Class`."""
    return InputError(f"cannot load the {role} {name!r}{_cause(error, name.partition(':')[0])}")


def _cause(error: BaseException, module: str) -> str:
    """The place is the last in the plug-in's package, or else the last that is not ours or Python's."""
    frames = [
        (_package(frame.f_globals.get("__name__", "")), Path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    engine = frames[0][1].parent
    outside = [(package, file, line) for package, file, line in frames if file.parent != engine]
    places = [(file, line) for package, file, line in outside if package == _package(module)] or [
        (file, line) for package, file, line in outside if package not in sys.stdlib_module_names
    ]
    place = f" ({places[-1][0].name}, line {places[-1][1]})" if places else ""
    return f"{place}: {type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def _package(module: str) -> str:
    return module.partition(".")[0]
