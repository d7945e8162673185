"""Which files a piece of Python opens, and forgetting the modules among them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

_watchers: list[dict[Path, bool]] = []


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """On leaving, the set has each file that this process read before it wrote it."""
    _install_hook()
    read: set[Path] = set()
    opened: dict[Path, bool] = {}
    _watchers.append(opened)
    try:
        yield read
    finally:
        _watchers.pop()
    for path in (path for path, reading in opened.items() if reading):
        cached = path.parent.name == "__pycache__" and path.suffix == ".pyc"
        plain = cached and path.name.count(".") == 2
        read.add(Path(source_from_cache(path)) if plain else path)


@contextmanager
def imports_undone(folder: Path) -> Iterator[None]:
    """Leave no module from `folder` behind, to stand in for one that a copy lacks."""
    search_path, imported = sys.path.copy(), set(sys.modules)
    try:
        yield
    finally:
        sys.path[:] = search_path
        for name in sys.modules.keys() - imported:
            file = getattr(sys.modules[name], "__file__", None)
            if file and Path(file).resolve().is_relative_to(folder):
                del sys.modules[name]


@cache  # A hook cannot be removed, so there is one for all watchers.
def _install_hook() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watchers and not isinstance(arguments[0], int):
            name, _, flags = arguments
            path = Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))
            _watchers[-1].setdefault(path, not flags & (os.O_WRONLY | os.O_TRUNC))

    sys.addaudithook(note)
