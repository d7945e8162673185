"""Libraries that a fork server has imported, and that stay unseen until imported again.

A worker must find Python as if nobody had been graded before it. If `import matplotlib`
gave `matplotlib.pyplot` because an earlier student asked for that, a mark would depend
on the order. So the server notes what each module imports, and takes the modules out of
`sys.modules`. An import then brings back just those that it would have loaded.
"""

import builtins
import importlib
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import (
    ExtensionFileLoader,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from importlib.util import resolve_name
from itertools import islice
from types import ModuleType
from typing import Any


class Preloaded(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.asked: set[str] = set()  #: The names that `add` was given.
        self._hidden: dict[str, ModuleType] = {}
        #: Those that are an attribute of their package. A function may have the name.
        self._attached: set[str] = set()
        self._needs = defaultdict[str, set[str]](set)
        self._running: list[str] = []  #: Modules being run, the innermost last.

    def add(self, names: Sequence[str], load: Callable[[str], None]) -> None:
        """In the server, `load` each library and hide all that came with it."""
        seen = set(sys.modules)
        self._reveal(*self._hidden)
        with self._noting_imports():
            for name in names:
                load(name)
        self.asked.update(names)
        self._hide(sys.modules.keys() - seen)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self._hidden:
            return None
        original = getattr(self._hidden[name], "__spec__", None)
        if "." not in name and original and original.has_location:
            first = PathFinder.find_spec(name)
            if first and first.origin != original.origin:
                return None  # The student has a file of that name.
        # Some code asks only where a package is.
        spec = ModuleSpec(name, self, origin=getattr(original, "origin", None))
        spec.submodule_search_locations = getattr(self._hidden[name], "__path__", None)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Python hands the importer whatever this leaves in `sys.modules`."""
        del sys.modules[module.__name__]
        self._reveal(module.__name__)

    def _hide(self, names: set[str]) -> None:
        for name in names:
            package, _, member = name.rpartition(".")
            members = getattr(sys.modules.get(package), "__dict__", {})
            if member in members and members[member] is sys.modules[name]:
                self._attached.add(name)
                del members[member]
        self._hidden = {name: sys.modules.pop(name) for name in names}

    def _reveal(self, *names: str) -> None:
        waiting, revealed = list(names), []
        while waiting:
            if (name := waiting.pop()) in self._hidden:
                sys.modules.setdefault(name, self._hidden.pop(name))
                revealed.append(name)
                waiting += [name.rpartition(".")[0], *self._needs.get(name, ())]
        for name in self._attached.intersection(revealed):
            package, _, member = name.rpartition(".")
            vars(sys.modules[package])[member] = sys.modules[name]

    @contextmanager
    def _noting_imports(self) -> Iterator[None]:
        statement, function = builtins.__import__, importlib.import_module

        def by_statement(
            name: str,
            globals: Any = None,
            locals: Any = None,
            fromlist: Any = (),
            level: int = 0,
        ) -> Any:
            module = statement(name, globals, locals, fromlist, level)
            full = module.__name__ if level else name
            members = [*(fromlist or ())]
            members += getattr(module, "__all__", ()) if "*" in members else ()
            self._note(full, *(f"{full}.{member}" for member in members))
            return module

        def by_function(name: str, package: str | None = None) -> ModuleType:
            module = function(name, package)
            self._note(resolve_name(name, package))
            return module

        with ExitStack() as undo:
            for owner, name, replacement in (
                (builtins, "__import__", by_statement),
                (importlib, "import_module", by_function),
                *(
                    (loader, "exec_module", self._noting_run(loader.exec_module))
                    for loader in (SourceFileLoader, ExtensionFileLoader)
                ),
            ):
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, replacement)
            yield

    def _noting_run(self, run: Callable[..., None]) -> Callable[..., None]:
        def noting(loader: Loader, module: ModuleType) -> None:
            self._running.append(module.__name__)
            before = len(sys.modules)
            try:
                run(loader, module)
                # Compiled code imports unseen, and some modules enter others by hand.
                added = max(len(sys.modules) - before, 0)
                self._note(*islice(reversed(sys.modules), added))
                if isinstance(loader, ExtensionFileLoader):
                    self._note(*map(_home, list(vars(module).values())))
            finally:
                self._running.pop()

        return noting

    def _note(self, *names: str) -> None:
        if self._running:
            self._needs[self._running[-1]].update(filter(sys.modules.get, names))


def _home(member: object) -> str:
    """The name of a module, or of the one that defines `member`."""
    is_module = isinstance(member, ModuleType)
    return str(getattr(member, "__name__" if is_module else "__module__", ""))


#: Empty, except in a fork server and its workers.
PRELOADED = Preloaded()
