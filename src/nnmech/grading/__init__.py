"""Runs exercises, and knows nothing about any particular one.

An exercise's checks need only the three functions exported here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnmech.grading.expectations import expect, numbers, require

__all__ = ["expect", "numbers", "require"]


def __getattr__(name: str) -> Any:
    # A student's process imports this package too, and is to hold none of the checks.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("nnmech.grading.expectations"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
