"""A table's rows as places in a string of bytes."""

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
    initials: Bytes  #: A row's first byte, or 0 if its first cell is empty.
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
        firsts = widths.cumsum() - widths
        leading = starts[firsts]
        initials = np.frombuffer(data, np.uint8)[leading] * (ends[firsts] > leading)
        return cls(data, starts, ends, numbers, firsts, widths, initials)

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
        last, before = rows.at(rows.ends - 1), rows.at(rows.ends - 2)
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
            initials=self.initials[which],
        )

    def __iter__(self) -> Iterator[Row]:
        rows = self.numbers.tolist(), self.firsts.tolist(), self.widths.tolist()
        for number, first, width in zip(*rows, strict=True):
            cells = slice(first, first + width)
            yield number, tuple(_texts(self.data, self.starts[cells], self.ends[cells]))

    def at(self, places: Integers) -> Bytes:
        return np.frombuffer(self.data, np.uint8).take(places, mode="clip")

    def column(self, j: int) -> Column:
        cells, present = self.firsts + j, j < self.widths
        starts = self.starts.take(cells, mode="clip")
        lengths = self.ends.take(cells, mode="clip")
        lengths -= starts
        lengths *= present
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
        alike = self.widths == len(cells)
        if cells[0]:
            alike &= self.initials == cells[0].encode()[0]
        suspects = np.flatnonzero(alike)
        for j, cell in enumerate(map(str.encode, cells)):
            column = self[suspects].column(j)
            same = column.lengths == len(cell)
            for k in {0, len(cell) - 1} if cell else ():
                same &= self.at(column.starts + k) == cell[k]
            if not len(suspects := suspects[same]):
                return self
        return self.without(suspects, lambda row: row[1] == tuple(cells))

    def starting_with(self, signs: bytes) -> Integers:
        """The positions of the rows that start with one of these."""
        return np.flatnonzero(_table(signs)[self.initials])

    def lacking(self, signs: bytes) -> Integers:
        """The positions of the rows that may have none of these."""
        others = ~_table(signs)
        suspects = np.flatnonzero(others[self.initials])
        for k in range(MARGIN):
            firsts = self.firsts[suspects]
            places = self.starts[firsts] + k
            within = places < self.ends[firsts + self.widths[suspects] - 1]
            if not within.any():
                break
            suspects = suspects[others[self.at(places)] | ~within]
        return suspects


def _texts(data: bytes, starts: Integers, ends: Integers) -> list[str]:
    places = zip(starts.tolist(), ends.tolist(), strict=True)
    return [data[start:end].decode() for start, end in places]


def _table(signs: bytes) -> Mask:
    return np.bincount(list(signs), minlength=256) > 0
