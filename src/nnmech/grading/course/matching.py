"""Which rows of a gradebook are surely those of the people who handed something in."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from nnmech.grading.course.download.sites import (
    ANONYMOUS,
    has_words_of,
    is_named_in,
    words,
)
from nnmech.grading.course.sheet import ILLEGIBLE
from nnmech.grading.course.stored import HandIn


class People:
    """The rows of a sheet, whose grades are in `column`. The first is the header."""

    def __init__(
        self,
        path: Path,
        rows: Sequence[Sequence[str]],
        titles: Sequence[str],
        site: str,
        id_column: int,
        column: int,
    ) -> None:
        self._path, self._rows, self._titles, self.site = path, rows, titles, site
        self._id_column, self._column = id_column, column
        #: The site's number, by row.
        self.ids = {
            index: number[0]
            for index, row in enumerate(rows[1:], start=1)
            if (number := re.search(r"\d+", row[id_column]))
        }
        self._by_id = self._index(lambda row: [self.ids[row]])
        self._by_words = self._index(self._names_of)
        self._by_team = self._index(self._teams_of)

    def match(self, hand_ins: Collection[HandIn]) -> dict[str, list[int] | str]:
        """By student, the rows that are surely theirs; or else why there are none."""
        labels = Counter(hand_in.label for hand_in in hand_ins)
        found = {hand_in.name: self._find(hand_in, labels) for hand_in in hand_ins}
        claims = Counter(row for rows in found.values() for row in rows)
        return {
            name: "ambiguous"
            if isinstance(rows, list) and any(claims[row] > 1 for row in rows)
            else rows
            for name, rows in found.items()
        }

    def is_a_group(self, who: HandIn, row: int) -> bool:
        """Whether Canvas has put another name than the member's before their number."""
        name = self.name(row)
        own = ILLEGIBLE in name or is_named_in(name, who.label)
        return who.site == self.site == "Canvas" and not own

    def _index(
        self, keys: Callable[[int], Iterable[object]]
    ) -> dict[object, list[int]]:
        rows = defaultdict(list)
        for row in self.ids:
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
            person = any(words(self.name(row)) == words(who.label) for row in rows)
            if (members := self._by_team[team]) and not person:
                spellings = {self._teams_of(row)[team] for row in members}
                return members if len(spellings) == 1 else "ambiguous"
        if rows:
            return rows if len(rows) == 1 else "ambiguous"
        self._require_legible(who)
        if numbered:
            return f"number {who.id} is {self.name(numbered[0])}"
        return "not in the sheet"

    def name(self, row: int) -> str:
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
            if len(self.ids[row]) < 5:  # Folders may merely be counted from 1.
                columns.remove(self._id_column)
        texts = [self.name(row), *(self._rows[row][n] for n in columns)]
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
        if ILLEGIBLE in self.name(row) or is_named_in(self.name(row), who.label):
            return True
        others = (self.name(other) for other in self.ids if other != row)
        return labels[who.label] == 1 and not any(
            who.label.casefold() in words(name)
            or (len(words(name)) > 1 and is_named_in(name, who.label))
            for name in others
        )

    def _is_participant(self, who: HandIn, row: int) -> bool:
        """The number alone will not do: it may be a group's."""
        name = self.name(row)
        if ILLEGIBLE in name:
            return not self._teams()
        hidden = self._rows[row][0].removesuffix(who.id)  # With blind marking.
        named = has_words_of(_as_folder(name), _as_folder(who.label))
        return named or words(hidden) == words(who.label)

    def _require_legible(self, who: HandIn) -> None:
        """Stop if the student could be in a row whose name cannot be read."""
        columns = range(self._column if self.site == "Moodle" else self._id_column)
        cells = (self._rows[row][n] for row in self.ids for n in columns)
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


def _as_folder(team: str) -> str:
    """A group's name as Moodle writes it in a zip."""
    kept = re.sub(r"""[&<>"`|':\\/]""", "", normalize("NFC", team))
    return " ".join(kept.replace("_", " ").split())
