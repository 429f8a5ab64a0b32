"""A protocol's options: the keyword-only arguments of its class. A scenario holds them as plain data."""

import inspect
from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from tipoff_broker.errors import InputError
from tipoff_peer import protocols


@cache
def _model(constructor: Any) -> type[BaseModel]:
    parameters = [p for p in inspect.signature(constructor).parameters.values() if p.kind is p.KEYWORD_ONLY]
    # The other arguments' hints may name what is imported only for type checkers.
    written = {p.name: Any if p.annotation is p.empty else p.annotation for p in parameters}
    hints = get_type_hints(SimpleNamespace(__annotations__=written), constructor.__globals__, None, True)
    fields: dict[str, Any] = {
        p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
    }
    return create_model("Options", __config__=ConfigDict(allow_inf_nan=False), **fields)


def options_of(kind: str) -> type[BaseModel]:
    constructor = protocols.load(kind).__init__
    try:
        return _model(constructor)
    except (NameError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot read the type hints of {kind}'s options: {error}") from None


def arguments(kind: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """From plain data to what the hints ask for, such as an enum. The simulator and a worker do it alike."""
    checked = options_of(kind).model_validate(options)
    return {name: getattr(checked, name) for name in options}
