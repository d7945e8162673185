"""From columns of text to numbers, with one decimal mark for all that are wanted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.cells import (
    NO_NUMBER,
    NO_VALUE,
    NOTATIONS,
    UNIT,
    Exact,
    marks_for,
    split_quantity,
)
from nnmech.tables.layout import option
from nnmech.tables.names import tidy

Values = NDArray[np.float64] | list[float | str]

_GRADE = re.compile(r"\d+[A-Za-z]")
_WORD = re.compile(r"\[?[^\W\d]\D*")
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class TextColumn:
    """One column's cells, and what they show about the way they are written."""

    def __init__(self, name: str, cells: list[str], rows: Sequence[int]) -> None:
        self.name, self._cells, self._rows = name, cells, rows
        joined = "\0".join(cells)
        self._signs = "".join(sign for sign in ".," if sign in joined)
        #: The values, if all are plain numbers and their one sign is a decimal mark.
        self._floats: NDArray[np.float64] | None = None
        if self._signs == ",":
            cells = joined.replace(",", ".").split("\0")
        if "_" not in joined:  # Python would read the label 1_2 as twelve.
            with suppress(ValueError):
                self._floats = np.fromiter(map(float, cells), float, len(self._cells))

    @cached_property
    def unit(self) -> str | None:
        """What follows most of the numbers, which may be ""; None for a text column."""
        if self._floats is not None:
            return ""
        filled = {c for c in set(self._cells) if not NO_NUMBER.fullmatch(c.strip())}
        given = _sample([cell for cell in self._cells if cell in filled])
        parts = {cell: split_quantity(cell) for cell in set(given)}
        after = {c: rest for c, (number, rest) in parts.items() if marks_for(number)}
        endings = Counter(after.values())
        # A letter that touches its number is most often part of a name, as in 3K. But
        # any word is a unit if it follows too many numbers for that.
        known = {
            rest
            for cell, rest in after.items()
            if not rest or (UNIT.fullmatch(rest) and not _GRADE.fullmatch(cell.strip()))
        }
        units = [
            e
            for e, count in endings.items()
            if e in known or (count > 10 and _WORD.fullmatch(e))
        ]
        numbers = [cell for cell in given if after.get(cell) in units]
        if not numbers or (2 * len(numbers) < len(given) and len(set(numbers)) <= 5):
            return None
        return max(sorted(units), key=endings.__getitem__)

    @cached_property
    def evidence(self) -> dict[str, str]:
        """A cell for each mark that is surely decimal, and under "?" an unsure one."""
        found: dict[str, str] = {}
        for cell in self._typed if self._signs and self.unit is not None else ():
            # A cell with just one mark that is known to be decimal adds nothing.
            points, commas = cell.count("."), cell.count(",")
            if points + commas > 1 or ("." * points + "," * commas) not in (*found, ""):
                number, rest = split_quantity(cell)
                if rest == self.unit and (marks := marks_for(number)):
                    found.setdefault(marks if len(marks) == 1 else "?", cell)
                if self._signs in found and self._floats is not None:
                    break
        return found

    @property
    def has_whole_numbers(self) -> bool:
        parts = map(split_quantity, _sample(self._cells))
        return self.unit is not None and any(n.lstrip("-").isdigit() for n, _ in parts)

    def place(self, cell: str) -> str:
        row = self._rows[self._cells.index(cell)]
        return f'row {row}, column "{self.name}": "{cell.strip()}"'

    def as_text(self) -> Values:
        texts = {cell: tidy(cell) for cell in set(self._cells)}
        missing = {cell for cell, text in texts.items() if NO_VALUE.fullmatch(text)}
        return [np.nan if cell in missing else texts[cell] for cell in self._cells]

    def as_numbers(self, mark: str) -> Values:
        """Floats. A word among them stays, for whoever uses that row to refuse."""
        if other := self.evidence.get("," if mark == "." else "."):
            raise ValueError(
                f'{self.place(other)} does not have the decimal mark "{mark}"'
            )
        if self._floats is not None and (mark == self._signs or not self.evidence):
            return self._floats
        typed = {cell: self._value(cell, mark) for cell in dict.fromkeys(self._typed)}
        values = [float(c) if type(c) is Exact else typed[c] for c in self._cells]
        return values if str in map(type, typed.values()) else np.array(values)

    def is_written_with(self, mark: str) -> bool:
        """Whether any of its numbers can be read with this decimal mark."""
        return self.evidence.keys() <= {mark, "?"} or any(
            type(cell) is Exact or mark in marks_for(split_quantity(cell)[0])
            for cell in self._cells
        )

    def _value(self, cell: str, mark: str) -> float | str:
        form, unit = NOTATIONS[mark], self.unit
        number, rest = (cell, "") if form.fullmatch(cell) else split_quantity(cell)
        if not form.fullmatch(number) or (rest and not unit):
            return np.nan if NO_NUMBER.fullmatch(tidy(cell)) else tidy(cell)
        if rest != unit:
            raise ValueError(
                f"{self.place(cell)} is not in {unit}, as the others are; write the "
                "whole column in one unit"
            )
        plain = number.translate(_TO_PYTHON[mark])
        # A spreadsheet stores 19% as 0.19, and its CSV must give the same.
        return float(Decimal(plain) / 100 if unit == "%" else plain)

    @property
    def _typed(self) -> Iterator[str]:
        """The cells that were written as text. With a unit, that must be all."""
        if self.unit:
            return iter(self._cells)
        return (cell for cell in self._cells if type(cell) is not Exact)


def decimal_mark(
    wanted: Sequence[TextColumn], others: Sequence[TextColumn], separator: str
) -> str:
    """The mark that the wanted columns share, or an error if it is left open."""
    places: dict[str, str] = {}
    for column in reversed(wanted):
        places |= {mark: column.place(cell) for mark, cell in column.evidence.items()}
    if "." in places and "," in places:
        raise ValueError(
            f"{places[',']} has a decimal comma, but {places['.']} has a decimal "
            "point. Use one of them throughout; or, if one column holds labels, give "
            + option("decimal")
        )
    if "," in places or "?" not in places:
        return "," if "," in places else "."
    # Another column may hold labels, such as 1.4301 or 1,2, so it proves little.
    unsure = [column for column in wanted if column.evidence.keys() == {"?"}]
    elsewhere = {mark for column in others for mark in column.evidence} - {"?"}
    if "." in places:
        unsure = [c for c in unsure if separator == ";" and c.has_whole_numbers]
    elif elsewhere == {","} and separator == ";":
        return ","
    elif separator != ";" and "," not in elsewhere:
        grouped = separator != "," and any(c.has_whole_numbers for c in wanted)
        unsure = [c for c in unsure if grouped or "," in c.evidence["?"]]
    if unsure:
        raise ValueError(
            f"{unsure[0].place(unsure[0].evidence['?'])} could have a decimal mark or "
            f"a thousands separator. Give the decimal mark with {option('decimal')}"
        )
    return "."


def _sample(cells: list[str]) -> list[str]:
    return cells[:: len(cells) // 1000 + 1]
