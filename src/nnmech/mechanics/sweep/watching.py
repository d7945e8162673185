"""The files, programs and environment variables that a solve really uses.

Python reports what it opens and launches as audit events. A program's own reading
cannot be watched, so whatever its command and its input files name is taken as read.
"""

import hashlib
import os
import re
import shutil
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from time import time
from typing import Any, NamedTuple

#: In place of a digest: the solve made the file, or it changed while the solve ran.
MADE, REWRITTEN = "made", "rewritten"
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))

_OPENS = {"open", "sqlite3.connect", "ctypes.dlopen"}
_EVENTS = {*_OPENS, "os.putenv", "os.system", "subprocess.Popen"}
_NUMBERS = re.compile(rb"^[-+.,\dEe \t\r]*\n", re.MULTILINE)
_QUOTED = re.compile(r"""(?<=["'=])[^"'=\r\n]+""")
_WORD = re.compile(r"""[^\s"'=,;<>()\[\]{}|&$%]+""")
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

    def __call__(self, /, **inputs: object) -> Observed:
        _listen()
        solve = _Solve()
        for name in self.named:
            solve.meet(name)
        _solves.append(solve)
        try:
            result = self.function(**inputs)
        finally:
            _solves.remove(solve)
        return Observed(result, dict(solve.sources()))


def stamp(name: str) -> str:
    """The digest of a file or a variable, which is empty if there is none."""
    if name.startswith("$"):
        value = os.environ.get(name[1:])
        return "" if value is None else hashlib.sha256(os.fsencode(value)).hexdigest()
    with suppress(OSError):
        return _file_digest(name, _state(name))
    return ""


def variables(words: set[str]) -> list[str]:
    # What the PATH leads to is watched, and the rest of it differs between terminals.
    return [f"${word}" for word in words.intersection(os.environ) - {"PATH"}]


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"}.intersection(path.parts)) or any(
        map(path.is_relative_to, [STANDARD_LIBRARY, Path(__file__).parents[2]])
    )


class _Solve:
    def __init__(self) -> None:
        self._start = time()
        #: Each file's state when it was first met, or None if this solve made it.
        self._met: dict[str, object] = {}

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.putenv":
            self._met[f"${os.fsdecode(arguments[0])}"] = None
        elif event == "os.system":
            self._launch([os.fsdecode(arguments[0])], Path())
        elif event == "subprocess.Popen":
            program, command, folder, _ = arguments
            command = command if isinstance(command, list) else [command]
            words = [os.fsdecode(word) for word in [program, *command] if word]
            self._launch(words, Path(os.fsdecode(folder or "")))
        elif not is_installed(path := Path(os.fsdecode(arguments[0])).resolve()):
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
                self._met[str(path)] = None
            else:
                cached = path.parent.name == "__pycache__"
                self.meet(source_from_cache(path) if cached else str(path))

    def meet(self, name: str) -> None:
        if name.startswith("$"):
            self._met.setdefault(name, ())
        elif name not in self._met and _is_file(name):
            state = _state(name)
            self._met[name] = None if self._start <= state[0] <= time() else state

    def sources(self) -> Iterator[tuple[str, str]]:
        for name, state in self._met.items():
            if name.startswith("$"):
                yield name, MADE if state is None else stamp(name)
            elif _is_file(name):
                if state is None:
                    yield name, MADE
                else:
                    yield name, stamp(name) if _state(name) == state else REWRITTEN

    def _launch(self, command: list[str], folder: Path) -> None:
        words = {*command, *_words("\n".join(command))}
        folders = {folder, *filter(os.path.isdir, map(folder.joinpath, words))}
        # Solvers are given a job's name, and add the suffix themselves.
        jobs = {n for f in folders for n in _list(f) if n.rpartition(".")[0] in words}
        self._follow(words | jobs, folders, script=True)
        read: set[str] = set()
        while unread := self._met.keys() - read:
            read |= unread
            for name in filter(_is_file, unread):
                words, script = _words_in(name, _state(name))
                self._follow(words, {*folders, Path(name).parent}, script)

    def _follow(self, words: set[str], folders: set[Path], script: bool) -> None:
        paths = [word for word in words if "/" in word or os.sep in word]
        lower = {word.lower() for word in words}
        found = [Path(p) for p in map(shutil.which, words if script else ()) if p]
        for folder in folders if words else ():
            found += map(folder.joinpath, paths)
            found += (folder / name for name in _list(folder) if name.lower() in lower)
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


def _list(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208, since a `Path` for each is slow.
    return []


def _state(name: str) -> tuple[float, float, int]:
    found = Path(name).stat()
    return found.st_mtime, found.st_ctime, found.st_size


@lru_cache(maxsize=2**16)
def _file_digest(name: str, state: object) -> str:
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache
def _words_in(name: str, state: object) -> tuple[set[str], bool]:
    """The words of a text file, and whether it is a script."""
    with suppress(OSError), Path(name).open("rb") as file:
        if b"\0" not in (start := file.read(1024)):
            text = _NUMBERS.sub(b"", start + file.read())
            script = start.startswith(b"#!") or name.endswith((".sh", ".bat", ".cmd"))
            return _words(text.decode(errors="replace")), script
    return set(), False


def _words(text: str) -> set[str]:
    return {*_WORD.findall(text), *map(str.strip, _QUOTED.findall(text))} - {""}
