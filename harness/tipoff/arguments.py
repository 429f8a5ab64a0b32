"""The public functions refuse an argument of the wrong type by name, before any work is done."""

import inspect
import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from tipoff_broker.errors import InputError

_P = ParamSpec("_P")
_R = TypeVar("_R")
_adapter = cache(TypeAdapter[Any])


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Also makes numpy's numbers Python's. `**options` must unpack a TypedDict."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        given = signature.bind(*args, **kwargs).arguments
        options = given.pop("options", None)
        keys = options and _fitted(get_args(signature.parameters["options"].annotation)[0], options)
        return function(**_fitted(function, given), **(keys or {}))  # type: ignore[call-arg]

    return call


def _fitted(annotated: Any, given: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(annotated, include_extras=True)
    if stray := given.keys() - hints.keys():
        raise TypeError(f"unexpected keyword argument {min(stray)!r}")
    fitted = {}
    for name, value in given.items():
        try:
            fitted[name] = _adapter(hints[name]).validate_python(value)
        except ValidationError:
            wanted = re.sub(r"(\w+\.)+|<class '|'>", "", str(get_type_hints(annotated)[name]))
            raise InputError(f"{name}: expected {wanted}, not {value!r:.60}") from None
    return fitted
