"""Digests of the code and values that a sweep's function reaches.

They only decide how many rows are solved again. A needless change costs time, never a
table, so whatever is in doubt counts as a change.
"""

import dis
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from io import IOBase
from itertools import pairwise
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir
from threading import Lock, RLock
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from weakref import WeakKeyDictionary

import psutil

from nnmech.mechanics.sweep.stamps import is_installed, stamp, variables

FUNCTION = "the function"
#: A temporary folder has another name in each run.
_TEMPORARY = re.compile(rf"(?<=^{re.escape(gettempdir() + os.sep)}tmp)\w{{8}}\b")
#: Their state changes no result, or is watched by name.
_IGNORED = type(Lock()), type(RLock()), WeakKeyDictionary, type(os.environ)


def describe(
    function: object, portable: Callable[[str], str]
) -> tuple[dict[str, str], list[str]]:
    """Digests of a function and its packages, and the files and variables named.

    An absolute path counts by its `portable` name, so that a study can be moved.
    """
    describer = _Describer(portable)
    try:
        describer.dump(function)
    except Exception:  # Pickling runs the code of any object that it meets.
        return {f"{FUNCTION}, which holds what cannot be compared,": token_hex()}, []
    digests = {f"the package {n}": _package_digest(n) for n in describer.packages}
    # A notebook keeps a module as it was imported, while workers read the file.
    describer.texts |= {
        file
        for file in describer.modules
        if not file.endswith(".py")  # Compiled, so that no code can be seen.
        or Path(file).stat().st_mtime > psutil.Process().create_time()
    }
    files = map(os.path.realpath, filter(os.path.isfile, describer.texts))
    named = [*files, *variables(describer.texts)]
    return digests | {FUNCTION: describer.digest.hexdigest()}, named


def empty_caches(function: object) -> set[str]:
    """Make a function read its files again, and return those of its own modules."""
    describer = _Describer(str)
    with suppress(Exception):  # `describe` has then counted it as changed.
        describer.dump(function)
    for clear in describer.caches:
        clear()
    return describer.modules


class _Describer(pickle.Pickler):
    """Writes the user's code by its content, where a pickle would have its name."""

    def __init__(self, portable: Callable[[str], str]) -> None:
        self.digest, self.portable = hashlib.sha256(), portable
        super().__init__(SimpleNamespace(write=self.digest.update), protocol=4)
        self.texts: set[str] = set()
        self.packages: set[str] = set()
        self.modules: set[str] = set()
        self.caches: list[Callable[[], object]] = []
        self.seen: dict[object, int] = {}

    def persistent_id(self, thing: object) -> object:
        if isinstance(thing, str | Path):
            self.texts.add(str(thing))
            text = _TEMPORARY.sub("", str(thing))
            return self.portable(text).encode(errors="replace")
        if isinstance(thing, set | frozenset):  # Their order differs from run to run.
            return sorted(thing, key=repr)
        if isinstance(thing, MappingProxyType):
            return dict(thing)
        if isinstance(thing, _IGNORED) or (
            isinstance(thing, IOBase) and (thing.closed or not thing.readable())
        ):
            return 0
        if isinstance(thing, CodeType):
            folder = Path(thing.co_filename).parent
            self.texts |= {str(folder / c) for c in thing.co_consts if type(c) is str}
            steps = [[s.opcode, s.argval] for s in dis.get_instructions(thing)]
            # The steps hold each text that is used, which a docstring is not.
            others = [c for c in thing.co_consts if type(c) is tuple]
            return [" ".join(thing.co_varnames), thing.co_exceptiontable, steps, others]
        if isinstance(thing, FunctionType | type | ModuleType):
            if thing in self.seen:
                return self.seen[thing]
            self.seen[thing] = len(self.seen)
            return self._parts(thing)
        if isinstance(thing, property | cached_property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        wraps = callable(thing) or isinstance(thing, classmethod)
        if wraps and not isinstance(thing, MethodType):
            if inner := getattr(thing, "__wrapped__", None):
                self.caches.append(getattr(thing, "cache_clear", bool))
                return [inner, getattr(thing, "__dict__", None)]
            self._is_own(getattr(thing, "__module__", None) or "builtins")
        return None

    def _parts(self, thing: FunctionType | type | ModuleType) -> list[object]:
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        made_to_order = "<locals>" in getattr(thing, "__qualname__", "")
        if not self._is_own(module or "") and not made_to_order:
            return [f"{module} {thing.__name__}".encode()]
        if not isinstance(thing, FunctionType):
            return [
                *getattr(thing, "__bases__", ()),
                *(
                    [name.encode(), value]
                    for name, value in vars(thing).items()
                    if name != "_abc_impl"
                    and (not name.startswith("__") or isinstance(value, FunctionType))
                ),
            ]
        parts: list[object] = [thing.__code__, vars(thing)]
        parts += [thing.__defaults__, thing.__kwdefaults__]
        parts += [cell.cell_contents for cell in thing.__closure__ or ()]
        for before, step in pairwise(_instructions(thing.__code__)):
            name = step.argval
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name != "__file__":
                parts.append(thing.__globals__.get(name))
            elif step.opname == "IMPORT_NAME" and self._is_own(name):
                # The step before holds the names after `import`, which may be modules.
                parts.append(__import__(name, fromlist=before.argval or ()))
        return parts

    def _is_own(self, module: str) -> bool:
        """Whether it is the user's to edit. An installed package is noted."""
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names:
            return False
        if package == "__main__" or not (spec := _spec(package)):
            return True
        if any(map(is_installed, _places(spec))):
            self.packages.add(package)
            return False
        file = getattr(sys.modules.get(module), "__file__", None)
        self.modules.update(filter(os.path.isfile, [file or ""]))
        return True


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _spec(package: str) -> ModuleSpec | None:
    if package in sys.modules:
        return sys.modules[package].__spec__
    return find_spec(package) if package else None


def _places(spec: ModuleSpec) -> list[Path]:
    return [Path(p) for p in spec.submodule_search_locations or [spec.origin or ""]]


def _package_digest(package: str) -> str:
    """By content, since a package can change and keep its version."""
    spec = _spec(package)
    assert spec
    paths = (path for place in _places(spec) for path in [place, *place.rglob("*")])
    stamps = (stamp(str(p)) for p in paths if "__pycache__" not in p.parts)
    return hashlib.sha256("".join(sorted(stamps)).encode()).hexdigest()
