"""Fill in the gradebook that an instructor exported from Canvas or Moodle."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from unicodedata import normalize

from nnmech.grading.course.ledger import HandIn
from nnmech.grading.course.marks import NO_ANSWERS, Mark
from nnmech.grading.course.records import Records
from nnmech.grading.course.sheet import ILLEGIBLE, Sheet, number_in
from nnmech.grading.course.sites import ANONYMOUS, has_words_of, is_named_in, words
from nnmech.grading.results import figure

_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
#: Canvas imports every other column that differs from what it now holds.
_CANVAS_PERSON = re.compile(
    r"student|lastname|firstname|id|(sis user|sis login|integration) id|root account"
    r"|section"
)
#: The first cell of a Moodle row. Its word is translated, like the headers.
_PARTICIPANT = re.compile(r"([^\d,]+?)(\d+)")
_MOODLE_LATE = re.compile(r"((?:\d+\s+[a-z]+\s+)*\d+\s+[a-z]+)\s+late\b", re.IGNORECASE)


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
        self._ids = {
            index: number[0]
            for index, row in enumerate(body, start=1)
            if (number := re.search(r"\d+", row[self._id_column]))
        }
        self._by_id = self._index(lambda row: [self._ids[row]])
        self._by_words = self._index(self._names_of)
        self._by_team = self._index(self._teams_of)
        #: By student, the rows that are surely theirs; or else why there are none.
        self._matches: dict[str, list[int] | str] = {}

    @property
    def people(self) -> dict[str, str]:
        """Canvas's names, by its numbers."""
        if self.site != "Canvas":
            return {}
        return {number: self._name(row) for row, number in self._ids.items()}

    def match(self, hand_ins: Collection[HandIn]) -> None:
        """Find each student's row, or the rows of a Moodle team's members."""
        labels = Counter(hand_in.label for hand_in in hand_ins)
        found = {hand_in.name: self._find(hand_in, labels) for hand_in in hand_ins}
        claims = Counter(row for rows in found.values() for row in rows)
        for name, rows in found.items():
            shared = isinstance(rows, list) and any(claims[row] > 1 for row in rows)
            self._matches[name] = "ambiguous" if shared else rows

    def participants(self, name: str) -> list[str]:
        """Moodle's numbers for a student, or for a team's members."""
        rows = self._matches[name]
        if self.site != "Moodle" or isinstance(rows, str):
            return []
        return [self._ids[row] for row in rows]

    def lateness(self, name: str) -> str | None:
        """What an English worksheet says, such as `3 days`. Empty if on time."""
        if not self.participants(name) or not {"status", "grade"} <= set(self._titles):
            return None
        column = self._titles.index("status")
        said = [
            _MOODLE_LATE.search(self._rows[int(r)][column]) for r in self._matches[name]
        ]
        return min(found[1] if found else "" for found in said)

    def fill(self, records: Records, out: Path) -> list[str]:
        """Write a copy with the final totals, scaled to the sheet's maximum.

        Returns a line on each cell that is left as it was, or that needs a look.
        """
        possible, ledger = records.scheme.possible, records.ledger
        scale = self.maximum / possible if self.maximum and possible else 1
        title = self._header[self._column]
        # A Canvas assignment keeps its number when it is renamed.
        entered = ledger.entered.setdefault(title.rpartition(" ")[2], {})
        remarks = []
        for name, mark in records.rows.items():
            who, rows = ledger.hand_ins[name], self._matches[name]
            if not who.checks:
                rows = "graded by an earlier version"
            if isinstance(rows, str):
                remarks.append(f"not entered: {name} ({rows})")
                continue
            for row in rows:
                person, before = self._name(row), self._rows[row][self._column]
                if obstacle := self._enter(row, mark, scale, entered):
                    member = f"{person} of {name}" if len(rows) > 1 else name
                    remarks.append(f"not entered: {member} ({obstacle})")
                elif before and number_in(before) != _scaled(mark, scale):
                    grade = figure(_scaled(mark, scale))
                    remarks.append(f"changed: {person} ({before} to {grade})")
                elif mark.status == NO_ANSWERS:
                    remarks.append(f"entered as 0: {person} ({NO_ANSWERS})")
                elif (
                    who.site == "Canvas"
                    and ILLEGIBLE not in person
                    and not is_named_in(person, who.label)
                ):
                    remarks.append(f"entered for {person} alone: {name} (a group?)")
        ledger.save()
        columns = [n for n, t in enumerate(self._titles) if _CANVAS_PERSON.fullmatch(t)]
        only = [*columns, self._column] if self.site == "Canvas" else []
        records.write(out, self._sheet.as_bytes(only))
        return remarks

    def _enter(
        self, row: int, mark: Mark, scale: float, entered: dict[str, list[float]]
    ) -> str:
        """Enter a grade, or say why not. Only a grade that we `entered` is replaced."""
        cell, ours = self._rows[row][self._column], entered.get(self._ids[row], [])
        grade = _scaled(mark, scale)
        if grade is not None and grade == number_in(cell):
            return ""
        if grade is None or (cell and mark.status == NO_ANSWERS):
            return mark.status + (f"; the sheet's {cell} is kept" if cell else "")
        if cell and number_in(cell) not in ours:
            return f"the sheet's {cell} is kept, not {figure(grade)}"
        point = "," if "," in self._maximum_text else "."
        self._sheet.set(row, self._column, figure(grade).replace(".", point))
        entered[self._ids[row]] = sorted({*ours, grade})
        return ""

    def _index(
        self, keys: Callable[[int], Iterable[object]]
    ) -> dict[object, list[int]]:
        rows = defaultdict(list)
        for row in self._ids:
            for key in keys(row):
                rows[key].append(row)
        return rows

    def _find(self, who: HandIn, labels: Counter[str]) -> list[int] | str:
        numbered = self._by_id[who.id] if who.site == self.site else []
        if who.site != self.site:
            rows = self._by_words[words(who.label)]
            # `2021003 Jane Doe` counts if the number and the name have one row.
            if not rows and len(parts := re.findall(r"\d+|\D+", who.label)) == 2:
                first, second = (self._by_words[words(part)] for part in parts)
                rows = [row for row in first if row in second]
        elif self.site == "Canvas":
            if who.label.startswith(ANONYMOUS):
                return "anonymous"
            rows = [row for row in numbered if self._is_canvas_user(who, row, labels)]
        else:
            rows = [row for row in numbered if self._is_participant(who, row)]
            team = _as_folder(who.label)
            person = any(words(self._name(row)) == words(who.label) for row in rows)
            if (members := self._by_team[team]) and not person:
                spellings = {self._teams_of(row)[team] for row in members}
                return members if len(spellings) == 1 else "ambiguous"
        if rows:
            return rows if len(rows) == 1 else "ambiguous"
        self._require_legible(who)
        if numbered:
            return f"number {who.id} is {self._name(numbered[0])}"
        return "not in the sheet"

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

    def _name(self, row: int) -> str:
        cells = self._rows[row]
        return (
            cells[1] if self.site == "Moodle" else ", ".join(cells[: self._id_column])
        )

    def _names_of(self, row: int) -> set[tuple[str, ...]]:
        """What a student's folder might be named after."""
        if self.site == "Moodle":  # The address and the student number.
            columns = list(range(2, min(4, self._column)))
        else:
            columns = [
                n for n, title in enumerate(self._titles) if title.endswith("id")
            ]
        texts = [self._name(row), *(self._rows[row][n] for n in columns)]
        return {words(text) for text in texts if ILLEGIBLE not in text} - {()}

    def _teams_of(self, row: int) -> dict[str, str]:
        return {
            _as_folder(self._rows[row][n]): self._rows[row][n] for n in self._teams()
        }

    def _teams(self) -> list[int]:
        """The columns that may hold Moodle's groups, whose header is translated."""
        if self.site == "Canvas":
            return []
        if "grade" in self._titles:
            return [n for n, title in enumerate(self._titles) if title == "group"]
        return list(range(2, self._column))

    def _is_canvas_user(self, who: HandIn, row: int, labels: Counter[str]) -> bool:
        """A group's files have its name, and the number of one of its members."""
        if ILLEGIBLE in self._name(row) or is_named_in(self._name(row), who.label):
            return True
        others = (self._name(other) for other in self._ids if other != row)
        return labels[who.label] == 1 and not any(
            who.label.casefold() in words(name)
            or (len(words(name)) > 1 and is_named_in(name, who.label))
            for name in others
        )

    def _is_participant(self, who: HandIn, row: int) -> bool:
        """The number alone will not do: it may be a group's."""
        name = self._name(row)
        if ILLEGIBLE in name:
            return not self._teams()
        hidden = self._rows[row][0].removesuffix(who.id)  # With blind marking.
        named = has_words_of(_as_folder(name), _as_folder(who.label))
        return named or words(hidden) == words(who.label)

    def _require_legible(self, who: HandIn) -> None:
        """Stop if the student could be in a row whose name cannot be read."""
        columns = range(self._column if self.site == "Moodle" else self._id_column)
        cells = (self._rows[row][n] for row in self._ids for n in columns)
        by_number = who.site == self.site and not self._teams()
        if (
            not by_number
            and not who.label.isascii()
            and any(ILLEGIBLE in c for c in cells)
        ):
            raise ValueError(
                f"{self._path} is not in UTF-8, and its names are needed to find "
                f"{who.name}. Give its --encoding, such as cp1252 or gbk"
            )


def _scaled(mark: Mark, scale: float) -> float | None:
    return None if mark.total is None else round(mark.total * scale, 2)


def _as_folder(team: str) -> str:
    """A group's name as Moodle writes it in a zip."""
    kept = re.sub(r"""[&<>"`|':\\/]""", "", normalize("NFC", team))
    return " ".join(kept.replace("_", " ").split())
