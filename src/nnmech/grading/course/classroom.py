"""Grade a class into a folder, keeping each result as soon as it is known."""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from math import inf
from pathlib import Path
from time import monotonic

from nnmech.files import write_atomically
from nnmech.grading.course.pool import Pool
from nnmech.grading.course.records import Records
from nnmech.grading.course.roster import Student
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import Report
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.uploads import read_work
from nnmech.locations import PACKAGE

#: A student, with a digest of all that their result depends on.
_Job = tuple[Student, str]


def choose_seed(out: Path) -> int:
    """The seed of an earlier run into `out`, or else one that no student can guess."""
    with suppress(FileNotFoundError):
        return int((out / "seed.txt").read_text(encoding="utf-8"))
    return secrets.randbelow(10**9)


def grade_class(
    students: Sequence[Student],
    exercises: Sequence[Exercise],
    out: Path,
    seed: int,
    isolation: Isolation,
    jobs: int,
    progress: Callable[[int], object] = lambda finished: None,
) -> Records:
    """Write the grades, the feedback and the summary. `progress` counts students.

    A student whose files, checks and seed are those of an earlier run into `out` is not
    graded again, so an interrupted run carries on where it stopped.
    """
    records = Records(students, exercises, seed, out)
    sources = [
        *PACKAGE.glob("grading/**/*.py"),
        *(p for e in exercises for p in e.folder.glob("*.*")),
    ]
    setup_digest = _digest(
        [seed, isolation.limits, isolation.confine, [e.id for e in exercises]],
        [path.read_bytes() for path in sorted(sources) if path.is_file()],
    )

    # Earlier results come first, so that grades.csv never holds fewer than it did.
    waiting = []
    for student in students:
        if earlier := _earlier(records.result_file(student), setup_digest, student):
            records.add(student, earlier)
        else:
            waiting.append(student)
    if count := len(students) - len(waiting):
        progress(count)

    def reports(pool: Pool[_Job]) -> Iterator[tuple[_Job, Report]]:
        for student in waiting:
            work = read_work(student.uploads)
            yield from pool.submit((student, _digest(setup_digest, work)), work)
        yield from pool.finish()

    saved = -inf
    with closing(Pool[_Job](exercises, seed, isolation, jobs)) as pool:
        try:
            for (student, digest), report in reports(pool):
                if saved == -inf:
                    write_atomically(out / "seed.txt", f"{seed}\n")
                data = {"student": student.name, "digest": digest} | report.as_data()
                write_atomically(records.result_file(student), json.dumps(data))
                records.add(student, report)
                if monotonic() - saved > 1:
                    records.save()
                    saved = monotonic()
                count += 1
                progress(1)
        finally:
            if count:
                records.save()
    return records


def _digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()


def _earlier(path: Path, setup_digest: str, student: Student) -> Report | None:
    with suppress(FileNotFoundError, ValueError):
        data = json.loads(path.read_bytes())
        digest = _digest(setup_digest, read_work(student.uploads))
        if data["digest"] == digest and data["total"] is not None:
            return Report.from_data(data)
    return None
