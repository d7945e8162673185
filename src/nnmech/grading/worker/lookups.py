"""Inside a worker: what a student's code looked for on the computer, and did not find.

Such a search raises no error, or one that looks like any other, and yet it may have
succeeded where the code was written.
"""

import glob
import inspect
import os
import sys
from collections.abc import Callable, Collection
from functools import cache, wraps
from pathlib import Path
from typing import Any

#: Modules that search only when they are asked to. Others have searches of their own.
_GO_BETWEENS = {"os", "collections", "pathlib", "configparser", "codecs"}


@cache
def _audit_handlers() -> list[Callable[[str, tuple[Any, ...]], None]]:
    """A hook cannot be removed, so the workers of one web page take turns at one."""
    handlers: list[Callable[[str, tuple[Any, ...]], None]] = []
    sys.addaudithook(lambda event, given: handlers and handlers[0](event, given))
    return handlers


class Lookups:
    """Watches the searches for files and environment variables made from `places`."""

    def __init__(self, places: Collection[str]) -> None:
        self._places = places
        #: Each doubt, and a way to tell whether the thing is there by now.
        self._misses: dict[str, Callable[[], object]] = {}
        for owner, names in (
            (os.path, ("exists", "isfile", "isdir")),
            (Path, ("exists", "is_file", "is_dir")),
            (glob, ("glob",)),
        ):
            for name in names:
                setattr(owner, name, self._watched(getattr(owner, name)))
        self._watch_environment(type(os.environ))
        _audit_handlers()[:] = [self._on_event]

    def take(self) -> str:
        """A doubt about a search since last asked, unless the code made the thing."""
        misses, self._misses = self._misses, {}
        return next((doubt for doubt, found in misses.items() if not found()), "")

    def _watched(self, search: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(search)
        def watched(*given: Any, **options: Any) -> Any:
            if not (result := search(*given, **options)) and given:
                self._note(str(given[0]), lambda: search(*given, **options))
            return result

        return watched

    def _watch_environment(self, kind: Any) -> None:
        look_up = kind.__getitem__

        def watched(environment: Any, name: str) -> Any:
            try:
                return look_up(environment, name)
            except KeyError:
                what = f"the environment variable {name}"
                self._note(what, lambda: name in environment)
                raise

        kind.__getitem__ = watched

    def _on_event(self, event: str, given: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(path := given[0], str | Path):
            reads = not given[2] & os.O_CREAT
            if reads and "\0" not in str(path) and not os.access(path, os.F_OK):
                self._note(str(path), lambda: os.access(path, os.F_OK))

    def _note(self, what: str, found: Callable[[], object]) -> None:
        frame = inspect.currentframe()
        while frame and (place := frame.f_code.co_filename) not in self._places:
            module = str(frame.f_globals.get("__name__"))
            if module != __name__ and module.partition(".")[0] not in _GO_BETWEENS:
                return
            frame = frame.f_back
        if frame and len(self._misses) < 100:
            where = f"{place}, line {frame.f_lineno}"
            doubt = f"{where} looks for {what[:200]}, which the grader does not have."
            self._misses[doubt] = found
