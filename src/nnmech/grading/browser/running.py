"""The button "Run": `python FILE` on the text of the editor."""

import io
import linecache
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from nnmech.files import write_atomically
from nnmech.grading.browser.differences import NO_MAGICS
from nnmech.grading.browser.modules import changes_undone
from nnmech.grading.browser.surroundings import Surroundings
from nnmech.grading.exercise import Exercise
from nnmech.grading.sandbox.endings import Ending
from nnmech.grading.sandbox.limits import Limits
from nnmech.grading.worker.diagnosis import Failure, diagnose, syntax_failure
from nnmech.grading.worker.supervision import CpuTimer, OutOfTime

#: A run is at full size, and may be on a phone.
RUN_LIMITS = Limits(seconds=120, printed=50_000)
#: Where the hint for a check would not fit.
_HINTS: dict[type, str] = {
    OutOfTime: Ending.TIME.value,
    EOFError: "Nobody can type into a run in the page. Write the value in the code.",
    SystemExit: "",
}


class _Output(io.RawIOBase):
    """Passes on what is printed as it comes, up to a limit that spares the page."""

    name = "<stdout>"

    def __init__(self, show: Callable[[str], object], limit: int) -> None:
        self._show, self._left = show, limit

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if data and self._left >= 0:
            text = bytes(data).decode(errors="replace")
            self._show(text[: self._left])
            self._left -= len(text)
            if self._left < 0:
                self._show("\n… The rest is left out.\n")
        return len(data)


def run(
    exercise: Exercise, code: str, limits: Limits, show: Callable[[str], object]
) -> Failure:
    """Run `code` beside the exercise's files. The error is empty if there was none."""
    name, code = f"{exercise.id}.py", code.removeprefix("\ufeff")
    with TemporaryDirectory(prefix="nnmech-") as scratch:
        folder = Path(scratch).resolve()
        files = exercise.given_beside([name]) | {name: code.encode(errors="replace")}
        for path, content in files.items():
            write_atomically(folder / path, content)
        with changes_undone(), closing(Surroundings(folder)) as surroundings:
            output = _Output(show, limits.printed)
            return surroundings.run(lambda: _as_main(name, code, limits, output))


def _as_main(name: str, code: str, limits: Limits, output: _Output) -> Failure:
    linecache.cache[name] = (len(code), None, code.split("\n"), name)
    stream = io.TextIOWrapper(output, "utf-8", "replace", "\n", write_through=True)
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), stream, stream
    sys.argv[:] = [name]
    sys.path.insert(0, str(Path.cwd()))
    sys.modules["__main__"] = main = ModuleType("__main__")
    main.__file__ = str(Path(name).resolve())
    try:
        compiled = compile(code, name, "exec")
    except SyntaxError as error:
        failure = syntax_failure(error, name, error.lineno or 1, code)
        magic = (error.text or "").lstrip().startswith(("%", "!"))
        return failure._replace(hint=NO_MAGICS) if magic else failure
    try:
        with CpuTimer(limits).running():
            exec(compiled, vars(main))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and not error.code):
            failure = diagnose(error, [name])
            return failure._replace(hint=_HINTS.get(type(error), failure.hint))
    return Failure("")
