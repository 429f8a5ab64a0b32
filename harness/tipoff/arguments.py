"""What callers hand to the public functions: checked before any work is done, and made plain."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, wraps
from numbers import Number
from typing import Any, ParamSpec, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from tipoff_broker.errors import InputError

_P = ParamSpec("_P")
_R = TypeVar("_R")
_adapter = cache(TypeAdapter[Any])


def plain(value: Any) -> Any:
    """A copy as a scenario file would hold it: a loop over `np.arange` may fill in a scenario."""
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [plain(inner) for inner in value]
    if isinstance(value, type):
        return f"{value.__module__}:{value.__qualname__}"
    return value.tolist() if type(value).__module__ == "numpy" else value


def checked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Refuse, by name, an argument that does not fit its annotation. `**options` must unpack a TypedDict."""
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
        exact = plain(value) if isinstance(value, Number) else value  # pydantic would round numpy's integers.
        try:
            fitted[name] = _adapter(hints[name]).validate_python(exact)
        except ValidationError:
            wanted = re.sub(r"(\w+\.)+|<class '|'>", "", str(get_type_hints(annotated)[name]))
            raise InputError(f"{name}: expected {wanted}, not {value!r:.60}") from None
    return fitted
