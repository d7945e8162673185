"""How the students of one download relate to the rows of earlier runs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nnmech.grading.course.download.roster import Student
from nnmech.grading.course.download.sites import identity
from nnmech.grading.course.marks import Scheme
from nnmech.grading.course.stored import (
    HandIn,
    MarksFolder,
    digest,
    version_of_code,
    version_of_files,
)
from nnmech.grading.uploads import read_work

#: A student number or an address, which no two people share.
_UNIQUE = re.compile(r"\d{6}|@")
_EITHER = (
    "Two downloads hold different work, and Moodle does not say which is the later. "
    "Grade the later download with --resubmitted."
)


class Rerun:
    """Gives each student the name of their row, and says what becomes of other rows.

    A name alone does not say that work from another download is the same person's,
    unless the instructor has said that it is `resubmitted`.
    """

    def __init__(
        self,
        students: Sequence[Student],
        stored: MarksFolder,
        scheme: Scheme,
        source: Path,
        resubmitted: bool = False,
    ) -> None:
        _require_same_exercises(stored, scheme)
        self._stored, self._scheme = stored, scheme
        self._origin = digest(source.resolve())[:16]
        self._rows = defaultdict[object, list[HandIn]](list)
        for row in stored.hand_ins.values():
            if row.checks:
                self._rows[_key(row)].append(row)
        work = [(student, version_of_files(student.uploads)) for student in students]
        self.gone: set[str] = set()  #: Rows to remove.
        self._known = self._recognise(work)
        new = digest(self._origin, sorted(student.label for student in students))[:16]
        self._download = min(self._known, default=new)
        self._name(work, resubmitted)
        stored.name_files(student.name for student in students)

        arrived = {s.name: self._hand_in(s, version) for s, version in work}
        self.gone -= arrived.keys()
        self._older, self._undecided = list[str](), list[str]()
        for name, hand_in in arrived.items():
            row = stored.hand_ins.get(name, hand_in)
            if hand_in.site == "Moodle" and resubmitted:
                continue
            if _may_be_either(hand_in, row):
                self._undecided.append(name)
            elif hand_in.is_older_than(row):
                self._older.append(name)
        left_out = {*self._older, *self._undecided}
        #: The work to be graded, if its result cannot be used again.
        self.present = {n: h for n, h in arrived.items() if n not in left_out}

    @property
    def kept(self) -> dict[str, HandIn]:
        """The rows whose results stay as they are."""
        return {
            name: replace(row, unsure=_EITHER) if name in self._undecided else row
            for name, row in self._stored.hand_ins.items()
            if name not in self.present and name not in self.gone
        }

    def notices(self) -> Iterator[str]:
        """What the instructor should know. Ask before any result is written."""
        stored, kept = self._stored, self.kept
        return listed(
            {
                "Kept from earlier runs": kept,
                "Not graded, since later work of theirs has been": self._older,
                "Graded by an earlier version, so the checks may have changed since": [
                    name for name, row in kept.items() if not row.checks
                ],
                "New work replaces the earlier row": [
                    name
                    for name, row in stored.hand_ins.items()
                    if (row.checks or kept)
                    and self.present.get(name, row).version() != row.version()
                ],
                "No longer among these submissions, so their rows are removed": sorted(
                    self.gone
                ),
                "Not readable as results, and left alone": [
                    path.name for path in stored.unreadable
                ],
            }
        )

    def _recognise(self, work: Sequence[tuple[Student, str]]) -> set[str]:
        """The earlier downloads that this is another state of. Notes who has gone.

        The path is not enough: each of a site's zips has the same name.
        """
        people = {_key(student) for student, _ in work}
        versions = {(_key(student), version) for student, version in work}
        downloads, known = defaultdict(list), set()
        for row in (row for rows in self._rows.values() for row in rows):
            downloads[row.download].append(row)
        for download, rows in downloads.items():
            half = len(rows) / 2
            unchanged = sum((_key(row), row.version()) in versions for row in rows)
            absent = [row for row in rows if _key(row) not in people]
            here = any(row.origin == self._origin for row in rows)
            if unchanged > half or (here and (unchanged == half or len(absent) < half)):
                known.add(download)
            if unchanged >= half:
                self.gone |= {r.name for r in absent if r.origin == self._origin}
        return known

    def _name(self, work: Sequence[tuple[Student, str]], resubmitted: bool) -> None:
        def has_seen(row: HandIn, version: str) -> bool:
            return version in (row.version(), *row.replaced)

        # Two people may hand in the same file, but not every one of a download.
        copy = all(any(has_seen(r, v) for r in self._rows[_key(s)]) for s, v in work)
        taken = {row.name for rows in self._rows.values() for row in rows}
        claimed, new = set[str](), []
        for student, version in work:
            rows = [r for r in self._rows[_key(student)] if r.name not in claimed]
            by_name = not student.site and not _UNIQUE.search(student.label)
            own = [
                row
                for row in sorted(rows, key=lambda row: not has_seen(row, version))
                if not by_name
                or row.download in self._known
                or version in row.replaced
                or (copy and version == row.version())
            ][:1]
            others = [r for r in rows if r not in own and r.download not in self._known]
            if by_name and others and not (own and own[0].name == student.label):
                if resubmitted and len(others) == 1:
                    self.gone |= {row.name for row in own}
                    own = others
                else:
                    student.unsure = (
                        f"{others[0].name} has a row from another folder or zip. If "
                        "this is their new work, grade it with --resubmitted. If it is "
                        "someone else's, give its provisional points by hand."
                    )
            numbered = f"{student.label} ({student.id})"
            if own:
                student.name = own[0].name
                claimed.add(student.name)
            elif numbered in self._stored.hand_ins and numbered not in taken:
                student.name = numbered  # Version 0.1.0 kept a number only in the name.
            else:
                new.append(student)
        for student in new:
            number = 1
            while student.name in taken:
                tag = student.id if student.id and number == 1 else number + 1
                student.name, number = f"{student.label} ({tag})", number + 1
            taken.add(student.name)

    def _hand_in(self, student: Student, version: str) -> HandIn:
        early = student.on_time
        hand_in = HandIn(
            student.name,
            student.label,
            student.site,
            student.id,
            student.attachment,
            student.late,
            self._origin,
            {"": version},
            [exercise.id for exercise in self._scheme.exercises],
            self._scheme.checks,
            attempt=student.attempt,
            download=self._download,
            unsure=student.unsure,
            on_time=version_of_code(read_work(early)) if early else "",
        )
        if not (row := self._stored.hand_ins.get(student.name)):
            return hand_in
        on_time, earned = hand_in.on_time or row.on_time, dict(row.earned_before)
        replaced, before = set(row.replaced), row.submitted_before
        if row.version() == version:
            download = row.download or self._download
            hand_in = replace(hand_in, download=download, submitted=row.submitted)
        else:
            on_time = row.runs if row.late == "" else on_time
            replaced |= {row.version(), row.origin}
            before = row.submitted or before
            # In a plain folder, it is the instructor who has changed the files.
            if row.checks and (row.site or row.download not in self._known):
                results = self._stored.read(row.name)[0].exercises
                earned |= {one.id: one.points for one in results if one.points}
        return replace(
            hand_in,
            replaced=sorted(replaced - {version}),
            on_time=on_time,
            earned_before=earned,
            submitted_before=before,
        )


def listed(lists: Mapping[str, Collection[str]]) -> Iterator[str]:
    """A sentence for each heading that has any names."""
    for heading, names in lists.items():
        if names:
            more = f" and {len(names) - 10} more" if len(names) > 10 else ""
            yield f"{heading}: {', '.join([*names][:10])}{more}."


def _require_same_exercises(stored: MarksFolder, scheme: Scheme) -> None:
    """Or totals would be scaled anew, and old comments stand on new work."""
    ids = {exercise.id for exercise in scheme.exercises}
    for row in stored.hand_ins.values():
        if row.exercises and set(row.exercises) != ids:
            raise ValueError(
                f"{stored.out} holds marks for {', '.join(row.exercises)}. Name the "
                "same exercises, or give another --out"
            )


def _may_be_either(new: HandIn, row: HandIn) -> bool:
    """Whether there are signs that Moodle's downloads are not graded in their order."""
    if new.site != "Moodle" or new.version() == row.version():
        return False
    if new.version() in row.replaced:  # An old download, or a student who went back?
        return new.origin not in (row.origin, *row.replaced)
    return "" < new.attempt < row.attempt


def _key(who: Student | HandIn) -> object:
    return identity(who.site, who.id, who.label)
