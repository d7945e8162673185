"""Whole numbers of 64 bits for a student's code, as on the computer that marks it.

In a web page NumPy's have 32, so `np.array([2000]) ** 3` would overflow without a word.
NumPy has no setting for that. So the student's `import numpy` gives a module in which
the functions that make or multiply such numbers are replaced.
"""

import builtins
from collections.abc import Callable
from functools import partial, update_wrapper
from types import ModuleType
from typing import Any

import numpy as np

_MAKERS = (
    *("arange", "array", "asanyarray", "asarray", "atleast_1d", "atleast_2d"),
    *("empty", "eye", "fromiter", "full", "linspace", "ones", "zeros"),
    *("empty_like", "full_like", "ones_like", "zeros_like"),
    *("append", "column_stack", "concatenate", "hstack", "stack", "tile", "vstack"),
    *("abs", "diff", "max", "maximum", "min", "minimum", "sort", "where"),
    "issubdtype",
)
_ARITHMETIC = (
    *("add", "cumprod", "cumsum", "dot", "inner", "matmul", "multiply", "outer"),
    *("pow", "power", "prod", "square", "subtract", "sum"),
)


def importer() -> Callable[..., ModuleType]:
    """To take the place of `__import__`, while a student's code runs."""
    original, wide = builtins.__import__, _WideNumPy("numpy")

    def load(name: str, globals: Any = None, *given: Any, **options: Any) -> ModuleType:
        module = original(name, globals, *given, **options)
        own = (globals or {}).get("__name__") in ("__main__", "__answer__")
        return wide if own and module is np else module

    return original if np.int_ is np.int64 else load


class _WideNumPy(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        member, replaced = getattr(np, name), _REPLACED.get(name)
        return replaced if replaced and replaced.original is member else member

    def __setattr__(self, name: str, value: object) -> None:
        setattr(np, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(np, name)


class _Replaced:
    """Has the attributes of the original, such as the `outer` of `np.multiply`."""

    def __init__(self, original: Any, way: Callable[..., Any]) -> None:
        self.original, self._wide = original, partial(way, original)
        update_wrapper(self, original, updated=())

    def __call__(self, /, *given: Any, **options: Any) -> Any:
        given = tuple(map(_as_wide_type, given))
        options = {name: _as_wide_type(value) for name, value in options.items()}
        typed = any(isinstance(one, type | np.dtype | str) for one in given)
        as_asked = typed or options.get("dtype") or options.get("out") is not None
        return (self.original if as_asked else self._wide)(*given, **options)

    def reduceat(self, array: Any, indices: Any, *given: Any, **options: Any) -> Any:
        """Unlike other indices, these must be no wider than an address."""
        indices = np.asarray(indices).astype(np.intp, casting="same_kind")
        return self.original.reduceat(array, indices, *given, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("original"), name)


def _as_wide_type(value: object) -> object:
    return np.int64 if value is int else value


def _is_narrow(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype == np.int32


def _make(function: Callable[..., Any], /, *given: Any, **options: Any) -> Any:
    made = function(*given, **options)
    # What the code passed in has to stay itself, since it may be changed in place.
    if _is_narrow(made) and not any(made is one for one in given):
        return made.astype(np.int64)
    return made


def _calculate(function: Callable[..., Any], /, *given: Any, **options: Any) -> Any:
    result = function(*given, **options)
    if given and _is_narrow(result) and not any(result is one for one in given):
        return function(np.asarray(given[0], np.int64), *given[1:], **options)
    return result


_REPLACED = {
    name: _Replaced(getattr(np, name), way)
    for names, way in ((_MAKERS, _make), (_ARITHMETIC, _calculate))
    for name in names
    if hasattr(np, name)
}
