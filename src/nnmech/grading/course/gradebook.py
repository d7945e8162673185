"""Fill in the gradebook that an instructor exported from Canvas or Moodle."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from nnmech.files import write_atomically
from nnmech.grading.course.records import Records
from nnmech.grading.course.roster import Student
from nnmech.grading.results import figure
from nnmech.tables import csv_text
from nnmech.tables.decoding import read_lines
from nnmech.tables.layout import Layout
from nnmech.tables.splitting import DELIMITERS, choose_separator, split_csv

_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
#: The first cell of a Moodle row. Its word is translated, like the headers.
_PARTICIPANT = re.compile(r"[^\d,]+?(\d+)")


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
            with path.open("rb") as file:
                lines = read_lines(file, encoding)
            self._separator = choose_separator(lines, Layout(), DELIMITERS)
            rows = [list(cells) for _, cells in split_csv(lines, self._separator)]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        self._rows = [row for row in rows if "".join(row).strip()] or [[""]]
        self._header = [cell.strip() for cell in self._rows[0]]
        body = self._rows[1:]
        for row in body:
            row += [""] * (len(self._header) - len(row))
        if [title.casefold() for title in self._header[:2]] == ["student", "id"]:
            self.site = "Canvas"
        elif body and all(_PARTICIPANT.fullmatch(row[0].strip()) for row in body):
            self.site = "Moodle"
        else:
            raise ValueError(
                f"{path} is neither a Canvas gradebook (first columns Student and "
                "ID) nor a Moodle grading worksheet (rows start with Participant N)"
            )
        self._column = self._find_column(column)
        self._maximum_text = self._find_maximum()
        try:
            self.maximum = float(self._maximum_text.replace(",", ".") or 0)
        except ValueError:
            raise ValueError(
                f"{path}: the most that {self._header[self._column]!r} can be is "
                f"given as {self._maximum_text!r}; it must be marked in points"
            ) from None

    def fill(
        self, students: Sequence[Student], records: Records, out: Path
    ) -> list[str]:
        """Write a copy with the totals, scaled to the sheet's maximum if it has one.

        Returns the students whose row is left as it was, each with the reason.
        """
        scale = (
            self.maximum / records.possible if self.maximum and records.possible else 1
        )
        index = self._index()
        matches = {s.name: sorted(index[self._key(s)]) for s in students}
        claims = Counter(rows[0] for rows in matches.values() if len(rows) == 1)
        left_out = []
        for name, rows in matches.items():
            total = records.rows[name].total
            if len(rows) != 1 or claims[rows[0]] > 1:
                left_out.append(
                    f"{name} ({'ambiguous' if rows else 'not in the sheet'})"
                )
            elif total is None:
                left_out.append(f"{name} ({records.rows[name].status})")
            else:
                point = "," if "," in self._maximum_text else "."
                grade = figure(round(total * scale, 2)).replace(".", point)
                self._rows[rows[0]][self._column] = grade
        write_atomically(out, "\ufeff" + csv_text(self._rows, self._separator, "\r\n"))
        return left_out

    def _find_column(self, wanted: str | None) -> int:
        titles = dict(enumerate(self._header))
        if self.site == "Canvas":
            matches = {
                n: _CANVAS_ASSIGNMENT.fullmatch(title) for n, title in titles.items()
            }
            titles = {n: match[1] for n, match in matches.items() if match}
        else:
            wanted = wanted or "Grade"
        found = [
            n for n, title in titles.items() if wanted in (None, title, self._header[n])
        ]
        if len(found) != 1:
            choices = ", ".join(repr(self._header[n]) for n in titles) or "none"
            raise ValueError(
                f"{self._path}: say with --column which column takes the grades. "
                f"The choices are: {choices}"
            )
        return found[0]

    def _find_maximum(self) -> str:
        if self.site == "Moodle":  # It follows the grade, whatever it is called.
            return "".join(self._rows[1][self._column + 1 :][:1]).strip()
        possible = (
            r for r in self._rows if "possible" in _words(r[0]) and not r[1].strip()
        )
        return next((row[self._column].strip() for row in possible), "")

    def _key(self, student: Student) -> object:
        return student.id if student.site == self.site else _words(student.name)

    def _index(self) -> defaultdict[object, set[int]]:
        """The rows, by the site's number and by what a folder might be named after."""
        if self.site == "Moodle":  # The name, and the address or student number.
            numbered, named = 0, list(range(1, min(4, self._column)))
        else:
            ids = (
                n
                for n, title in enumerate(self._header)
                if title.upper().endswith("ID")
            )
            numbered, named = 1, [0, *ids]
        index = defaultdict(set)
        for number, row in enumerate(self._rows[1:], start=1):
            keys = [
                *re.findall(r"\d+", row[numbered])[:1],
                *(_words(row[n]) for n in named),
            ]
            for key in filter(None, keys):
                index[key].add(number)
        return index


def _words(name: str) -> tuple[str, ...]:
    """The same for `Doe, Jane` and `jane_doe`."""
    return tuple(sorted(re.findall(r"[^\W_]+", normalize("NFC", name).casefold())))
