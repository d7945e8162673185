"""The files, programs and environment variables that a solve really uses.

Python reports what it opens and launches as audit events. A program's own reading
cannot be watched, so whatever its command and its input files name is taken as read.
"""

import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from time import time
from typing import Any, NamedTuple

from nnmech.mechanics.sweep.digest import FUNCTION, empty_caches
from nnmech.mechanics.sweep.mentions import imports_in, in_file, in_package, words_in
from nnmech.mechanics.sweep.stamps import (
    MADE,
    REWRITTEN,
    SCRATCH,
    file_state,
    is_installed,
    stamp,
    variables,
)

_OPENS = {"open", "sqlite3.connect", "ctypes.dlopen"}
_EVENTS = {*_OPENS, "os.putenv", "os.rename", "os.system", "subprocess.Popen"}
#: People name these after a job, and no solver reads them for it.
_NOTES = ".ipynb", ".log", ".md", ".pdf", ".png"
#: By a sweep's start, what every row that this process solves for it has to report.
_begun: dict[float, dict[str, str]] = {}
_solves: list["_Solve"] = []
_thread = threading.local()


class Observed(NamedTuple):
    result: object
    #: The `stamp` of each file by its path, and of each variable as ``$NAME``.
    sources: dict[str, str]


@dataclass
class Watched:
    """A function whose every call also says what it used."""

    function: Callable[..., object]
    #: What its code names. Compiled code can open those without an audit event.
    named: list[str]
    start: float = field(default_factory=time)

    def __call__(self, /, **inputs: object) -> Observed:
        if self.start not in _begun:
            _listen()
            # A worker that replaces another imports the user's modules as they are now.
            modules = empty_caches(self.function)
            edited = any(self.start < file_state(m)[0] <= time() for m in modules)
            _begun[self.start] = {FUNCTION: REWRITTEN} if edited else {}
        solve = _Solve()
        for name in self.named:
            solve.meet(name)
        _solves.append(solve)
        try:
            result = self.function(**inputs)
        finally:
            _solves.remove(solve)
        return Observed(result, dict(solve.sources()) | _begun[self.start])


class _Solve:
    def __init__(self) -> None:
        self._start = time()
        #: Each file's state when it was first met, or `MADE` or `SCRATCH`.
        self._met: dict[str, object] = {}
        self._list = cache(_list)  #: Each folder is listed once for a launch.

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.putenv":
            self._met[f"${os.fsdecode(arguments[0])}"] = MADE
        elif event == "os.rename":
            self._write(Path(os.fsdecode(arguments[1])).resolve())
        elif event == "os.system":
            self._launch([os.fsdecode(arguments[0])], Path(), os.environ)
        elif event == "subprocess.Popen":
            program, command, folder, environment = arguments
            command = command if isinstance(command, list) else [command]
            words = [os.fsdecode(word) for word in [program, *command] if word]
            self._launch(
                words, Path(os.fsdecode(folder or "")), environment or os.environ
            )
        elif not is_installed(path := Path(os.fsdecode(arguments[0])).resolve()):
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                self._write(path)
            else:
                cached = path.parent.name == "__pycache__"
                self.meet(source_from_cache(path) if cached else str(path))

    def meet(self, name: str) -> None:
        if name.startswith("$"):
            self._met.setdefault(name, ())
        elif name not in self._met and _is_file(name):
            state = file_state(name)
            self._met[name] = MADE if self._start <= state[0] <= time() else state

    def sources(self) -> Iterator[tuple[str, str]]:
        for name, state in self._met.items():
            variable = name.startswith("$")
            if not (variable or _is_file(name)):
                continue
            if isinstance(state, str):
                yield name, state
            else:
                same = variable or file_state(name) == state
                yield name, stamp(name) if same else REWRITTEN

    def _write(self, path: Path) -> None:
        if self._met.get(str(path)) != MADE and "__pycache__" not in path.parts:
            # Workers that all missed a file may each make it.
            older = path.exists() and file_state(str(path))[0] < self._start
            self._met[str(path)] = SCRATCH if older else MADE

    def _launch(
        self, command: list[str], folder: Path, environment: Mapping[Any, Any]
    ) -> None:
        self._list.cache_clear()
        text = "\n".join(command)
        words = {*command, *words_in(text)}
        folders = {folder, *_folders(words, folder)}
        # Solvers are given a job's name, and add the suffix themselves.
        names = (n for f in folders for n in self._list(f) if not n.endswith(_NOTES))
        jobs = {name for name in names if name.rpartition(".")[0] in words}
        self._follow(words | jobs, folders, script=True)
        path = {os.fsdecode(k): v for k, v in environment.items()}.get("PYTHONPATH", "")
        libraries = {
            library
            for library in _folders(set(os.fsdecode(path).split(os.pathsep)), folder)
            if not any(name.endswith(".dist-info") for name in self._list(library))
        }
        named_outright = set(self._met)
        self._import(imports_in(text), folders | libraries)
        self._read_through(folder, folders, libraries, named_outright)

    def _read_through(
        self,
        folder: Path,
        folders: set[Path],
        libraries: set[Path],
        named_outright: set[str],
    ) -> None:
        """Meet what the files met so far mention, and what those mention in turn."""
        # Folders that only the environment leads to.
        foreign = {p.resolve() for p in libraries} - {*folder.resolve().parents}
        read: set[str] = set()
        while unread := self._met.keys() - read:
            read |= unread
            foreign -= {p.resolve() for p in folders}
            for name in filter(_is_file, unread):
                words, modules, script, roams = in_file(name, file_state(name))
                parents = Path(name).parents
                if name not in named_outright and _is_in(name, foreign):
                    words = set()  # A framework's thousands of words lead everywhere.
                elif not foreign.isdisjoint(parents):
                    foreign -= {*parents}
                    read.clear()
                # A script may work in a folder that it names, and so may what it runs.
                near = parents[: 2 if roams else 1]
                if roams and (named := _folders(words, folder, *near) - folders):
                    folders |= named
                    read.clear()
                self._follow(words, {*folders, *near}, script)
                self._import(modules, {*folders, *libraries, *parents})

    def _import(self, modules: set[str], folders: set[Path]) -> None:
        for folder in folders if modules else ():
            there = self._list(folder)
            found = (f"{folder}/{m}" for m in modules if m.partition("/")[0] in there)
            for name in filter(_is_file, found):
                self.meet(os.path.realpath(name))

    def _follow(self, words: set[str], folders: set[Path], script: bool) -> None:
        paths = [os.path.expanduser(w) for w in words if "/" in w or os.sep in w]  # noqa: PTH111
        lower = {word.lower() for word in words}
        found = [Path(p) for p in map(shutil.which, words if script else ()) if p]
        for folder in folders if words else ():
            found += map(folder.joinpath, paths)
            found += (folder / n for n in self._list(folder) if n.lower() in lower)
        for name in *map(os.path.realpath, filter(_is_file, found)), *variables(words):
            self.meet(name)


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and _solves and not getattr(_thread, "hearing", False):
        _thread.hearing = True
        try:
            for solve in _solves.copy():
                # A descriptor has no name, and a bad name is the function's to report.
                with suppress(OSError, TypeError, ValueError, RuntimeError):
                    solve.hear(event, arguments)
        finally:
            _thread.hearing = False


def _is_file(name: str | Path) -> bool:
    # `Path.is_file` raises for a long text. The system's own files change unasked.
    return os.path.isfile(name) and not str(name).startswith(("/proc/", "/sys/"))  # noqa: PTH113


def _folders(words: set[str], *starts: Path) -> set[Path]:
    """Those named, but for Python's own, which are vast."""
    named = filter(os.path.isdir, (s / word for s in starts for word in words))
    return {folder for folder in named if not is_installed(folder)}


def _is_in(name: str, libraries: set[Path]) -> bool:
    """Whether it is a module of a package in one of those folders."""
    return not libraries.isdisjoint(Path(name).parents) and in_package(name)


def _list(folder: Path) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))  # noqa: PTH208, since a `Path` for each is slow.
    return set()
