"""A column's cells, sorted by how they are written.

Two cells have the same shape if they differ only in the digits of their number, as
`19.5 mm` and `20.7 mm` do. Whether a cell is a number, and with which unit and decimal
mark, depends on its shape alone. A million cells have a few dozen shapes.
"""

import re
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nnmech.tables.packed.rows import MARGIN, Bytes, Column, Integers, Mask

#: Row n keeps the first n bytes of a cell.
_KEEP = np.tri(MARGIN + 1, MARGIN, -1, np.uint8) * np.uint8(255)
#: What stands before the letters of a unit, whose own digits matter, as in `mm2`.
_BEFORE_UNIT = re.compile(rb"[^A-Za-z^]+(?:[dDeE][-+]?\d+)?|.*", re.S)
_DIGIT = re.compile(rb"\d")
#: Cells are compared so many bytes at a time, as one integer.
_WORD = 8


class Shapes:
    """Shapes are numbered in the order in which they first come."""

    codes: NDArray[np.unsignedinteger]  #: Each cell's shape.
    firsts: Integers  #: The position of each shape's first cell.
    examples: list[str]  #: The text of that cell.

    def __init__(self, column: Column) -> None:
        self.column = column
        longest = int(column.lengths.max())
        width = min(_WORD * ceil(max(longest, 1) / _WORD), MARGIN)
        windows = sliding_window_view(np.frombuffer(column.data, np.uint8), width)
        # Taken as one item, a window is copied twice as fast.
        starts = windows.view(f"V{width}")[column.starts].view(np.uint8)
        #: Each cell's first bytes, and then zeros, with shape (cells, width).
        self._bytes = starts & _first(column.lengths, width)

        keys = _words(_without_digits(self._bytes))
        if column.exact is not None:
            keys.append(column.exact)
        if longest > width:  # Cells that were cut short are alike only if equal.
            long, whole = column.lengths > width, np.full(len(starts), "", object)
            whole[long] = column.texts(long)
            keys.append(whole)
        self._sort_by(keys)

        # Only the examples show where a unit starts, so its digits need a second pass.
        units = np.array([_unit_with_digits(cell.encode()) for cell in self.examples])
        if units.min() < MARGIN:
            endings = self._bytes & ~_first(units[self.codes], width)
            self._sort_by([self.codes, *_words(endings)])

    def _sort_by(self, keys: Sequence[NDArray[np.generic]]) -> None:
        """Give one shape to the cells that agree in every key."""
        codes = pd.factorize(keys[0])[0]
        for key in keys[1:]:
            more, values = pd.factorize(key)
            codes = pd.factorize(codes * len(values) + more)[0]
        # NumPy sorts small integers in linear time.
        self.codes = codes.astype(np.min_scalar_type(codes.max()))
        self.firsts = np.unique(self.codes, return_index=True)[1]
        self.examples = self.column.texts(self.firsts)

    def where(self, shapes: Iterable[object]) -> Mask:
        """For each cell, whether its shape's entry is true."""
        return np.fromiter(map(bool, shapes), bool).take(self.codes)

    def floats(self, lengths: Sequence[int]) -> NDArray[np.float64]:
        """The number in each cell's first bytes, as many as its shape has in `lengths`.

        It may have a decimal comma, but no thousands separator. No bytes give NaN.
        """
        width = self._bytes.shape[1]
        kept = self._bytes & _first(np.take(lengths, self.codes), width)
        kept[kept == ord(",")] = ord(".")
        numbers = kept.view(f"S{width}")[:, 0]
        numbers[kept[:, 0] == 0] = b"nan"
        return numbers.astype(float)


def _first(counts: Integers, width: int) -> Bytes:
    """For each count, a mask that keeps so many of a cell's bytes."""
    return _KEEP[:, :width].take(counts, axis=0, mode="clip")


def _words(cells: Bytes) -> list[NDArray[np.generic]]:
    return list(cells.view(f"i{_WORD}").T)


def _without_digits(cells: Bytes) -> Bytes:
    """Each digit becomes 1, but a leading 0 stays: `0,125` has no thousands."""
    digits = (cells >= ord("0")) & (cells <= ord("9"))
    after_digit = np.roll(digits, 1)
    after_digit[:, 0] = False
    changed = digits & (after_digit | (cells != ord("0")))
    # Several times as fast as np.where.
    shapes: Bytes = cells * ~changed + np.uint8(ord("1")) * changed
    return shapes


def _unit_with_digits(cell: bytes) -> int:
    """Where it starts; or `MARGIN`, if the cell has none."""
    start = found.end() if (found := _BEFORE_UNIT.match(cell)) else 0
    return start if _DIGIT.search(cell, start) else MARGIN
