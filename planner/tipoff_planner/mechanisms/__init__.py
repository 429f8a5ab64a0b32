"""The mechanisms by name."""

import pkgutil

from tipoff_broker import blame
from tipoff_broker.errors import InputError
from tipoff_planner.mechanism import Mechanism
from tipoff_planner.mechanisms.high import High, HighAsPrinted
from tipoff_planner.mechanisms.kremer import Kremer
from tipoff_planner.mechanisms.medium import Herd, Medium, NoVisibility
from tipoff_planner.mechanisms.shielded import Shielded

BUILT_IN: dict[str, type[Mechanism]] = {
    "none": Herd,
    "medium": Medium,
    "high": High,
    "shielded": Shielded,
    "no-visibility": NoVisibility,
    "kremer": Kremer,
    "high-as-printed": HighAsPrinted,
}


def find(mechanism: str | type[Mechanism]) -> type[Mechanism]:
    """The class for a built-in name or for `package.module:Class`."""
    found: object = mechanism
    if isinstance(mechanism, str):
        if mechanism in BUILT_IN:
            return BUILT_IN[mechanism]
        if ":" not in mechanism:
            raise InputError(f"unknown mechanism {mechanism!r}; choose from auto, {', '.join(BUILT_IN)}")
        try:
            found = pkgutil.resolve_name(mechanism)
        except blame.FAULTS as error:
            raise blame.not_loaded("mechanism", mechanism, error) from error
    if not (isinstance(found, type) and issubclass(found, Mechanism)) or found.__abstractmethods__:
        raise InputError(f"{mechanism!r} is not a subclass of tipoff_planner.Mechanism with an advise method")
    return found


def name_of(mechanism: type[Mechanism]) -> str:
    names = {kind: name for name, kind in BUILT_IN.items()}
    return names.get(mechanism, f"{mechanism.__module__}:{mechanism.__qualname__}")
