"""Keeps what a student's code does to Python from the checks, in one interpreter.

This is against slips such as `np.random.seed = 0`, which would otherwise change what
the checks expect, and every later score. It is no protection: in a web page, students
can deceive only themselves.
"""

import builtins
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from importlib import import_module
from operator import is_
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from nnmech.grading.browser.integers import importer
from nnmech.grading.browser.modules import OwnLibrary

T = TypeVar("T")

#: Modules that both sides use.
_SHARED = (
    *("builtins", "glob", "math", "os.path", "random", "sys", "warnings"),
    *("numpy", "numpy.linalg", "numpy.random"),
)
_ABSENT = object()


class _Settings(NamedTuple):
    """What Python keeps elsewhere than in a module's attributes."""

    folder: Path
    on_interrupt: Any
    recursion_limit: int
    trace: Any = None
    profile: Any = None


class Surroundings:
    """Python as one student's code has left it, which holds only while that runs."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._context = folder, Context()
        self._modules = dict(sys.modules)
        self._owners, self._library = shared_namespaces(), OwnLibrary()
        #: What the side that is not running would have in place of what is there.
        self._other = _Settings(folder, signal.SIG_IGN, sys.getrecursionlimit())
        self._changes: list[tuple[object, str, object]] = [
            (owner, name, getattr(owner, name).copy())
            for owner, name in (
                (sys, "argv"),
                (sys, "meta_path"),
                (sys, "path"),
                (warnings, "filters"),
            )
        ]
        self._changes.append((builtins, "__import__", importer()))

    def run(self, function: Callable[[], T]) -> T:
        """Call something on the student's side."""
        self._enter()
        try:
            # NumPy keeps its handling of errors and its print options in the context.
            return self._context.run(function)
        finally:
            self._leave()

    @contextmanager
    def left(self) -> Iterator[None]:
        """Go back to the checks' side for a while, in the midst of `run`."""
        self._leave()
        try:
            yield
        finally:
            self._enter()

    def close(self) -> None:
        """Forget the student's modules, and bring back any that they hid.

        Those of Python's own that nothing else had loaded count as the student's.
        """
        for name, module in list(sys.modules.items()):
            if module is not (before := self._modules.get(name)):
                file = getattr(module, "__file__", None)
                package = name.partition(".")[0]
                standard = package in sys.stdlib_module_names
                standard &= package not in self._modules
                if file and (standard or Path(file).is_relative_to(self._folder)):
                    del sys.modules[name]
                    sys.modules.update({name: before} if before else {})

    def _enter(self) -> None:
        self._ours = [dict(vars(owner)) for owner in self._owners]
        for change in self._changes:
            _put(*change)
        self._library.swap()
        self._other = _switch_to(self._other)

    def _leave(self) -> None:
        self._other = _switch_to(self._other)
        self._library.swap()
        self._changes = []
        for owner, ours in zip(self._owners, self._ours, strict=True):
            theirs = vars(owner)
            if len(theirs) == len(ours) and all(
                map(is_, theirs.values(), ours.values())
            ):
                continue
            for name in theirs.keys() | ours.keys():
                new, old = theirs.get(name, _ABSENT), ours.get(name, _ABSENT)
                # An import adds a submodule only once, so that has to stay.
                imported = old is _ABSENT and isinstance(new, ModuleType)
                if new is not old and not imported:
                    self._changes.append((owner, name, new))
                    _put(owner, name, old)


def shared_namespaces() -> list[object]:
    """The modules and classes whose attributes each side has for itself."""
    # A worker watches the last two for what an answer looks up.
    return [*map(import_module, _SHARED), Path, type(os.environ)]


def _put(owner: object, name: str, value: object) -> None:
    if value is _ABSENT:
        with suppress(AttributeError):
            delattr(owner, name)
    else:
        setattr(owner, name, value)


def _switch_to(new: _Settings) -> _Settings:
    """Return the settings that held until now."""
    # First, so that the time of the student's code cannot run out in here.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    limit = sys.getrecursionlimit()
    old = _Settings(Path.cwd(), on_interrupt, limit, sys.gettrace(), sys.getprofile())
    os.chdir(new.folder)
    sys.setrecursionlimit(new.recursion_limit)
    sys.settrace(new.trace)
    sys.setprofile(new.profile)
    signal.signal(signal.SIGINT, new.on_interrupt)
    return old
