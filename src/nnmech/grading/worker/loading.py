"""Inside a worker: find the answers among a submission's files, and define them."""

import __future__

import ast
import builtins
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from nnmech.grading.worker.script import Statement, read_cell
from nnmech.grading.worker.slicing import Script
from nnmech.grading.worker.supervision import CpuTimer, OutOfTime, explain

#: Packages that a fork server will import on request, to save each worker the time.
SHARED = ("matplotlib", "nnmech", "numpy", "pandas", "scipy", "skfem", "sklearn")


def import_shared(name: str) -> None:
    """Import a public module of a trusted library. The name comes from a student."""
    package, _, member = name.partition(".")
    public = member[:1] != "_" and "." not in member and "test" not in member
    if package in SHARED and public:
        with suppress(Exception):
            import_module(package)
            import_module(name)


class Program(MetaPathFinder, Loader):
    """A submission's files, which can also import one another."""

    def __init__(self, files: Mapping[str, Mapping[str, str]], timer: CpuTimer) -> None:
        self.places = {place for cells in files.values() for place in cells}
        self.functions: dict[str, Any] = {}
        self._timer = timer
        self._scripts = {
            name: Script([one for cell in cells.items() for one in read_cell(*cell)])
            for name, cells in files.items()
        }
        self._modules = {
            # Canvas renames a second upload of helpers.py to helpers-1.py.
            PurePosixPath(name).stem.partition("-")[0]: script
            for name, script in self._scripts.items()
            if name.endswith(".py")
        }
        self._fatal: Mapping[str, str] = {}
        self._failed: list[Statement] = []
        sys.meta_path.append(self)
        vars(builtins).update(display=print, get_ipython=_IPythonStub)

    def libraries_for(self, names: Mapping[str, str]) -> list[str]:
        """The shared libraries that these answers import, if not loaded yet."""
        imported = {
            ".".join(module.split(".")[:2])
            for script, wanted in self._plan(names).items()
            for statement in script.needed_for(wanted)
            for module in _imports(statement.node)
        }
        shared = (name for name in imported if name.partition(".")[0] in SHARED)
        return sorted(name for name in shared if not _is_loaded(name))

    def load(
        self,
        names: Mapping[str, str],
        fatal: Mapping[str, str],
        notify: Callable[[str], None],
    ) -> dict[str, dict[str, str]]:
        """Define the functions `names`, and say where each is and if it is broken.

        `names` maps each to its code in the starter. `fatal` holds the statements that
        ended an earlier worker, with the reason. `notify` is told of each
        statement before it runs.
        """
        self._fatal, self._failed = fatal, []
        for script, wanted in self._plan(names).items():
            module = sys.modules["answer"] = ModuleType("answer")
            self._run(script, wanted, vars(module), notify)
            self.functions |= {name: vars(module).get(name) for name in wanted}
        report = {}
        for name in names:
            if not (source := self._source(name, names[name])):
                continue
            rank, statement, _ = source
            report[name] = {"where": statement.where, "blank": "" if rank else "yes"}
            if rank and (statement.error or not callable(self.functions[name])):
                problem = statement.error or f"{statement.where}: not a function"
                report[name]["error"] = problem
        return report

    def cause_of(self, error: BaseException) -> str:
        """For a missing name, the failure of the statement that should have set it."""
        if isinstance(error, NameError):
            for statement in reversed(self._failed):
                if error.name in Script([statement]).names:
                    return (
                        f"\n{error.name} was never set, because of:\n{statement.error}"
                    )
        return ""

    def find_spec(
        self, name: str, path: object, target: object = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self._modules else None

    def exec_module(self, module: ModuleType) -> None:
        script = self._modules[module.__name__]
        # Nothing says which names the importer wants, so take all that they ever use.
        wanted = script.names & set().union(
            *(s.mentions for s in self._scripts.values() if s is not script)
        )
        self._run(script, sorted(wanted), vars(module), None)

    def _source(self, name: str, blank: str) -> tuple[int, Statement, Script] | None:
        candidates = [
            (*definition, script)
            for script in reversed(self._scripts.values())
            if (definition := script.definition(name, blank))
        ]
        return max(candidates, key=lambda candidate: candidate[0], default=None)

    def _plan(self, names: Mapping[str, str]) -> dict[Script, list[str]]:
        plan: dict[Script, list[str]] = {}
        for name in names:
            if (source := self._source(name, names[name])) and source[0]:
                plan.setdefault(source[2], []).append(name)
        return plan

    def _run(
        self,
        script: Script,
        wanted: Sequence[str],
        namespace: dict[str, Any],
        notify: Callable[[str], None] | None,
    ) -> None:
        namespace["__file__"] = f"{namespace['__name__']}.py"
        for statement in script.needed_for(wanted):
            before = {n: namespace[n] for n in wanted if callable(namespace.get(n))}
            statement.error = self._fatal.get(statement.where, statement.error)
            if statement.node and not statement.error:
                try:
                    if notify:
                        notify(statement.where)
                        with self._timer.running():
                            _execute(statement, namespace)
                    else:  # An import, on the time of the statement that asked for it.
                        _execute(statement, namespace)
                except BaseException as error:
                    statement.error = explain(error, self.places) + self.cause_of(error)
                    if isinstance(error, OutOfTime) and not notify:
                        raise
            if statement.error:
                self._failed.append(statement)
            # `rmse = rmse(a, b)` in a later cell is a slip, not a new definition.
            namespace |= {
                n: f for n, f in before.items() if not callable(namespace.get(n))
            }


class _IPythonStub:
    """Stands for IPython in a notebook that was exported as a script."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments, **options: None


def _execute(statement: Statement, namespace: dict[str, Any]) -> None:
    assert statement.node
    module = ast.Module([statement.node], [])
    # Annotations stay unevaluated, so a wrong one cannot cost a right answer.
    flags = __future__.annotations.compiler_flag
    exec(compile(module, statement.place, "exec", flags), namespace)


def _imports(statement: ast.stmt | None) -> Iterator[str]:
    for node in ast.walk(statement) if statement else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _is_loaded(name: str) -> bool:
    package, _, member = name.partition(".")
    known = vars(sys.modules[package]) if package in sys.modules else {}
    return name in sys.modules or member in known or (member == "*" and bool(known))
