"""Whole numbers of 64 bits for a student's code, as on the computer that marks it.

In a web page NumPy's have 32, so `np.array([2000]) ** 3` would overflow without a word.
NumPy has no setting for that, so the functions that make or multiply such numbers are
replaced. They act as ever when NumPy or the library calls them.
"""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import numpy as np

_MAKERS = (
    *("arange", "array", "asanyarray", "asarray", "atleast_1d", "atleast_2d"),
    *("empty", "eye", "fromiter", "full", "linspace", "ones", "zeros"),
    *("empty_like", "full_like", "ones_like", "zeros_like"),
    *("append", "column_stack", "concatenate", "hstack", "stack", "tile", "vstack"),
    *("abs", "diff", "max", "maximum", "min", "minimum", "sort", "where"),
)
_ARITHMETIC = (
    *("add", "cumprod", "cumsum", "dot", "inner", "matmul", "multiply", "outer"),
    *("pow", "power", "prod", "square", "subtract", "sum"),
)


def replacements() -> dict[str, object]:
    """By their names in NumPy; none if its whole numbers have 64 bits already."""
    if np.int_ is np.int64:
        return {}
    ways = dict.fromkeys(_MAKERS, _make) | dict.fromkeys(_ARITHMETIC, _calculate)
    return {name: _Replaced(getattr(np, name), way) for name, way in ways.items()}


class _Replaced:
    """Has the attributes of the original, such as the `outer` of `np.multiply`."""

    def __init__(self, original: Any, way: Callable[..., Any]) -> None:
        self._original, self._wide = original, partial(way, original)
        update_wrapper(self, original, updated=())

    def __call__(self, /, *given: Any, **options: Any) -> Any:
        frame = inspect.currentframe()
        caller = frame.f_back.f_globals if frame and frame.f_back else {}
        if caller.get("__name__") not in ("__main__", "__answer__"):
            return self._original(*given, **options)
        given = tuple(map(_as_wide_type, given))
        options = {name: _as_wide_type(value) for name, value in options.items()}
        typed = any(isinstance(one, type | np.dtype | str) for one in given)
        as_asked = typed or options.get("dtype") or options.get("out") is not None
        return (self._original if as_asked else self._wide)(*given, **options)

    def reduceat(self, array: Any, indices: Any, *given: Any, **options: Any) -> Any:
        """Unlike other indices, these must be no wider than an address."""
        indices = np.asarray(indices).astype(np.intp, casting="same_kind")
        return self._original.reduceat(array, indices, *given, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__.get("_original"), name)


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
