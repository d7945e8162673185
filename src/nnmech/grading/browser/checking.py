"""The button "Check": `nnmech check` on the text of the editor."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from nnmech.grading.browser.workers import InProcessWorkers, Watchdog
from nnmech.grading.checking.oracle import HANDOUT_SEED
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import NEEDS_A_LOOK, Report
from nnmech.grading.sandbox.limits import Limits
from nnmech.grading.worker.script import needs_ipython
from nnmech.grading.worker.supervision import OutOfTime


def check(exercise: Exercise, code: str, limits: Limits, watchdog: Watchdog) -> Report:
    name = f"{exercise.id}.py"
    with closing(InProcessWorkers(limits, watchdog)) as workers:
        report = with_scorer(
            [exercise], HANDOUT_SEED, workers, lambda s: s.score(as_files(name, code))
        )
    doubts = report.doubts
    if needs_ipython(name, name, code):
        doubts += ("Lines that begin with % or ! work only in a local install.",)
    if any(OutOfTime.__name__ in one.error for one in report.exercises[0].checks):
        doubts += ("If the code is only slow, a local install may finish it in time.",)
    notes = filter(None, (*report.notes, exercise.beyond_the_checks))
    return replace(report, notes=tuple(notes), doubts=doubts)


def for_the_page(report: Report) -> dict[str, Any]:
    """The report on one exercise, with its texts under the labels to show."""
    (result,) = report.exercises
    return {
        "points": result.points,
        "possible": result.possible,
        "final": report.status != NEEDS_A_LOOK,
        "untouched": result.untouched,
        "checks": [
            {"title": one.title, "outcome": one.outcome, "details": one.details}
            for one in result.checks
        ],
        "doubts": report.doubts,
        "notes": report.notes,
    }
