"""Score submissions with pytest, which collects the checks once for all of them."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar

import pytest

from nnmech.grading.checking import plugin
from nnmech.grading.checking.oracle import HANDOUT_SEED, Oracle
from nnmech.grading.checking.proxy import Files, WorkerClient, as_files
from nnmech.grading.checking.session import Runner, with_runner
from nnmech.grading.exercise import Exercise
from nnmech.grading.expectations import CheckFailed, show
from nnmech.grading.results import CheckResult, ExerciseResult, Report
from nnmech.grading.sandbox.launching import GraderFault, Launcher
from nnmech.grading.uploads import printable

T = TypeVar("T")

_WRONG_FORM = "What came back is not of the form that the exercise asks for."


class Scorer:
    """Runs the collected checks on one submission after another."""

    def __init__(
        self, runner: Runner, exercises: Sequence[Exercise], launcher: Launcher
    ) -> None:
        self._runner, self._launcher = runner, launcher
        self._checks = {one: runner.checks_of(one) for one in exercises}
        self._solution_errors: dict[pytest.Function, str] = {}
        self.oracles = {exercise: Oracle(exercise) for exercise in exercises}
        runner.config.stash[plugin.ORACLES] = self.oracles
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
                    pairs = zip_longest(items, items[1:])
                    checks = [self._check(*pair, client) for pair in pairs]
                    started = any(not f["blank"] for f in client.found.values())
                    tried.append((exercise, started, zip(items, checks, strict=True)))
        finally:
            self._launcher.empty_scratch()
        # The solution is tried only now, when the submission can no longer disturb it.
        results = []
        for exercise, started, outcomes in tried:
            confirmed = tuple(self._confirmed(exercise, *pair) for pair in outcomes)
            results.append(
                ExerciseResult(exercise.id, exercise.title, started, confirmed)
            )
        seed = self._runner.config.getoption("--exercise-seed")
        return Report(seed, tuple(results), doubts=tuple(notes))

    def _check(
        self,
        item: pytest.Function,
        following: pytest.Function | None,
        client: WorkerClient,
    ) -> CheckResult:
        mark = item.get_closest_marker("points")
        result = CheckResult(_title(item), mark.args[0] if mark else 1, "passed")
        error = self._run(item, following, client)
        if error is None:
            return result
        if isinstance(error, CheckFailed):
            failure = error
        elif isinstance(error, GraderFault) or not client.last_call:
            return _fault(result, f"{type(error).__name__}: {error}")
        else:  # A plain assert, or the check could not handle what it was given.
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

    def _confirmed(
        self, exercise: Exercise, item: pytest.Function, result: CheckResult
    ) -> CheckResult:
        """A check that the solution does not pass may fail nobody."""
        if not result.call or not exercise.has_solution:
            return result
        if item not in self._solution_errors:
            files = as_files("solution.py", exercise.solution)
            with closing(WorkerClient(self._launcher, files)) as client:
                error = self._run(item, None, client)
            self._launcher.empty_scratch()
            flaw = f"The solution fails it too. {type(error).__name__}: {error}"
            self._solution_errors[item] = flaw if error else ""
        reason = self._solution_errors[item]
        return _fault(result, reason) if reason else result

    def _run(
        self,
        item: pytest.Function,
        following: pytest.Function | None,
        client: WorkerClient,
    ) -> BaseException | None:
        client.begin(client.names, ())
        self._runner.config.stash[plugin.SUBMISSION] = client
        return self._runner.run(item, following)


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
    return with_runner(seed, lambda runner: job(Scorer(runner, exercises, launcher)))


def _fault(check: CheckResult, reason: str) -> CheckResult:
    hint = "This check went wrong, through no fault of yours."
    return CheckResult(
        check.title, check.possible, "fault", error=printable(reason[:1000]), hint=hint
    )


def _title(item: pytest.Function) -> str:
    words = item.originalname.removeprefix("test_").replace("_", " ").capitalize()
    title = " ".join((inspect.getdoc(item.function) or words).split("\n\n")[0].split())
    parameters = item.name.removeprefix(item.originalname)  # Such as "[2-tanh]".
    return title.rstrip(".") + (f" ({parameters[1:-1]})" if parameters else "")
