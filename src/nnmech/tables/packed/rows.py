"""A table's rows as places in a string of bytes.

A rule about rows is plain Python, and too slow for a million of them. So NumPy first
picks the few suspects, and only they become text for the rule to judge.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.cells import Exact
from nnmech.tables.layout import Row

Bytes = NDArray[np.uint8]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

#: So many bytes can be read from the start of any cell.
MARGIN = 64


def encode(text: str) -> tuple[bytes, Bytes]:
    """In UTF-8 and with the margin; and the same as an array."""
    data = text.encode() + bytes(MARGIN)
    return data, np.frombuffer(data, np.uint8)


@dataclass(frozen=True)
class Column:
    """One cell of each row. A row that is too short has an empty one."""

    data: bytes
    starts: Integers
    lengths: Integers
    exact: Mask | None = None  #: Which cells are a workbook's numbers.

    def texts(self, which: Integers | Mask | slice) -> list[str]:
        starts = self.starts[which]
        texts = _texts(self.data, starts, starts + self.lengths[which])
        if self.exact is None:
            return texts
        flags = self.exact[which].tolist()
        return [Exact(t) if flag else t for t, flag in zip(texts, flags, strict=True)]


@dataclass(frozen=True)
class Rows:
    """`starts`, `ends` and `exact` have an entry per cell, and the others per row."""

    data: bytes
    starts: Integers
    ends: Integers
    numbers: Integers  #: As an editor or spreadsheet shows them.
    firsts: Integers  #: Where a row's cells begin in `starts` and `ends`.
    widths: Integers
    exact: Mask | None = None

    @classmethod
    def of_places(
        cls,
        data: bytes,
        starts: Integers,
        ends: Integers,
        numbers: Integers,
        widths: Integers,
    ) -> Self:
        """From where each cell stands, and how many cells each row has."""
        return cls(data, starts, ends, numbers, widths.cumsum() - widths, widths)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        numbers, widths, texts = [], [], []
        for number, cells in rows:
            numbers.append(number)
            widths.append(len(cells) or 1)
            texts.append("\0".join(cells))
        return cls._of_texts(numbers, widths, texts)

    @classmethod
    def of_sheet(cls, numbers: list[int], values: list[list[object]]) -> Self:
        """A workbook's rows, in which a number is `Exact`, and 2.0 is written 2."""
        cells = list(chain.from_iterable(values))
        exact = np.fromiter(map({float, int}.__contains__, map(type, cells)), bool)
        texts = map(str.replace, map(str, cells), repeat("\0"), repeat(""))
        rows = cls._of_texts(numbers, list(map(len, values)), texts)
        last, before = rows._at(rows.ends - 1), rows._at(rows.ends - 2)
        whole = exact & (before == ord(".")) & (last == ord("0"))
        return replace(rows, ends=rows.ends - 2 * whole, exact=exact)

    @classmethod
    def _of_texts(
        cls, numbers: list[int], widths: list[int], texts: Iterable[str]
    ) -> Self:
        """A text may be several cells, with zero bytes between them."""
        data, codes = encode("\0".join([*texts, ""]))
        ends = np.flatnonzero(codes[:-MARGIN] == 0)
        starts = np.append(0, ends + 1)[:-1]
        counts = np.array(widths, int)
        return cls.of_places(data, starts, ends, np.array(numbers, int), counts)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: Integers | Mask | slice) -> Self:
        return replace(
            self,
            numbers=self.numbers[which],
            firsts=self.firsts[which],
            widths=self.widths[which],
        )

    def __iter__(self) -> Iterator[Row]:
        rows = self.numbers.tolist(), self.firsts.tolist(), self.widths.tolist()
        for number, first, width in zip(*rows, strict=True):
            cells = slice(first, first + width)
            yield number, tuple(_texts(self.data, self.starts[cells], self.ends[cells]))

    def _at(self, places: Integers) -> Bytes:
        return np.frombuffer(self.data, np.uint8).take(places, mode="clip")

    def column(self, j: int) -> Column:
        cells, present = self.firsts + j, j < self.widths
        starts = self.starts.take(cells, mode="clip")
        lengths = (self.ends.take(cells, mode="clip") - starts) * present
        if self.exact is None:
            return Column(self.data, starts, lengths)
        exact = self.exact.take(cells, mode="clip") & present
        return Column(self.data, starts, lengths, exact)

    def without(self, suspects: Integers, unwanted: Callable[[Row], bool]) -> Self:
        """Leave out the rows that are `unwanted`. Only the `suspects` can be."""
        found = suspects[np.fromiter(map(unwanted, self[suspects]), bool)]
        return self[np.delete(np.arange(len(self)), found)] if len(found) else self

    def other_than(self, cells: Sequence[str]) -> Self:
        """Leave out the rows that have just these cells."""
        suspects = np.flatnonzero(self.widths == len(cells))
        for j, cell in enumerate(cells):
            if cell and len(suspects):
                initials = self._at(self.starts[self.firsts[suspects] + j])
                suspects = suspects[initials == cell.encode()[0]]
        return self.without(suspects, lambda row: row[1] == tuple(cells))

    def starting_with(self, signs: bytes) -> Integers:
        """The positions of the rows that start with one of these."""
        return np.flatnonzero(np.isin(self._at(self.starts[self.firsts]), list(signs)))

    def lacking(self, signs: bytes) -> Integers:
        """The positions of the rows that have none of these."""
        table = bytes(code in signs for code in range(256))
        is_sign = np.frombuffer(self.data.translate(table), bool)
        bounds = self.starts[self.firsts], self.ends[self.firsts + self.widths - 1]
        # Every second stretch is the gap between two rows.
        found = np.logical_or.reduceat(is_sign, np.column_stack(bounds).ravel())[::2]
        return np.flatnonzero(~found)


def _texts(data: bytes, starts: Integers, ends: Integers) -> list[str]:
    places = zip(starts.tolist(), ends.tolist(), strict=True)
    return [data[start:end].decode() for start, end in places]
