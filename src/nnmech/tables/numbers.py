"""From columns of text to numbers, with one decimal mark for all that are wanted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
import pandas as pd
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
from nnmech.tables.packed.rows import MARGIN, Integers
from nnmech.tables.packed.shapes import Shapes

Values = NDArray[np.float64] | list[float | str]

_GRADE = re.compile(r"\d+[A-Za-z]")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\[?[^\W\d]\D*")
_TO_PYTHON = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


class TextColumn:
    """One column's cells, and what they show about the way they are written."""

    def __init__(self, name: str, cells: Shapes, rows: Integers) -> None:
        self.name, self._cells, self._rows = name, cells, rows
        self._examples = cells.examples

    @cached_property
    def unit(self) -> str | None:
        """What follows most of the numbers, which may be ""; None for a text column."""
        filled = [not NO_NUMBER.fullmatch(cell.strip()) for cell in self._examples]
        if self._only_floats or (
            any(filled) and all(map(marks_for, compress(self._examples, filled)))
        ):
            return ""
        some = np.flatnonzero(self._cells.where(filled))
        given = self._cells.column.texts(some[:: len(some) // 1000 + 1])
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
        for cell in self._typed if self.unit is not None else ():
            # A cell with just one mark that is known to be decimal adds nothing.
            points, commas = cell.count("."), cell.count(",")
            if points + commas > 1 or ("." * points + "," * commas) not in (*found, ""):
                number, rest = split_quantity(cell)
                if rest == self.unit and (marks := marks_for(number)):
                    found.setdefault(marks if len(marks) == 1 else "?", cell)
        return found

    @property
    def has_whole_numbers(self) -> bool:
        parts = map(split_quantity, self._examples if self.unit is not None else ())
        return any(number.lstrip("-").isdigit() for number, _ in parts)

    def place(self, cell: str) -> str:
        row = self._rows[self._cells.firsts[self._examples.index(cell)]]
        return f'row {row}, column "{self.name}": "{cell.strip()}"'

    def as_text(self) -> Values:
        tidied = list(map(tidy, self._examples))
        texts = self._cells.column.texts(slice(None))
        if tidied != self._examples or Exact in map(type, self._examples):
            texts = list(map(tidy, texts))
        values = np.array(texts, object)
        values[self._cells.where(map(NO_VALUE.fullmatch, tidied))] = np.nan
        return list(values.tolist())

    def as_numbers(self, mark: str) -> Values:
        """Floats. A word among them stays, for whoever uses that row to refuse."""
        if other := self.evidence.get("," if mark == "." else "."):
            raise ValueError(
                f'{self.place(other)} does not have the decimal mark "{mark}"'
            )
        examples = [self._value(cell, mark) for cell in self._examples]
        numbers = [
            self._plain_number(cell, mark) if isinstance(value, float) else ""
            for cell, value in zip(self._examples, examples, strict=True)
        ]
        values = self._cells.floats(list(map(len, numbers)))
        left = self._cells.where(
            not (number or pd.isna(value))
            for number, value in zip(numbers, examples, strict=True)
        )
        value_of = lru_cache(None, typed=True)(lambda cell: self._value(cell, mark))
        others = list(map(value_of, self._cells.column.texts(left)))
        if str not in map(type, examples):
            values[left] = others
            return values
        mixed = values.astype(object)
        mixed[left] = np.array(others, object)
        return list(mixed.tolist())

    def is_written_with(self, mark: str) -> bool:
        """Whether any of its numbers can be read with this decimal mark."""
        return self.evidence.keys() <= {mark, "?"} or any(
            type(cell) is Exact or mark in marks_for(split_quantity(cell)[0])
            for cell in self._examples
        )

    def _value(self, cell: str, mark: str) -> float | str:
        form, unit = NOTATIONS[mark], self.unit
        if type(cell) is Exact and not unit:
            return float(cell)
        number, rest = (cell, "") if form.fullmatch(cell) else split_quantity(cell)
        if not form.fullmatch(number) or (rest and not unit):
            if self._only_floats and not _DIGIT.search(cell):
                return float(cell)  # Such as inf.
            return np.nan if NO_NUMBER.fullmatch(tidy(cell)) else tidy(cell)
        if rest != unit:
            raise ValueError(
                f"{self.place(cell)} is not in {unit}, as the others are; write the "
                "whole column in one unit"
            )
        plain = number.translate(_TO_PYTHON[mark])
        if unit == "%":  # A spreadsheet stores 19% as 0.19, and CSV must give the same.
            digits, _, power = plain.lower().partition("e")
            plain = f"{digits}e{int(power or 0) - 2}"
        return float(plain)

    def _plain_number(self, cell: str, mark: str) -> str:
        """The number that starts a cell, or "" if it is written in a rare way."""
        number = cell if NOTATIONS[mark].fullmatch(cell) else split_quantity(cell)[0]
        ungrouped = set(number) <= {*"0123456789+-eE", mark}
        usual = ungrouped and cell.startswith(number) and len(number) <= MARGIN
        own_mark = type(cell) is Exact and mark != "."
        return number if usual and not own_mark and self.unit != "%" else ""

    @cached_property
    def _only_floats(self) -> bool:
        """Whether Python would read every cell, given a point for its decimal mark."""
        joined = "".join(self._examples)
        point = "." if "." in joined else ","
        try:
            for cell in self._examples:
                float(cell.replace(point, "."))
        except ValueError:
            return False
        return "_" not in joined  # Python would read the label 1_2 as twelve.

    @property
    def _typed(self) -> Iterator[str]:
        """The cells that were written as text. With a unit, that must be all."""
        if self.unit:
            return iter(self._examples)
        return (cell for cell in self._examples if type(cell) is not Exact)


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
        unsure = [
            column
            for column in unsure
            if "," in column.evidence["?"]
            or _may_group_by_points(column, wanted, separator, bool(elsewhere))
        ]
    if unsure:
        raise ValueError(
            f"{unsure[0].place(unsure[0].evidence['?'])} could have a decimal mark or "
            f"a thousands separator. Give the decimal mark with {option('decimal')}"
        )
    return "."


def _may_group_by_points(
    column: TextColumn, wanted: Sequence[TextColumn], separator: str, has_decimals: bool
) -> bool:
    """Whether `1.250` may be 1250, in a file with no sign of a decimal comma.

    `has_decimals` says that a column which is not wanted has a sure decimal point.
    """
    if separator in ("\t", ""):  # From a spreadsheet, which shows its country's way.
        return not has_decimals or any(other.has_whole_numbers for other in wanted)
    # Programs do not group digits, but 643 beside 2.729 may have been typed.
    return separator != "," and column.has_whole_numbers
