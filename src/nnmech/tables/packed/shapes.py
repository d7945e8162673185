"""A column's cells, sorted by how they are written.

Two cells have the same shape if they differ only in the digits of their number, as
`19.5 mm` and `20.7 mm` do. Whether a cell is a number, and with which unit and decimal
mark, depends on its shape alone. A million cells have a few dozen shapes.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnmech.tables.packed.rows import MARGIN, Bytes, Column, Integers, Mask

#: Row n keeps the first n bytes of a cell.
_KEEP = np.tri(MARGIN + 1, MARGIN, -1, np.uint8) * np.uint8(255)
#: What stands before the letters of a unit, whose own digits matter, as in `mm2`.
_BEFORE_UNIT = re.compile(rb"[^A-Za-z^]+(?:[dDeE][-+]?\d+)?|.*", re.S)
_DIGIT = re.compile(rb"\d")
_ZERO = ord("0")
#: So many cells at a time stay in the processor's cache.
BLOCK = 8192


class Shapes:
    """Shapes are numbered in the order in which they first come."""

    def __init__(self, column: Column) -> None:
        self._column, lengths = column, column.lengths
        width = min(-(-int(lengths.max()) // 8) * 8 or 8, MARGIN)
        data = column.data
        windows = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=1)
        #: Each cell's first bytes, and then zeros, with shape (cells, width).
        self.bytes = windows[column.starts].view(np.uint8).reshape(-1, width)
        self._long = np.flatnonzero(lengths > width)

        shapes = np.empty_like(self.bytes)
        for start in range(0, len(lengths), BLOCK):
            block = slice(start, start + BLOCK)
            self.bytes[block] &= self._first_bytes(lengths[block])
            shapes[block] = _without_digits(self.bytes[block])
        keys: list[NDArray[np.generic]] = list(shapes.view(np.int64).T)
        if column.exact is not None:
            keys.append(column.exact)
        if len(self._long):
            keys.append(np.zeros(len(lengths), int))
            keys[-1][self._long] = 1 + _codes([np.array(column.texts(self._long), "O")])
        self._sort(keys)
        units = [_unit_with_digits(example.encode()) for example in self.examples]
        if min(units) < MARGIN:
            tails = self.bytes & ~self._first_bytes(np.array(units)[self.codes])
            self._sort([self.codes, *tails.view(np.int64).T])

    def _sort(self, keys: list[NDArray[np.generic]]) -> None:
        #: Each cell's shape.
        codes = _codes(keys)
        self.codes = codes.astype(np.min_scalar_type(count := codes.max() + 1))
        #: Each shape's first cell: its position, and its text.
        self.firsts = np.maximum.accumulate(codes, out=codes).searchsorted(range(count))
        self.examples = self._column.texts(self.firsts)

    def where(self, shapes: Iterable[object]) -> Mask:
        """For each cell, whether its shape's entry is true."""
        flags = np.fromiter(map(bool, shapes), bool)
        if flags.min() == flags.max():
            return np.full(len(self.codes), flags[0])
        return flags.take(self.codes)

    def texts(self, which: Integers | Mask | slice) -> list[str]:
        if len(self._long) or self._column.exact is not None:
            return self._column.texts(which)
        return list(map(bytes.decode, _as_strings(self.bytes[which]).tolist()))

    def beginnings(self, lengths: Sequence[int], which: Mask) -> NDArray[np.bytes_]:
        """These cells' first bytes: as many as `lengths` gives for each shape."""
        kept = self._first_bytes(np.array(lengths)).take(self.codes[which], axis=0)
        kept &= self.bytes.compress(which, axis=0)
        return _as_strings(kept)

    def _first_bytes(self, counts: Integers) -> Bytes:
        return _KEEP[:, : self.bytes.shape[1]].take(counts, axis=0, mode="clip")


def _without_digits(cells: Bytes) -> Bytes:
    """Each digit becomes 1, but a leading 0 stays: `0,125` has no thousands."""
    digits = cells - np.uint8(_ZERO) < 10
    inner = np.empty_like(digits)
    inner.ravel()[1:] = digits.ravel()[:-1]
    inner[:, 0] = False
    digits &= inner | (cells != _ZERO)
    shapes: Bytes = cells ^ (cells ^ np.uint8(_ZERO + 1)) * digits.view(np.uint8)
    return shapes


def _unit_with_digits(cell: bytes) -> int:
    """Where it starts, if the cell has one."""
    start = found.end() if (found := _BEFORE_UNIT.match(cell)) else 0
    return start if _DIGIT.search(cell, start) else MARGIN


def _codes(keys: list[NDArray[np.generic]]) -> Integers:
    codes = pd.factorize(keys[0], size_hint=64)[0]
    for key in keys[1:]:
        more, values = pd.factorize(key, size_hint=64)
        if len(values) > 1:
            codes = pd.factorize(codes * len(values) + more, size_hint=64)[0]
    return codes


def _as_strings(cells: Bytes) -> NDArray[np.bytes_]:
    return cells.view(f"S{cells.shape[1]}")[:, 0]
