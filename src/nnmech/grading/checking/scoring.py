"""Score submissions with pytest, which collects the checks once for all of them."""

import inspect
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pytest

from nnmech.grading.checking import plugin
from nnmech.grading.checking.oracle import HANDOUT_SEED, Oracle
from nnmech.grading.checking.proxy import Files, WorkerClient, as_files
from nnmech.grading.exercise import Exercise
from nnmech.grading.expectations import CheckFailed, show
from nnmech.grading.results import CheckResult, ExerciseResult, Report
from nnmech.grading.sandbox.launching import GraderFault, Launcher
from nnmech.grading.uploads import printable

T = TypeVar("T")

_UNUSED_PLUGINS = [
    "cacheprovider",
    "capture",
    "doctest",
    "faulthandler",
    "junitxml",
    "logging",
    "pastebin",
    "stepwise",
    "terminal",
    "threadexception",
    "unittest",
    "unraisableexception",
    "warnings",
]
_WRONG_FORM = "What came back is not of the form that the exercise asks for."


class Scorer:
    """Runs the collected checks on one submission after another."""

    def __init__(
        self, session: pytest.Session, exercises: Sequence[Exercise], launcher: Launcher
    ) -> None:
        self._config, self._launcher = session.config, launcher
        self._checks = {
            exercise: [item for item in session.items if item.path == exercise.checks]
            for exercise in exercises
        }
        self._flaws: dict[pytest.Item, str] = {}
        self.oracles = {exercise: Oracle(exercise) for exercise in exercises}
        session.config.stash[plugin.ORACLES] = self.oracles
        for exercise, items in self._checks.items():
            if not items:
                raise ValueError(f"{exercise.checks} has no function named test_…")

    def score(
        self, files: Files, notes: Sequence[str] = (), only: Exercise | None = None
    ) -> Report:
        """Try every check on `files`, or only those of one exercise."""
        chosen, tried = [only] if only else self._checks, []
        try:
            with closing(WorkerClient(self._launcher, files)) as client:
                for exercise in chosen:
                    items = self._checks[exercise]
                    pairs = pairwise([*items, items[0].session])
                    checks = [self._check(*pair, client) for pair in pairs]
                    started = any(not f["blank"] for f in client.found.values())
                    tried.append((exercise, started, zip(items, checks, strict=True)))
        finally:
            self._launcher.tidy()
        # The solution is tried only now, when the submission can no longer disturb it.
        results = []
        for exercise, started, verdicts in tried:
            upheld = tuple(self._upheld(exercise, *pair) for pair in verdicts)
            results.append(ExerciseResult(exercise.id, exercise.title, started, upheld))
        seed = self._config.getoption("--exercise-seed")
        return Report(seed, tuple(results), tuple(notes))

    def _check(self, item: Any, following: object, client: WorkerClient) -> CheckResult:
        mark = item.get_closest_marker("points")
        result = CheckResult(_title(item), mark.args[0] if mark else 1, "passed")
        error = self._run(item, following, client)
        if error is None:
            return result
        if isinstance(error, CheckFailed):
            failure = error
        elif isinstance(error, GraderFault) or not client.last_call:
            return _fault(result, f"{type(error).__name__}: {error}")
        else:  # A plain assert, or the check has choked on what it was given.
            stated = isinstance(error, AssertionError | pytest.fail.Exception)
            failure = CheckFailed(str(error) if stated else _WRONG_FORM)
        return replace(
            result,
            outcome="failed",
            where=client.where,
            call=client.last_call,
            expected=failure.expected,
            got=printable(failure.got or "".join(map(show, client.returned))),
            error=failure.error,
            printed=client.printed,
            hint=printable(failure.hint[:2000]),
        )

    def _upheld(
        self, exercise: Exercise, item: pytest.Item, result: CheckResult
    ) -> CheckResult:
        """A check that the solution does not pass may fail nobody."""
        if not result.call or not exercise.has_solution:
            return result
        if item not in self._flaws:
            files = as_files("solution.py", exercise.solution)
            with closing(WorkerClient(self._launcher, files)) as client:
                error = self._run(item, item.session, client)
            self._launcher.tidy()
            flaw = f"The solution fails it too. {type(error).__name__}: {error}"
            self._flaws[item] = flaw if error else ""
        return _fault(result, self._flaws[item]) if self._flaws[item] else result

    def _run(
        self, item: Any, following: object, client: WorkerClient
    ) -> BaseException | None:
        """pytest's own three steps, without its costly account of a failure."""
        client.begin(client.names, ())
        self._config.stash[plugin.SUBMISSION] = client
        item._initrequest()
        try:
            try:
                item.ihook.pytest_runtest_setup(item=item)
                item.runtest()
            finally:
                # This keeps the fixtures that it shares with what follows.
                item.ihook.pytest_runtest_teardown(item=item, nextitem=following)
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            return error
        return None


def with_scorer(
    exercises: Sequence[Exercise],
    seed: int,
    launcher: Launcher,
    job: Callable[[Scorer], T],
) -> T:
    """Start pytest on the exercises' checks, and do `job` while it is running."""
    for exercise in exercises:
        _ = exercise.checks.stat(), exercise.title, exercise.functions  # Fail early.
        if seed != HANDOUT_SEED and (exercise.folder / "expected.json").exists():
            raise ValueError(
                f"{exercise.folder} is a hand-out, which knows the expected values for "
                f"seed {HANDOUT_SEED} only"
            )
    driver = _Driver(
        exercises, lambda session: job(Scorer(session, exercises, launcher))
    )
    arguments = [
        "-c",
        str(Path(__file__).with_suffix(".ini")),
        f"--exercise-seed={seed}",
    ]
    arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS]
    with (
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(action="ignore"),
    ):
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.delenv("PYTEST_PLUGINS", raising=False)
        pytest.main(arguments, plugins=[plugin, driver])
    if driver.error or not driver.results:
        raise driver.error or ValueError("pytest could not start")
    result: T = driver.results[0]
    return result


class _Checks(pytest.Module):
    """Every exercise has a `checks.py`, so none may go under that name in Python."""

    def _getobj(self) -> ModuleType:
        module = sys.modules[f"checks of {self.path}"] = ModuleType(
            f"checks of {self.path}"
        )
        module.__file__ = str(self.path)
        exec(compile(self.path.read_bytes(), self.path, "exec"), vars(module))
        return module


class _Driver:
    """The pytest plugin that does a job in place of running each check once."""

    def __init__(
        self, exercises: Sequence[Exercise], job: Callable[[pytest.Session], Any]
    ) -> None:
        self._exercises, self._job = exercises, job
        self.results: list[Any] = []
        self.error: BaseException | None = None

    def pytest_collection(self, session: pytest.Session) -> bool:
        # As arguments, paths with brackets in them would be read as test ids.
        for exercise in self._exercises:
            module = _Checks.from_parent(
                session, path=exercise.checks, nodeid=exercise.id
            )
            session.items.extend(session.genitems(module))
        return True

    def pytest_exception_interact(
        self, node: pytest.Collector, call: pytest.CallInfo[Any]
    ) -> None:
        reason = call.excinfo.exconly() if call.excinfo else ""
        self.error = ValueError(f"{node.path} cannot be loaded: {reason}")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            if not self.error:
                self.results.append(self._job(session))
        except BaseException as error:
            self.error = error
        return True


def _fault(check: CheckResult, reason: str) -> CheckResult:
    hint = "This check went wrong, through no fault of yours."
    return CheckResult(
        check.title, check.possible, "fault", error=printable(reason[:1000]), hint=hint
    )


def _title(item: Any) -> str:
    words = item.originalname.removeprefix("test_").replace("_", " ").capitalize()
    title = " ".join((inspect.getdoc(item.obj) or words).split("\n\n")[0].split())
    case = f" ({item.callspec.id})" if hasattr(item, "callspec") else ""
    return title.rstrip(".") + case
