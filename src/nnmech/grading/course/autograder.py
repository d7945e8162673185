"""What runs inside Gradescope's container.

`python -m nnmech.grading.course.autograder ROOT` scores `ROOT/submission`.
"""

import json
import os
import secrets
import sys
from pathlib import Path

from nnmech.grading.checking.selfcheck import check_work, details, remarks
from nnmech.grading.exercise import find_exercises
from nnmech.grading.results import Report
from nnmech.grading.sandbox.limits import Isolation, Limits, why_not_confinable


def run(root: Path) -> None:
    """Score the submission. After a fault there are no results, rather than a zero."""
    folder, results = root / "source" / "exercises", root / "results"
    seed, seconds = json.loads((folder / "settings.json").read_bytes())
    # The default machine has 768 MB in all.
    limits, private = Limits(seconds, memory_mb=384), (folder, results)
    results.mkdir(exist_ok=True)
    if not (obstacle := why_not_confinable()):
        isolation = Isolation(limits, secrets=private)
    elif os.geteuid() == 0:
        # The container is thrown away, so another user is protection enough.
        for path in private:
            path.chmod(0o700)
        isolation = Isolation(limits, confine=False, secrets=private, user="nobody")
    else:
        sys.exit(f"The submission cannot be confined: {obstacle}.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    report = check_work(root / "submission", find_exercises(folder), seed, isolation)
    if report.total is None:
        faults = [
            c.error for e in report.exercises for c in e.checks if c.outcome == "fault"
        ]
        sys.exit(f"A check went wrong with seed {seed}: {faults[0]}")
    (results / "results.json").write_text(
        json.dumps(_results(report)), encoding="utf-8"
    )


def _results(report: Report) -> dict[str, object]:
    tests = [
        {
            "name": f"{exercise.id}: {check.title}",
            "score": check.points,
            "max_score": check.possible,
            "status": check.outcome,
            "output": "\n".join(details(check)),
            "output_format": "text",
            "visibility": "after_published" if check.hidden else "visible",
        }
        for exercise in report.exercises
        for check in exercise.checks
    ]
    # Gradescope cannot hold a score, so the remarks say first if it is not final.
    sources = [f"{e.id}: from {e.source}" for e in report.exercises if e.source]
    seed = f"The inputs were drawn with seed {report.seed}."
    output = "\n".join([*remarks(report), *sources, seed])
    return {
        "score": report.total,
        "output": output,
        "output_format": "text",
        "tests": tests,
    }


if __name__ == "__main__":
    run(Path(sys.argv[1]))
