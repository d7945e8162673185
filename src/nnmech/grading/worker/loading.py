"""Inside a worker: run a submission's files, and say what became of each answer."""

import builtins
import os
import re
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from importlib import import_module, invalidate_caches
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from nnmech.grading.worker.diagnosis import SHARED, Failure, diagnose, missing_name
from nnmech.grading.worker.magics import Shell
from nnmech.grading.worker.script import Statement, read_file
from nnmech.grading.worker.slicing import Script
from nnmech.grading.worker.submission import Rank, Submission, rank, slip_after
from nnmech.grading.worker.supervision import CpuTimer, OutOfTime

#: A whole file may take this many times the limit on one statement.
_TIMES_THE_LIMIT = 6


class Program(MetaPathFinder, Loader):
    """Runs files statement by statement, so that one that fails costs only itself."""

    def __init__(self, submission: Submission, timer: CpuTimer) -> None:
        self._submission, self._timer = submission, timer
        self._places = {place for file in submission.files.values() for place in file}
        self._answers: dict[str, tuple[Any, Path]] = {}
        self._path = list(sys.path)
        self._whole = False
        self._fatal: Mapping[str, Sequence[str]] = {}
        self._failed: list[tuple[set[str], Failure]] = []
        self._doubts: list[str] = []
        self._imported: set[str] = set()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        shell = Shell(self._run_file)
        vars(builtins).update(display=print, get_ipython=lambda: shell)

    def load(
        self,
        names: Mapping[str, str],
        version: int,
        whole: bool,
        fatal: Mapping[str, Sequence[str]],
        notify: Callable[[str], None],
    ) -> dict[str, Any]:
        """Define one version of `names`, each given with its code in the starter.

        If `whole`, its files are run from top to bottom as the main program. `fatal`
        holds the failures of the statements that ended an earlier worker. `notify` is
        told of each statement before it runs.
        """
        self._whole, self._fatal, self._failed, self._doubts = whole, fatal, [], []
        submission = self._submission
        submission.lay_out()
        versions = submission.versions(names)
        sources = versions[version]
        found = {n: self._missing(n, names) for n in names if n not in sources}
        stands_alone, ran_all, notes = not submission.has_data, True, []
        for file in dict.fromkeys(sources.values()):
            script = submission.scripts[file]
            wanted = {n: names[n] for n in sources if sources[n] == file}
            namespace = self._main_module(file)
            binders = self._run(script, wanted, namespace, notify)
            for name, blank in wanted.items():
                self._answers[name] = namespace.get(name), Path.cwd()
                found[name] = self._state(script, name, blank, binders.get(name))
            stands_alone &= script.stands_alone(wanted, submission.modules)
            needed = script.needed_for(wanted, main=False)
            ran_all &= len(needed) == len(script.statements)
            ran_all &= not any(map(submission.is_imported, submission.files))
            slips = (s.unreadable for s in script.statements if s.place == file)
            if slip := next(filter(None, slips), None):
                notes.append(f"Python cannot run {file} as it stands:\n{slip.error}")
        written = (sources[n] for n in sources if found[n][0] in ("ready", "broken"))
        return {
            "found": found,
            "source": " and ".join(dict.fromkeys(written)),
            "versions": len(versions),
            "stands_alone": stands_alone,
            "ran_all": ran_all,
            "notes": notes,
            "doubts": list(dict.fromkeys(filter(None, self._doubts))),
        }

    def enter(self, name: str) -> Any:
        """An answer, with the current folder as its file left it."""
        answer, folder = self._answers[name]
        os.chdir(folder)
        return answer

    def explain(self, error: BaseException) -> Failure:
        """With, for a missing name, the failure of what should have set it."""
        failure, name = diagnose(error, self._places), missing_name(error)
        for binds, cause in reversed(self._failed):
            if name in binds or (name and "*" in binds):
                why = f"{name} was never set, because of:\n{cause.error}"
                return cause._replace(error=f"{failure.error}\n{why}")
        return failure

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name == "tqdm.notebook":  # Its bars need a browser.
            return ModuleSpec(name, self)
        spec = PathFinder.find_spec(name, path)
        if spec:
            origin = Path(
                spec.origin or next(iter(spec.submodule_search_locations or ""))
            )
            if origin.is_relative_to(self._submission.root):
                self._imported.add(name)
                if spec.origin and origin.suffix == ".py":
                    spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "tqdm.notebook":
            plain = import_module("tqdm")
            bars = dict.fromkeys(("tqdm", "tqdm_notebook"), plain.tqdm)
            vars(module).update(bars, trange=plain.trange, tnrange=plain.trange)
        else:
            self._run_file(Path(str(module.__file__)), vars(module))

    def _run_file(self, path: Path, namespace: dict[str, Any]) -> None:
        """Run a file that another imports, on the time of the statement that asks."""
        path = path if path.suffix else path.with_suffix(".py")
        name = Path(os.path.relpath(path, self._submission.root)).as_posix()
        scripts = self._submission.scripts
        if path.suffix == ".ipynb" and name in scripts:
            script = scripts[name]
        else:
            self._places.add(name)
            script = Script(read_file(name, {name: path.read_text(encoding="utf-8")}))
        # Nothing says which names the importer wants, so take all that they ever use.
        used = set().union(*(s.mentions for n, s in scripts.items() if n != name))
        self._run(script, script.names & used, namespace, None)

    def _main_module(self, file: str) -> dict[str, Any]:
        """A new namespace, with the folder and the path that Python gives a script."""
        submission = self._submission
        folder = submission.folder(file)
        os.chdir(folder)
        others = (submission.folder(name).parent for name in submission.files)
        nearby = dict.fromkeys([*map(submission.folder, submission.files), *others])
        inside = [str(one) for one in nearby if one.is_relative_to(submission.root)]
        sys.path[:] = [str(folder), *self._path, *inside]
        sys.argv[:] = [PurePosixPath(file).name]
        invalidate_caches()
        # The student's `signal.py` comes before the one that this process has loaded.
        hiding = {path.stem for path in folder.glob("*.py")} - {*SHARED, "__main__"}
        for name in self._imported | hiding:
            sys.modules.pop(name, None)
        module = ModuleType("__main__" if self._whole else "__answer__")
        module.__file__ = str(folder / sys.argv[0])
        if folder != submission.root and folder.name.isidentifier():
            module.__package__ = folder.name
        sys.modules[module.__name__] = module
        return vars(module)

    def _run(
        self,
        script: Script,
        wanted: Collection[str],
        namespace: dict[str, Any],
        notify: Callable[[str], None] | None,
    ) -> dict[str, Statement]:
        """Run `script` for the sake of `wanted`, and say which statement set each."""
        main = namespace["__name__"] == "__main__"
        needed = set(script.needed_for(wanted, main))
        latest = time.process_time() + _TIMES_THE_LIMIT * self._timer.seconds
        binders, exited = {}, ""
        for statement in script.statements:
            binds = script.binds(statement)
            if statement.under_main and not main:
                continue
            if statement not in needed:
                if not self._whole:
                    continue
                if time.process_time() > latest:
                    self._doubts.append("A file took too long to be run to its end.")
                    continue
            # What follows exit() never ran, so it may add names but not change them.
            if statement.place == exited and binds <= namespace.keys():
                continue
            before = {name: namespace.get(name) for name in wanted}
            failure = statement.unreadable
            if statement.where in self._fatal:
                failure = Failure(*self._fatal[statement.where])
            try:
                if not failure:
                    if notify:
                        notify(statement.where)
                    with self._timer.running() if notify else nullcontext():
                        _execute(statement, namespace)
            except BaseException as error:
                if isinstance(error, OutOfTime) and not notify:
                    raise
                failure = self.explain(error)
                if isinstance(error, SystemExit):
                    exited = statement.place
                elif isinstance(error, EOFError):
                    doubt = f"{statement.where} needs what someone types."
                    failure = failure._replace(doubt=doubt)
            if failure:
                self._failed.append((binds, failure))
                if statement in needed:
                    self._doubts.append(failure.doubt)
            for name, earlier in before.items():
                if callable(earlier) and not callable(namespace.get(name)):
                    # `rmse = rmse(a, b)` in a later cell is a slip, not a definition.
                    namespace[name] = earlier
                elif namespace.get(name) is not earlier or (
                    isinstance(earlier, type) and name in binds and not failure
                ):
                    binders[name] = statement
        return binders

    def _state(
        self, script: Script, name: str, blank: str, binder: Statement | None
    ) -> list[str]:
        """The state, the place, the hint and the error of an answer that a file has."""
        statements = [one for one in script.statements if name in script.binds(one)]
        where = (binder or statements[-1]).where
        after = slip_after(script, name)
        slip = after and after.unreadable
        written = binder and rank(binder, name, blank) > Rank.BLANK
        if written and callable(self._answers[name][0]):
            return ["ready", where, *([slip.hint, slip.error] if slip else ["", ""])]
        failures = [failure for binds, failure in self._failed if name in binds]
        if failure := failures[-1] if failures else slip:
            hint = f"{name} could not be defined. {failure.hint}".strip()
            self._doubts.append(failure.doubt)
            return ["broken", where, hint, failure.error]
        if binder and not written:
            return ["blank", where, f"{name} has yet to be written.", ""]
        if binder:
            return ["broken", where, f"{name} is a variable here, not a function.", ""]
        return ["broken", where, f"Running the file does not define {name}.", ""]

    def _missing(self, name: str, names: Mapping[str, str]) -> list[str]:
        """As `_state`, for an answer that no file defines."""
        for statement in self._submission.unreadable():
            slip = statement.unreadable
            if slip and re.search(rf"\b{name}\b", statement.text):
                self._doubts.append(slip.doubt)
                return ["broken", statement.where, slip.hint, slip.error]
        if place := self._submission.place_of_def(name):
            self._doubts.append(f"{place} has {name} where the grader cannot call it.")
            return ["broken", place, f"Define {name} at the top level of the file.", ""]
        missing = f"There is no function called {name}."
        if (similar := self._submission.similar(name, names)) and similar.node:
            theirs = getattr(similar.node, "name", "")
            return [
                "broken",
                similar.where,
                f"{missing} Is {theirs} meant to be it?",
                "",
            ]
        return ["missing", "", missing, ""]


def _execute(statement: Statement, namespace: dict[str, Any]) -> None:
    assert statement.code
    # With `await`, as a notebook allows it, the statement is a coroutine.
    if (coroutine := eval(statement.code, namespace)) is not None:
        with suppress(StopIteration):
            while True:
                coroutine.send(None)
