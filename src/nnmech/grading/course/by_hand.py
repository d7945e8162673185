"""`by_hand.csv`: the instructor's own marks and comments."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from unicodedata import normalize

from nnmech.files import write_atomically
from nnmech.grading.course.sheet import Sheet, number_in
from nnmech.grading.results import figure
from nnmech.tables.decoding import read_lines

TOTAL, PENALTY = "total", "penalty"
_TYPED = ("student", "item", "points", "comment")
_COLUMNS = (*_TYPED, "out of", "version")


@dataclass(frozen=True)
class Entry:
    """One row with points, a comment or both."""

    row: int  #: As a spreadsheet numbers it.
    item: str
    points: float | None
    comment: str
    version: str  #: Of the work that it is about.
    out_of: float | None  #: What the item was worth when it was marked.


class ByHand:
    """The file as it stands. Only empty cells, and unmarked rows, are ever written."""

    def __init__(self, out: Path, encoding: str | None = None) -> None:
        self.path = out / "by_hand.csv"
        try:
            lines = [",".join(_COLUMNS) + "\n"]
            if self.path.exists():
                with self.path.open("rb") as file:
                    lines = read_lines(file, encoding)
            # With a byte-order mark, a spreadsheet saves the file as UTF-8 again.
            self._sheet = Sheet(
                "".join(lines).replace("\n", "\r\n").encode("utf-8-sig")
            )
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        self._saved = self._sheet.as_bytes() if self.path.exists() else b""
        header = [" ".join(t.casefold().split()) for t in (self._sheet.rows or [[]])[0]]
        if any(header.count(title) != 1 for title in _TYPED):
            raise ValueError(
                f"{self.path}: its first row must name the columns {', '.join(_TYPED)}"
            )
        self._width = len(header)
        for title in _COLUMNS:
            if title not in header:
                self._sheet.set(0, len(header), title)
                header.append(title)
        self._columns = {title: header.index(title) for title in _COLUMNS}

    def entries(
        self,
        students: Collection[str],
        items: Collection[str],
        last_seen: Callable[[str, str], str],
    ) -> dict[str, list[Entry]]:
        """Each student's entries, or an error that lists every bad one.

        An entry without a version gets that of the work that was `last_seen`.
        """
        found: dict[str, list[Entry]] = defaultdict(list)
        errors = []
        for index, cells in self._rows(students):
            row, student, item = (
                self._sheet.numbers[index],
                cells["student"],
                cells["item"],
            )
            if not cells["points"] and not cells["comment"]:
                continue
            points = number_in(cells["points"])
            marked = (
                e for e in found[student] if e.item == item and e.points is not None
            )
            if flaw := self._flaw(index, cells, students, items):
                errors.append(f"row {row}: {flaw}")
            elif points is not None and (other := next(marked, None)):
                errors.append(
                    f"row {row}: {student} has points for {item} in row {other.row}"
                )
            else:
                version = cells["version"] or last_seen(student, item)
                if not cells["version"]:
                    self._sheet.set(index, self._columns["version"], version)
                most = number_in(cells["out of"])
                found[student].append(
                    Entry(row, item, points, cells["comment"], version, most)
                )
        if errors:
            raise ValueError(
                "\n  ".join([f"mend {self.path}; nothing was changed.", *errors])
            )
        return dict(found)

    def invite(self, wanted: Mapping[tuple[str, str], tuple[float, str]]) -> None:
        """Give each student and item a row, with its most points and version."""
        rows: dict[tuple[str, str], int] = {}
        marked = set()
        for index, cells in self._rows({student for student, _ in wanted}):
            key = cells["student"], cells["item"]
            if cells["points"]:
                marked.add(key)
            elif not cells["comment"]:
                rows[key] = index
        for (student, item), (possible, version) in wanted.items():
            if (student, item) not in marked:
                index = rows.get((student, item)) or self._sheet.add_row()
                # A spreadsheet would turn the name 007 into 7, and 1-2 into a date.
                name = f"'{student}" if student[:1].isdigit() else student
                most = figure(possible or None)
                cells = {
                    "student": name,
                    "item": item,
                    "out of": most,
                    "version": version,
                }
                for title, text in cells.items():
                    self._sheet.set(index, self._columns[title], text)

    def note_worth(self, most: Mapping[str, Mapping[str, float]]) -> None:
        """Say on each marked row what its student's item is worth, if it does not."""
        for index, cells in self._rows(most):
            worth = most.get(cells["student"], {}).get(cells["item"])
            if worth and cells["points"] and not cells["out of"]:
                self._sheet.set(index, self._columns["out of"], figure(worth))

    def save(self) -> None:
        if (data := self._sheet.as_bytes()) != self._saved:
            write_atomically(self.path, data)
            self._saved = data

    def _rows(self, students: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
        for index, row in enumerate(self._sheet.rows[1:], start=1):
            cells = {
                title: "".join(row[n : n + 1]) for title, n in self._columns.items()
            }
            name = " ".join(normalize("NFC", cells["student"]).split())
            cells["student"] = name if name in students else name.removeprefix("'")
            yield index, cells

    def _flaw(
        self,
        index: int,
        cells: Mapping[str, str],
        students: Collection[str],
        items: Collection[str],
    ) -> str:
        student, item, points = cells["student"], cells["item"], cells["points"]
        spilt = (
            any(self._sheet.rows[index][self._width :])
            or (cells["out of"] and number_in(cells["out of"]) is None)
            or (
                self._sheet.separator == "," and points and cells["comment"].isdecimal()
            )
        )
        if spilt:
            return "a cell seems split at a comma; put it in quotation marks"
        if student not in students:
            close = get_close_matches(student, students, n=1)
            advice = f"is it {close[0]!r}?" if close else "see grades.csv"
            return f"there is no student {student!r}; {advice}"
        if item not in items and (item or points):
            return f"the item is {item!r}, but must be one of {', '.join(items)}"
        if points and number_in(points) is None:
            return f"the points are {points!r}, but must be a number from 0 up"
        if not re.fullmatch("(v[0-9a-f]+)?", cells["version"]):
            return f"{cells['version']!r} is no version; leave that cell empty"
        return ""
