"""Fill in the gradebook that an instructor exported from Canvas or Moodle."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from nnmech.grading.course.by_hand import TOTAL
from nnmech.grading.course.download.sites import words
from nnmech.grading.course.marks import Mark
from nnmech.grading.course.matching import People
from nnmech.grading.course.records import Records
from nnmech.grading.course.sheet import ILLEGIBLE, Sheet, number_in
from nnmech.grading.course.stored import HandIn
from nnmech.grading.results import NO_ANSWERS, figure

_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
#: Canvas imports every other column that differs from what it now holds.
_CANVAS_PERSON = re.compile(
    r"student|lastname|firstname|id|(sis user|sis login|integration) id|root account"
    r"|section"
)
#: The first cell of a Moodle row. Its word is translated, like the headers.
_PARTICIPANT = re.compile(r"([^\d,]+?)(\d+)")
_MOODLE_LATE = re.compile(r"((?:\d+\s+[a-z]+\s+)*\d+\s+[a-z]+)\s+late\b", re.IGNORECASE)
_MOODLE_UNSENT = re.compile("no submission|not submitted|overdue", re.IGNORECASE)


class Gradebook:
    """An exported sheet. Whatever is wrong with it comes out before any grading."""

    def __init__(
        self, path: Path, column: str | None = None, encoding: str | None = None
    ) -> None:
        self._path = path
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise ValueError(
                f"{path} is a workbook; give the CSV file that the site exports"
            )
        try:
            self._sheet = Sheet(path.read_bytes(), encoding)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        self._rows = self._sheet.rows or [[""]]
        self._header, body = self._rows[0], self._rows[1:]
        self._titles = [" ".join(title.casefold().split()) for title in self._header]
        if self._titles[:2] == ["student", "id"]:
            self.site, self._id_column = "Canvas", 1
        elif self._titles[:3] == ["lastname", "firstname", "id"]:
            self.site, self._id_column = "Canvas", 2
        elif body and all(_PARTICIPANT.fullmatch(row[0]) for row in body):
            self.site, self._id_column = "Moodle", 0
        else:
            raise ValueError(
                f"{path} is neither a Canvas gradebook (first columns Student and "
                "ID) nor a Moodle grading worksheet (rows start with Participant N)"
            )
        self._column = self._find_column(column)
        self._maximum_text = self._find_maximum()
        if (maximum := number_in(self._maximum_text or "0")) is None:
            raise ValueError(
                f"{path}: the most that {self._header[self._column]!r} can be is "
                f"given as {self._maximum_text!r}; it must be marked in points"
            )
        self.maximum = maximum
        self._people = People(
            path, self._rows, self._titles, self.site, self._id_column, self._column
        )
        #: By student, the rows that are surely theirs; or else why there are none.
        self._matches: dict[str, list[int] | str] = {}

    @property
    def people(self) -> dict[str, str]:
        """Canvas's names, by its numbers."""
        if self.site != "Canvas":
            return {}
        return {
            number: self._people.name(row) for row, number in self._people.ids.items()
        }

    def match(self, hand_ins: Collection[HandIn]) -> None:
        """Find each student's row, or the rows of a Moodle team's members."""
        self._matches = self._people.match(hand_ins)

    def participants(self, name: str) -> list[str]:
        """Moodle's numbers for a student, or for a team's members."""
        rows = self._matches[name]
        if self.site != "Moodle" or isinstance(rows, str):
            return []
        return [self._people.ids[row] for row in rows]

    def submission(self, name: str) -> tuple[str | None, str]:
        """By an English worksheet: how late, such as `3 days`, and when last modified.

        The first is empty if on time, and None if the sheet knows of no submission.
        """
        if not self.participants(name) or not {"status", "grade"} <= set(self._titles):
            return None, ""
        rows = [
            dict(zip(self._titles, self._rows[int(row)], strict=False))
            for row in self._matches[name]
        ]
        if any(_MOODLE_UNSENT.search(row["status"]) for row in rows):
            return None, ""
        said = (_MOODLE_LATE.search(row["status"]) for row in rows)
        late = min(found[1] if found else "" for found in said)
        return late, rows[0].get("last modified (submission)", "").strip("-")

    def fill(self, records: Records, out: Path) -> list[str]:
        """Write a copy with the final totals, scaled to the sheet's maximum.

        Returns a line on each cell that is left as it was, or that needs a look.
        """
        possible, stored = records.scheme.possible, records.stored
        title = self._header[self._column]
        # A Canvas assignment keeps its number when it is renamed.
        entered = stored.entered.setdefault(title.rpartition(" ")[2], {})
        remarks = []
        for name, mark in records.rows.items():
            who, rows = stored.hand_ins[name], self._matches[name]
            if not who.checks:
                rows = "graded by an earlier version"
            if isinstance(rows, str):
                remarks.append(f"not entered: {name} ({rows})")
                continue
            # A row that was settled under earlier checks has their points.
            most = mark.most.get(TOTAL, possible)
            scale = self.maximum / most if self.maximum and most else 1
            for row in rows:
                person, before = self._people.name(row), self._rows[row][self._column]
                if obstacle := self._enter(row, mark, scale, entered):
                    member = f"{person} of {name}" if len(rows) > 1 else name
                    remarks.append(f"not entered: {member} ({obstacle})")
                elif before and number_in(before) != _scaled(mark, scale):
                    grade = figure(_scaled(mark, scale))
                    remarks.append(f"changed: {person} ({before} to {grade})")
                elif mark.status == NO_ANSWERS:
                    remarks.append(f"entered as 0: {person} ({NO_ANSWERS})")
        remarks += self._about_groups(stored.hand_ins)
        stored.save()
        columns = [n for n, t in enumerate(self._titles) if _CANVAS_PERSON.fullmatch(t)]
        only = [*columns, self._column] if self.site == "Canvas" else []
        records.write(out, self._sheet.as_bytes(only))
        return remarks

    def _about_groups(self, hand_ins: Mapping[str, HandIn]) -> Iterator[str]:
        """Neither Canvas's download nor its gradebook says who is in a group."""
        people = self._people
        rows = {n: r[0] for n, r in self._matches.items() if isinstance(r, list)}
        groups = {n: r for n, r in rows.items() if people.is_a_group(hand_ins[n], r)}
        for name, row in groups.items():
            done = "entered" if self._rows[row][self._column] else "matched"
            yield f"{done} for {people.name(row)} alone: {name} (a group?)"
        others = [
            people.name(row)
            for row in people.ids
            if groups and row not in rows.values() and not self._rows[row][self._column]
        ]
        if others:
            yield (
                "Canvas does not say who else is in a group. Enter its other members "
                f"yourself; they may be among those without a mark: {'; '.join(others)}"
            )

    def _enter(
        self, row: int, mark: Mark, scale: float, entered: dict[str, list[float]]
    ) -> str:
        """Enter a grade, or say why not. Only a grade that we `entered` is replaced."""
        cell, ours = (
            self._rows[row][self._column],
            entered.get(self._people.ids[row], []),
        )
        grade = _scaled(mark, scale)
        if grade is not None and grade == number_in(cell):
            return ""
        if grade is None or (cell and mark.status == NO_ANSWERS):
            return mark.status + (f"; the sheet's {cell} is kept" if cell else "")
        if cell and number_in(cell) not in ours:
            return f"the sheet's {cell} is kept, not {figure(grade)}"
        point = "," if "," in self._maximum_text else "."
        self._sheet.set(row, self._column, figure(grade).replace(".", point))
        entered[self._people.ids[row]] = sorted({*ours, grade})
        return ""

    def _find_column(self, wanted: str | None) -> int:
        titles = dict(enumerate(self._header))
        if self.site == "Canvas":
            matches = {
                n: _CANVAS_ASSIGNMENT.fullmatch(title) for n, title in titles.items()
            }
            titles = {n: match[1] for n, match in matches.items() if match}
        else:
            wanted = wanted or "Grade"
        found = [n for n, t in titles.items() if wanted in (None, t, self._header[n])]
        found = found or [
            n for n, t in titles.items() if t.lower() == str(wanted).lower()
        ]
        if len(found) != 1:
            choices = ", ".join(repr(self._header[n]) for n in titles) or "none"
            unread = ". To read them, give --encoding" if ILLEGIBLE in choices else ""
            raise ValueError(
                f"{self._path}: say with --column which column takes the grades. "
                f"The choices are: {choices}{unread}"
            )
        return found[0]

    def _find_maximum(self) -> str:
        if self.site == "Moodle":  # It follows the grade, whatever it is called.
            return "".join(self._rows[1][self._column + 1 :][:1])
        rows = [row for row in self._rows[1:] if not row[self._id_column]]
        named = [row for row in rows if "possible" in words(row[0])]
        possible = named or [row for row in rows if number_in(row[self._column])]
        return possible[0][self._column] if possible else ""


def _scaled(mark: Mark, scale: float) -> float | None:
    return None if mark.total is None else round(mark.total * scale, 2)
