"""`nnmech grade`, `nnmech handout` and `nnmech gradescope`, for instructors."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from nnmech.cli.exercises import (
    add_choice_of_exercises,
    add_scoring_options,
)
from nnmech.cli.parsing import ABOUT_ENCODING, AddCommand

if TYPE_CHECKING:
    from nnmech.grading.course.gradebook import Gradebook
    from nnmech.grading.course.records import Records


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
        help="a folder with one file or folder per student, or a course site's zip",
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
        "--encoding",
        metavar="NAME",
        help=f"of the gradebook, by_hand.csv and a zip's names, {ABOUT_ENCODING}",
    )
    grade.add_argument(
        "--late-penalty",
        type=float,
        metavar="PERCENT",
        help="taken off the points of late work (default: as last time, or 0)",
    )
    grade.add_argument(
        "--resubmitted",
        action="store_true",
        help="this is the latest work of those who have a row of their name in DIR",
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

    from nnmech.grading.course.classroom import grade_class
    from nnmech.grading.course.download.roster import open_class
    from nnmech.grading.course.gradebook import Gradebook
    from nnmech.grading.course.stored import MarksFolder
    from nnmech.grading.exercise import find_exercises
    from nnmech.grading.results import FAULT
    from nnmech.grading.sandbox.limits import Isolation, Limits, why_not_confinable

    if (obstacle := why_not_confinable()) and not options.unconfined:
        raise ValueError(
            f"students' code could read and change your files: {obstacle}. Grade on "
            "a Linux machine, or add --unconfined to accept the risk"
        )
    if options.column and not options.gradebook:
        raise ValueError("--column names a column of the file given with --gradebook")
    out = options.out
    if out.resolve() == options.submissions.resolve():
        raise ValueError("--out must not be the folder of the submissions")
    for written in out / "gradebook.csv", out / "grades.csv", out / "by_hand.csv":
        if options.gradebook and options.gradebook.resolve() == written.resolve():
            raise ValueError(
                f"{written} would be overwritten; keep your export elsewhere"
            )
    exercises = find_exercises(options.source, options.exercise)
    gradebook = options.gradebook and Gradebook(
        options.gradebook, options.column, options.encoding
    )
    stored = MarksFolder(out)
    if options.late_penalty is not None:
        if not 0 <= options.late_penalty <= 100:
            raise ValueError("--late-penalty is in per cent, from 0 to 100")
        stored.late_penalty = options.late_penalty
    functions = {name for exercise in exercises for name in exercise.functions}
    titles = {one.id for one in (*exercises, *find_exercises())}
    people = {h.id: h.label for h in stored.hand_ins.values() if h.site == "Canvas"}
    people |= gradebook.people if gradebook else {}
    private = options.submissions, out, options.source, options.gradebook
    secrets = (*filter(None, private), *(one.folder for one in exercises))
    isolation = Isolation(Limits(options.time_limit), not obstacle, secrets=secrets)
    seed = stored.choose_seed() if options.seed is None else options.seed
    jobs = cpu_count() if options.jobs is None else options.jobs

    pause = 0.1 if sys.stderr.isatty() else 10  # A log needs few lines.
    tqdm.monitor_interval = 0  # A process that forks should have no other threads.
    with (
        open_class(
            options.submissions, out, functions, people, options.encoding, titles
        ) as students,
        tqdm(total=len(students), unit=" students", mininterval=pause) as bar,
    ):
        records = grade_class(
            students,
            exercises,
            stored,
            seed,
            isolation,
            jobs,
            bar.update,
            source=options.submissions,
            gradebook=gradebook,
            encoding=options.encoding,
            resubmitted=options.resubmitted,
        )
    _report(records, seed)
    _hand_back(records, gradebook)
    errors = [error for mark in records.rows.values() for error in mark.errors]
    errors += [
        f"{path} could not be written. If a spreadsheet has it open, close it and run "
        "the command again; the results are saved."
        for path in sorted(records.locked)
    ]
    if errors:
        raise ValueError("\n".join(errors))
    return 1 if any(m.status == FAULT for m in records.rows.values()) else 0


def _report(records: "Records", seed: int) -> None:
    """Print what waits for the instructor, and then where everything is."""
    out = records.stored.out
    alike: dict[tuple[str, str], list[str]] = {}
    for name, mark in records.held.items():
        alike.setdefault((mark.status, mark.reason), []).append(name)
    for (status, reason), names in alike.items():
        print(f"{status}: {', '.join(names)}")
        if reason:
            print(f"  {' '.join(reason.split())}")
    if alike:
        print(
            f"Mend the cause, or give points in {out / 'by_hand.csv'}, and run again.\n"
        )
    for notice in records.notices:
        print(notice)
    statuses = Counter(row.status for row in records.rows.values())
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    penalty = records.stored.late_penalty
    print(f"{counts} (seed {seed}{f', late penalty {penalty:g}%' if penalty else ''})")
    print(f"Grades:  {out / 'grades.csv'}")
    print(f"Summary: {(out / 'summary.html').resolve().as_uri()}")
    if records.scheme.questions:
        print(f"Written: {(out / 'written.html').resolve().as_uri()}")


def _hand_back(records: "Records", gradebook: "Gradebook | None") -> None:
    """Write what goes back to the course site."""
    from nnmech.grading.course.classroom import pack_feedback

    filled, pages = (records.stored.out / f for f in ("gradebook.csv", "feedback.zip"))
    left_out = pack_feedback(records, gradebook)
    if left_out is not None:
        print(f"Feedback to upload: {pages}")
        for name in left_out:
            print(f"  not in it: {name}")
    if gradebook:
        records.about_gradebook = remarks = gradebook.fill(records, filled)
        records.save()
        scale = f", out of {gradebook.maximum or records.scheme.possible:g} points"
        print(f"For {gradebook.site}: {filled}{scale}")
        for remark in remarks:
            print(f"  {remark}")
    for path, written in (pages, left_out is not None), (filled, gradebook):
        if path.exists() and not written:
            moved = path.replace(path.with_stem(f"{path.stem} (out of date)"))
            print(f"{path} was from an earlier run, and is now {moved.name}.")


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
