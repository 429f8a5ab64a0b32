"""Mistakes in a protocol's class that would raise nothing, and leave a valid run with no messages."""

import difflib
import inspect
import re
from collections.abc import Iterator
from types import CodeType

from tipoff_broker.errors import InputError
from tipoff_peer.protocol import Protocol

_HOOKS = [name for name in vars(Protocol) if name.startswith("on_")]
_DEFERRED = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def check_hooks(protocol: type[Protocol]) -> None:
    if mistake := next(_mistakes(protocol), None):
        raise InputError(f"the protocol {protocol.__name__} cannot work: {mistake}")


def _mistakes(protocol: type[Protocol]) -> Iterator[str]:
    for hook in _HOOKS:
        if any(test(getattr(protocol, hook)) for test in _DEFERRED):
            yield f"{hook} has `yield` or `async`, so it would never run; call sample, tell and send instead"
    classes = [each for each in protocol.__mro__ if each not in Protocol.__mro__]
    methods = [
        (name, owner, inspect.unwrap(member))
        for owner in classes
        for name, member in vars(owner).items()
        if inspect.isfunction(member)
    ]
    used = {name for *_, method in methods for name in _names(getattr(method, "__code__", None))}
    # A method that the class itself refers to is a helper, whatever it is called.
    unused = [(name, owner) for name, owner, _ in methods if name not in (*used, *dir(Protocol))]
    for name, owner in unused:
        hook_meant = _nearest_hook(name)
        if hook_meant and not any(hook_meant in vars(each) for each in classes[: classes.index(owner) + 1]):
            yield f"nothing calls {name}; did you mean {hook_meant}?"
    if unused and all(
        hook not in used and getattr(protocol, hook) is vars(Protocol)[hook] for hook in _HOOKS
    ):
        yield f"nothing calls {unused[0][0]}, and it has none of {', '.join(_HOOKS)}"


def _names(code: object) -> Iterator[str]:
    """Strings count too, for `getattr`."""
    if isinstance(code, str):
        yield code
    elif isinstance(code, CodeType):
        yield from code.co_names
        for constant in code.co_consts:
            yield from _names(constant)


def _nearest_hook(name: str) -> str | None:
    if not re.match("on[_A-Z]", name):
        return None
    events = [hook.removeprefix("on_") for hook in _HOOKS]
    nearest = difflib.get_close_matches(name[2:].lstrip("_").lower(), events, 1, cutoff=0.65)
    return f"on_{nearest[0]}" if nearest else None
