"""Grade a class into a folder, keeping each result as soon as it is known."""

import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic

from nnmech.files import write_atomically
from nnmech.grading.course.by_hand import ByHand
from nnmech.grading.course.gradebook import Gradebook
from nnmech.grading.course.ledger import (
    Answers,
    HandIn,
    Ledger,
    checks_digest,
    digest,
    version_of,
    version_of_files,
)
from nnmech.grading.course.marks import FAULT, Scheme
from nnmech.grading.course.pool import Pool
from nnmech.grading.course.records import Records
from nnmech.grading.course.roster import Student
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import NEEDS_A_LOOK, Report
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.uploads import Work, read_work

_Job = tuple[Student, HandIn, Answers]


def choose_seed(out: Path) -> int:
    """The seed of an earlier run into `out`, or else one that no student can guess."""
    with suppress(FileNotFoundError):
        return int((out / "seed.txt").read_text(encoding="utf-8"))
    return secrets.randbelow(10**9)


def grade_class(
    students: Sequence[Student],
    exercises: Sequence[Exercise],
    ledger: Ledger,
    seed: int,
    isolation: Isolation,
    jobs: int,
    progress: Callable[[int], object] = lambda finished: None,
    *,
    source: Path,
    gradebook: Gradebook | None = None,
    encoding: str | None = None,
) -> Records:
    """Write the grades, the feedback and the summary. `progress` counts students.

    A final result is used again if nothing that it depends on has changed, so an
    interrupted run carries on where it stopped. Others who have a row keep it.
    """
    out = ledger.out
    scheme = Scheme(exercises, checks_digest(exercises, out), ledger.late_penalty)
    ledger.admit(students)
    origin = digest(source.resolve())[:16]
    present = {s.name: _hand_in(s, scheme, origin, ledger) for s in students}
    outdated = [
        n for n, h in present.items() if h.is_older_than(ledger.hand_ins.get(n, h))
    ]
    for name in outdated:
        del present[name]
    students = [student for student in students if student.name in present]

    def examine(student: Student) -> tuple[HandIn, Work, Answers]:
        work = read_work(student.uploads)
        answers = {i: q.answers_in(work.files) for i, q in scheme.questions.items()}
        hand_in = present[student.name]
        written = {item: version_of(texts) for item, texts in answers.items() if texts}
        options = seed, isolation.limits, isolation.confine, hand_in.exercises
        inputs = digest(scheme.checks, options, work, student.notes, student.doubts)
        versions = {**hand_in.versions, **written}
        return replace(hand_in, versions=versions, digest=inputs), work, answers

    def last_seen(name: str, item: str) -> str:
        earlier = ledger.hand_ins.get(name)
        if name in present and not (earlier and earlier.checks):
            earlier = examine(next(s for s in students if s.name == name))[0]
        return (earlier or present[name]).version(item)

    by_hand = ByHand(out, encoding)
    entries = by_hand.entries({*present, *ledger.hand_ins}, scheme.items, last_seen)
    gone = _gone(ledger, present, origin) - entries.keys()
    kept = {
        n: h for n, h in ledger.hand_ins.items() if n not in present and n not in gone
    }
    _require_same_exercises(kept.values(), scheme, out)
    if gradebook:
        gradebook.match([*present.values(), *kept.values()])
    for group in present, kept:
        for name, hand_in in group.items():
            group[name] = _with_lateness(hand_in, ledger, gradebook)
    records = Records([*present, *kept], scheme, ledger, entries, seed)
    records.notices += _notices(ledger, present, kept, gone, outdated)
    if entries:
        _save_before_grading(by_hand)
    for name in gone:
        ledger.forget(name)

    def enter(hand_in: HandIn, report: Report, answers: Answers) -> None:
        if hand_in != ledger.hand_ins[hand_in.name] and hand_in.checks:
            ledger.write(hand_in, report, answers)
        records.add(hand_in, report, answers)

    # Earlier results come first, so that grades.csv never holds fewer than it did.
    for name, hand_in in kept.items():
        enter(hand_in, *ledger.read(name))
    waiting = []
    for student in students:
        if earlier := ledger.hand_ins.get(student.name):
            hand_in, _, answers = examine(student)
            report = ledger.read(student.name)[0]
            if earlier.digest == hand_in.digest and report.status not in (
                NEEDS_A_LOOK,
                FAULT,
            ):
                enter(hand_in, report, answers)
                continue
        waiting.append(student)
    if count := len(students) - len(waiting):
        progress(count)

    def reports(pool: Pool[_Job]) -> Iterator[tuple[_Job, Report]]:
        for student in waiting:
            hand_in, work, answers = examine(student)
            yield from pool.submit((student, hand_in, answers), work)
        yield from pool.finish()

    saved = -inf
    with closing(Pool[_Job](exercises, seed, isolation, jobs)) as pool:
        try:
            for (student, hand_in, answers), report in reports(pool):
                if saved == -inf:
                    write_atomically(out / "seed.txt", f"{seed}\n")
                notes, doubts = (
                    (*student.notes, *report.notes),
                    (*student.doubts, *report.doubts),
                )
                report = replace(report, notes=notes, doubts=doubts)
                ledger.write(hand_in, report, answers)
                records.add(hand_in, report, answers)
                if monotonic() - saved > 1:
                    records.save()
                    saved = monotonic()
                count += 1
                progress(1)
        finally:
            if count or not waiting:
                ledger.save()
                records.save()
    records.remove_stale_pages()
    if scheme.questions:
        records.save_written_answers()
    _invite_marks(records, encoding)
    return records


def pack_feedback(records: Records, gradebook: Gradebook | None) -> list[str] | None:
    """Zip the final pages under the names by which the site knows whose they are.

    Returns those who have a total but are left out, or None if there is no such site.
    """
    hand_ins, paths = records.ledger.hand_ins, {}
    for name in (name for name, mark in records.rows.items() if mark.total is not None):
        who = hand_ins[name]
        # Both sites split a name at underscores, and take the first numbers in it.
        label = re.sub(r"[\W\d_]", "", who.label) or "student"
        if gradebook and gradebook.site == "Moodle":
            paths[name] = [
                f"{label}_{number}_assignsubmission_file_feedback.html"
                for number in gradebook.participants(name)
            ]
        elif who.attachment and who.id.isdecimal():
            paths[name] = [f"{label}_{who.id}_{who.attachment}_feedback.html"]
        else:
            paths[name] = []
    if not any(paths.values()):
        return None
    records.save_zip(paths)
    return [name for name, own in paths.items() if not own]


def _hand_in(student: Student, scheme: Scheme, origin: str, ledger: Ledger) -> HandIn:
    version, earlier = (
        version_of_files(student.uploads),
        ledger.hand_ins.get(student.name),
    )
    replaced = {*earlier.replaced, earlier.version()} - {version} if earlier else ()
    return HandIn(
        student.name,
        student.label,
        student.site,
        student.id,
        student.attachment,
        student.late,
        origin,
        {"": version},
        [exercise.id for exercise in scheme.exercises],
        scheme.checks,
        replaced=sorted(replaced),
    )


def _with_lateness(
    hand_in: HandIn, ledger: Ledger, gradebook: Gradebook | None
) -> HandIn:
    """By the worksheet, or else the download, or else an earlier run on this work."""
    earlier = ledger.hand_ins.get(hand_in.name)
    said = (
        gradebook.lateness(hand_in.name) if gradebook else None,
        hand_in.late,
        earlier.late if earlier and earlier.version() == hand_in.version() else None,
    )
    return replace(hand_in, late=next((s for s in said if s is not None), None))


def _gone(ledger: Ledger, present: dict[str, HandIn], origin: str) -> set[str]:
    """Those who were taken out of this folder or zip, if it is otherwise much the same.

    A new download of a few late students may have the name of the first one.
    """
    before = [h for h in ledger.hand_ins.values() if h.origin == origin]
    same = sum(
        h.name in present and present[h.name].version() == h.version() for h in before
    )
    return {h.name for h in before if h.name not in present and 2 * same >= len(before)}


def _require_same_exercises(
    kept: Collection[HandIn], scheme: Scheme, out: Path
) -> None:
    ids = {exercise.id for exercise in scheme.exercises}
    for hand_in in kept:
        if hand_in.exercises and set(hand_in.exercises) != ids:
            raise ValueError(
                f"{out} holds marks for {', '.join(hand_in.exercises)}, of students "
                f"such as {hand_in.name} who are not in this run. Name the same "
                "exercises, or give another --out"
            )


def _notices(
    ledger: Ledger,
    present: dict[str, HandIn],
    kept: dict[str, HandIn],
    gone: set[str],
    outdated: list[str],
) -> Iterator[str]:
    earlier = {name: h for name, h in ledger.hand_ins.items() if name in present}
    lists = {
        "Kept from earlier runs": list(kept),
        "Not graded, since later work of theirs has been": outdated,
        "Graded by an earlier version, so the checks may have changed since": [
            name for name, hand_in in kept.items() if not hand_in.checks
        ],
        "New work replaces the earlier row": [
            name
            for name, hand_in in earlier.items()
            if (hand_in.checks or kept) and hand_in.version() != present[name].version()
        ],
        "No longer among these submissions, so their rows are removed": sorted(gone),
        "Not readable as results, and left alone": [p.name for p in ledger.unreadable],
        "No penalty, since nothing says whether they were late": [
            name
            for name, h in present.items()
            if ledger.late_penalty and h.late is None
        ],
    }
    for heading, names in lists.items():
        if names:
            more = f" and {len(names) - 10} more" if len(names) > 10 else ""
            yield f"{heading}: {', '.join(names[:10])}{more}."


def _save_before_grading(by_hand: ByHand) -> None:
    """Once new work is graded, it is too late to say which work a mark was for."""
    try:
        by_hand.save()
    except PermissionError:
        raise ValueError(
            f"{by_hand.path} cannot be written. If a spreadsheet has it open, close "
            "it and run the command again"
        ) from None


def _invite_marks(records: Records, encoding: str | None) -> None:
    by_hand = ByHand(records.ledger.out, encoding)  # It may have been edited meanwhile.
    hand_ins, most = records.ledger.hand_ins, records.scheme.most
    by_hand.invite(
        {
            (name, item): (most.get(item, 0), hand_ins[name].version(item))
            for item in records.scheme.items
            for name, mark in records.rows.items()
            if item in mark.open_items
            and hand_ins[name].checks in ("", records.scheme.checks)
        }
    )
    try:
        by_hand.save()
    except PermissionError:
        records.locked.add(by_hand.path)
