"""Score one student's work, and put the result into words."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from nnmech.grading.exercise import Exercise
from nnmech.grading.results import NEEDS_A_LOOK, CheckResult, Report, figure
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.uploads import from_disk, read_work

_MARKS = {"passed": "ok   ", "failed": "FAIL ", "fault": "FAULT"}


def check_work(
    path: Path, exercises: Sequence[Exercise], seed: int, isolation: Isolation
) -> Report:
    """Score the answers in a file, or in the files below a folder."""
    work = read_work(from_disk(path.resolve(strict=True)))
    with closing(Launcher(isolation)) as launcher:
        # Imported only now, so that pytest and the fork server start up side by side.
        from nnmech.grading.checking.scoring import with_scorer

        return with_scorer(
            exercises,
            seed,
            launcher,
            lambda scorer: scorer.score_work(work),
        )


def describe(report: Report) -> Iterator[str]:
    """The lines that a student reads in the terminal."""
    untouched = [exercise for exercise in report.exercises if exercise.untouched]
    for exercise in report.exercises:
        if exercise.untouched:
            continue
        score = f"{figure(exercise.points) or '?'}/{figure(exercise.possible)}"
        yield f"{exercise.id}: {exercise.title}  [{score}]"
        if exercise.source:
            yield f"  From {exercise.source}"
        for check in exercise.checks:
            yield f"  {_MARKS[check.outcome]} {check.title}"
            yield from (f"        {line}" for line in details(check))
        yield ""
    if len(report.exercises) == len(untouched) == 1:
        yield f"Not started. {untouched[0].checks[0].hint}"
    elif untouched:
        yield f"Not started: {', '.join(exercise.id for exercise in untouched)}"
    yield from remarks(report)
    if report.total is None:
        yield "There is no total, because a check went wrong. Tell your instructor."
    else:
        score = f"{figure(report.total)}/{figure(report.possible)}"
        yield f"Total: {score} (seed {report.seed})"


def remarks(report: Report) -> Iterator[str]:
    """The doubts, under a warning if they may have cost points, and then the notes."""
    if report.status == NEEDS_A_LOOK:
        yield "This score is not final: it needs a look from your instructor, because"
        yield from (f"- {doubt}" for doubt in report.doubts)
    else:
        yield from report.doubts
    yield from report.notes


def details(check: CheckResult) -> Iterator[str]:
    for label, text in check.details.items():
        for number, line in enumerate(text.splitlines()):
            yield f"{'' if number else label + ':':<11}{line}"
