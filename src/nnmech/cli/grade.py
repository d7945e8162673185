"""`nnmech grade`, `nnmech handout` and `nnmech gradescope`, for instructors."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from nnmech.cli.exercises import (
    add_choice_of_exercises,
    add_scoring_options,
)
from nnmech.cli.parsing import ABOUT_ENCODING, AddCommand


def register(add_command: AddCommand) -> None:
    def command(
        name: str, summary: str, out: str, about_out: str
    ) -> argparse.ArgumentParser:
        parser = add_command(name, summary)
        parser.add_argument(
            "--out", type=Path, required=True, metavar=out, help=about_out
        )
        add_choice_of_exercises(parser)
        return parser

    grade = command("grade", "grade a class", "DIR", "where to write the results")
    grade.add_argument(
        "submissions",
        type=Path,
        metavar="SUBMISSIONS",
        help="a folder with one file or folder per student, or a Canvas or Moodle zip",
    )
    add_scoring_options(grade, None, "that of an earlier run into DIR, or a random one")
    grade.add_argument(
        "--gradebook",
        type=Path,
        metavar="CSV",
        help="an export from Canvas or Moodle, to fill in as DIR/gradebook.csv",
    )
    grade.add_argument(
        "--column", metavar="TITLE", help="the gradebook's column to fill"
    )
    grade.add_argument(
        "--encoding", metavar="NAME", help=f"the gradebook's, {ABOUT_ENCODING}"
    )
    grade.add_argument(
        "--jobs", type=int, metavar="J", help="students at a time (default: one a core)"
    )
    grade.add_argument(
        "--unconfined",
        action="store_true",
        help="grade even where students' code cannot be kept from your files",
    )
    grade.set_defaults(run=_grade)

    summary = "test your own exercises, and copy them for students without solutions"
    command("handout", summary, "DIR", "where to write them").set_defaults(run=_handout)

    zip_ = command(
        "gradescope", "build a Gradescope autograder", "ZIP", "the file to write"
    )
    add_scoring_options(zip_, None, "a random one for each submission")
    zip_.set_defaults(run=_gradescope)


def _grade(options: argparse.Namespace) -> int:
    from joblib import cpu_count
    from tqdm import tqdm

    from nnmech.grading.course.classroom import choose_seed, grade_class
    from nnmech.grading.course.gradebook import Gradebook
    from nnmech.grading.course.roster import open_class
    from nnmech.grading.exercise import find_exercises
    from nnmech.grading.sandbox.limits import Isolation, Limits, why_not_confinable

    if (obstacle := why_not_confinable()) and not options.unconfined:
        raise ValueError(
            f"students' code could read and change your files: {obstacle}. Grade on "
            "a Linux machine, or add --unconfined to accept the risk"
        )
    if options.column and not options.gradebook:
        raise ValueError("--column names a column of the file given with --gradebook")
    out, filled = options.out, options.out / "gradebook.csv"
    if out.resolve() == options.submissions.resolve():
        raise ValueError("--out must not be the folder of the submissions")
    if options.gradebook and options.gradebook.resolve() == filled.resolve():
        raise ValueError(f"{filled} would be overwritten; keep your export elsewhere")
    exercises = find_exercises(options.source, options.exercise)
    gradebook = options.gradebook and Gradebook(
        options.gradebook, options.column, options.encoding
    )
    secrets = (options.submissions, out, *(one.folder for one in exercises))
    isolation = Isolation(Limits(options.time_limit), not obstacle, secrets=secrets)
    seed = choose_seed(out) if options.seed is None else options.seed
    jobs = cpu_count() if options.jobs is None else options.jobs

    pause = 0.1 if sys.stderr.isatty() else 10  # A log needs few lines.
    tqdm.monitor_interval = 0  # A process that forks should have no other threads.
    with (
        open_class(options.submissions, out) as students,
        tqdm(total=len(students), unit=" students", mininterval=pause) as bar,
    ):
        records = grade_class(
            students, exercises, out, seed, isolation, jobs, bar.update
        )
    statuses = Counter(row.status for row in records.rows.values())
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    print(f"{counts} (seed {seed})")
    print(f"Grades:  {out / 'grades.csv'}")
    print(f"Summary: {(out / 'summary.html').resolve().as_uri()}")
    if gradebook:
        left_out = gradebook.fill(students, records, filled)
        scale = f", out of {gradebook.maximum or records.possible:g} points"
        print(f"For {gradebook.site}: {filled}{scale}")
        for student in left_out:
            print(f"  not entered: {student}")
    return 1 if statuses["grader fault"] else 0


def _handout(options: argparse.Namespace) -> int:
    from nnmech.grading.course.handout import write_handout
    from nnmech.grading.exercise import find_exercises

    files = write_handout(find_exercises(options.source, options.exercise), options.out)
    print(*(f"wrote {path}" for path in files), sep="\n")
    print("The hand-out works. Students can read these, so see what they give away.")
    return 0


def _gradescope(options: argparse.Namespace) -> int:
    from nnmech.grading.course.gradescope import write_autograder
    from nnmech.grading.exercise import find_exercises
    from nnmech.grading.sandbox.limits import Limits

    exercises = find_exercises(options.source, options.exercise)
    points = write_autograder(
        exercises, options.seed, Limits(options.time_limit), options.out
    )
    print(f"Wrote {options.out}. Set the assignment's autograder points to {points:g}.")
    return 0
