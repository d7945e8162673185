"""Score submissions with pytest, which collects the checks once for all of them."""

import inspect
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

import pytest

from nnmech.grading.checking import plugin
from nnmech.grading.checking.connection import Loaded
from nnmech.grading.checking.elsewhere import doubts_about
from nnmech.grading.checking.oracle import HANDOUT_SEED, Oracle
from nnmech.grading.checking.proxy import Files, WorkerClient, as_files
from nnmech.grading.checking.session import Runner, with_runner
from nnmech.grading.exercise import HIDDEN_CHECKS, Exercise
from nnmech.grading.expectations import CheckFailed, show
from nnmech.grading.results import CheckResult, ExerciseResult, Report
from nnmech.grading.sandbox.launching import GraderFault
from nnmech.grading.sandbox.link import Workers
from nnmech.grading.uploads import Work, printable

T = TypeVar("T")

MOST_VERSIONS = 12  #: Of one answer, in one hand-in.
_WRONG_FORM = "What came back is not of the form that the exercise asks for."


@dataclass(frozen=True)
class _Attempt:
    """One exercise's checks, on one version of the answer."""

    checks: list[CheckResult]
    loaded: Loaded
    doubts: list[str]

    @property
    def points(self) -> float:
        return sum(check.points for check in self.checks)

    @property
    def perfect(self) -> bool:
        return all(check.outcome == "passed" for check in self.checks)


class Scorer:
    """Runs the collected checks on one submission after another."""

    def __init__(
        self, runner: Runner, exercises: Sequence[Exercise], launcher: Workers
    ) -> None:
        self._runner, self._launcher = runner, launcher
        self._checks = {one: runner.checks_of(one) for one in exercises}
        self._solution_errors: dict[pytest.Function, str] = {}
        self.oracles = {exercise: Oracle(exercise) for exercise in exercises}
        runner.config.stash[plugin.ORACLES] = self.oracles
        for exercise, items in self._checks.items():
            if not items:
                raise ValueError(f"{exercise.checks} has no function named test_…")

    def score(self, files: Files, only: Exercise | None = None) -> Report:
        """Try every check on `files`, or only those of one exercise."""
        return self.score_work(Work({n: dict(c) for n, c in files.items()}), only)

    def score_work(self, work: Work, only: Exercise | None = None) -> Report:
        """As `score`, with a student's data files and those that could not be read."""
        chosen = [only] if only else self._checks
        given = ChainMap(*(one.given_beside(work.files) for one in chosen))
        client = WorkerClient(
            self._launcher, work.files, chosen, {**given, **work.data}
        )
        try:
            with closing(client):
                attempts = {one: self._best(one, client) for one in chosen}
        finally:
            self._launcher.empty_scratch()
        # The solution is tried only now, when the submission can no longer disturb it.
        results, notes, doubts = [], list[str](), list(work.notes)
        for exercise, attempt in attempts.items():
            outcomes = zip(self._checks[exercise], attempt.checks, strict=True)
            checks = tuple(self._confirmed(exercise, *pair) for pair in outcomes)
            started, source = attempt.loaded.started, attempt.loaded.source
            results.append(
                ExerciseResult(exercise.id, exercise.title, started, checks, source)
            )
            notes += attempt.loaded.notes
            if not attempt.perfect:
                doubts += attempt.doubts
                doubts += doubts_about(work, given, attempt.loaded, checks)
        seed = self._runner.config.getoption("--exercise-seed")
        remarks = (tuple(dict.fromkeys(texts)) for texts in (notes, doubts))
        return Report(seed, tuple(results), *remarks)

    def _best(self, exercise: Exercise, client: WorkerClient) -> _Attempt:
        """The best of the rival versions, with the doubts about any of them."""
        attempts = [self._version(exercise, client, 0)]
        versions = attempts[0].loaded.versions
        while len(attempts) < min(versions, MOST_VERSIONS) and not attempts[-1].perfect:
            attempts.append(self._version(exercise, client, len(attempts)))
        doubts = [doubt for attempt in attempts for doubt in attempt.doubts]
        if versions > MOST_VERSIONS:
            doubts.append(f"Only {MOST_VERSIONS} versions of {exercise.id} were tried.")
        return replace(max(attempts, key=lambda one: one.points), doubts=doubts)

    def _version(
        self, exercise: Exercise, client: WorkerClient, number: int
    ) -> _Attempt:
        """Run what the answer seems to need, and the whole file if that may differ."""
        quick = self._attempt(exercise, client, number, whole=False)
        unset = any("NameError" in check.error for check in quick.checks)
        sure = quick.loaded.stands_alone and not (quick.doubts or unset)
        if quick.perfect or sure or quick.loaded.ran_all:
            return quick
        whole = self._attempt(exercise, client, number, whole=True)
        if whole.points >= quick.points and whole.loaded.versions:
            return whole
        return replace(quick, doubts=quick.doubts + whole.doubts)

    def _attempt(
        self, exercise: Exercise, client: WorkerClient, version: int, whole: bool
    ) -> _Attempt:
        client.choose(version, whole)
        items = self._checks[exercise]
        checks = [self._check(*pair, client) for pair in zip_longest(items, items[1:])]
        return _Attempt(checks, client.loaded, [*client.loaded.doubts, *client.doubts])

    def _check(
        self,
        item: pytest.Function,
        following: pytest.Function | None,
        client: WorkerClient,
    ) -> CheckResult:
        mark = item.get_closest_marker("points")
        points, hidden = mark.args[0] if mark else 1, item.path.name == HIDDEN_CHECKS
        result = CheckResult(_title(item), points, "passed", hidden=hidden)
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
        hint, slip = client.slip
        return replace(
            result,
            outcome="failed",
            where=client.where,
            call=client.last_call,
            expected=failure.expected,
            got=printable(failure.got or "".join(map(show, client.returned))),
            error=slip or failure.error,
            printed=client.printed,
            hint=hint or printable(failure.hint[:2000]),
        )

    def _confirmed(
        self, exercise: Exercise, item: pytest.Function, result: CheckResult
    ) -> CheckResult:
        """A check that the solution does not pass may fail nobody."""
        if not result.call or not exercise.has_solution:
            return result
        if item not in self._solution_errors:
            files = as_files("solution.py", exercise.solution)
            data = exercise.given_beside(files)
            with closing(
                WorkerClient(self._launcher, files, [exercise], data)
            ) as client:
                error = self._run(item, None, client)
            self._launcher.empty_scratch()
            said = error.args[0] if isinstance(error, CheckFailed) else error
            flaw = f"The solution fails it too. {type(error).__name__}: {said}"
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
    launcher: Workers,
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
