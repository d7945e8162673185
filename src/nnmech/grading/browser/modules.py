"""Keeps one check or run from the next, in a Python that lasts as long as its page."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import is_
from types import ModuleType

_GRADER = "nnmech.grading"


class OwnLibrary:
    """A student's code imports `nnmech` anew, and so can change only its own copy."""

    def __init__(self) -> None:
        self._other: dict[str, ModuleType] = {}

    def swap(self) -> None:
        """Put the copy of the other side in place of the one that is there."""
        ours = [name for name in list(sys.modules) if name[:6] == "nnmech"]
        taken = {n: sys.modules.pop(n) for n in ours if not n.startswith(_GRADER)}
        sys.modules.update(self._other)
        self._other = taken


@contextmanager
def changes_undone() -> Iterator[None]:
    """Give every module's names their earlier values, and so too the environment."""
    modules, environment = dict(sys.modules), dict(os.environ)
    before = [
        (vars(m), dict(vars(m))) for m in modules.values() if hasattr(m, "__dict__")
    ]
    try:
        yield
    finally:
        for now, earlier in before:
            if len(now) < len(earlier) or not all(
                map(is_, now.values(), earlier.values())
            ):
                now.update(earlier)
        os.environ.clear()
        os.environ.update(environment)
