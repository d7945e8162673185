"""Telling whether a sweep is resumed with the function that began it."""

import dis
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import PurePath
from types import FunctionType

import numpy as np

_PLAIN = (int, float, str, PurePath, type(None), np.generic)


def fingerprint(function: Callable[..., object]) -> str:
    """A digest of a function's source, and of the values that it is bound to.

    Those are its partial arguments and defaults, and the constants and functions of
    its own module that it uses. Files, other modules, and lists or dictionaries that
    it reads from outside (which are often logs or caches) are not followed.
    """
    return sha256(_describe(function, set()).encode()).hexdigest()[:16]


def _describe(thing: object, seen: set[FunctionType]) -> str:
    if isinstance(thing, _PLAIN):
        return repr(thing)
    parts: object
    if isinstance(thing, list | tuple):
        return f"({', '.join(_describe(part, seen) for part in thing)})"
    if isinstance(thing, np.ndarray):
        parts = thing.tolist()
    elif isinstance(thing, Mapping):
        parts = list(thing.items())
    elif isinstance(thing, partial):
        parts = [thing.func, thing.args, thing.keywords]
    elif inspect.ismethod(thing):
        parts = [thing.__func__, thing.__self__]
    elif inspect.isfunction(thing):
        parts = None if thing in seen else _function(thing)
        seen.add(thing)
    elif inspect.isclass(thing):
        parts = _source(thing)
    else:
        attributes = getattr(thing, "__dict__", {}).items()
        parts = [type(thing), [item for item in attributes if _constant(item[1])]]
    return _describe(parts, seen)


def _function(function: FunctionType) -> list[object]:
    outside = inspect.getclosurevars(function)
    steps = dis.get_instructions(function)
    counters = {s.argval for s in steps if s.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    used = [
        (name, value)
        for name, value in sorted({**outside.globals, **outside.nonlocals}.items())
        if (_constant(value) and name not in counters)
        or (inspect.isfunction(value) and value.__module__ == function.__module__)
    ]
    return [_source(function), used, function.__defaults__, function.__kwdefaults__]


def _constant(value: object) -> bool:
    return isinstance(value, (*_PLAIN, tuple, np.ndarray))


def _source(thing: Callable[..., object]) -> object:
    with suppress(OSError, TypeError):
        return inspect.getsource(thing)
    # Typed at a prompt, a function has no source.
    if code := getattr(thing, "__code__", None):
        return [code.co_code.hex(), code.co_names, code.co_consts]
    return thing.__qualname__
