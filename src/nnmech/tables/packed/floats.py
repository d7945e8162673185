"""The values of the numbers with which a column's cells start, rounded correctly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.packed.shapes import BLOCK, Shapes

#: A whole number of so many digits is exact, and so its quotient is rounded just once.
_EXACT_DIGITS = 15


def to_floats(cells: Shapes, numbers: Sequence[str], mark: str) -> NDArray[np.float64]:
    """`numbers` has the start of each shape's example, in ASCII; "" gives NaN."""
    weights = np.zeros((len(numbers), cells.bytes.shape[1]))
    divisors = np.full(len(numbers), np.nan)
    hard = []
    for shape, number in enumerate(numbers):
        places = [k for k, sign in enumerate(number) if sign.isdigit()]
        hard.append(len(places) > _EXACT_DIGITS or "e" in number.lower())
        if number and not hard[-1]:
            weights[shape, places[::-1]] = 10 ** np.arange(len(places))
            divisor = float(10 ** len(number.partition(mark)[2]))
            divisors[shape] = -divisor if number[0] == "-" else divisor
    values = np.empty(len(cells.codes))
    for start in () if all(hard) else range(0, len(values), BLOCK):
        block = slice(start, start + BLOCK)
        codes, digits = cells.codes[block], (cells.bytes[block] & 15).astype(float)
        whole = np.einsum("ij,ij->i", digits, weights.take(codes, axis=0))
        values[block] = whole / divisors.take(codes)
    if any(hard):
        which = cells.where(hard)
        texts = cells.beginnings(list(map(len, numbers)), which)
        for sign in {",", ".", "'", " "}.intersection("".join(numbers)) - {mark}:
            texts = np.strings.replace(texts, sign.encode(), b"")
        signs = texts.view(np.uint8)
        signs[signs == ord(",")] = ord(".")
        values[which] = texts.astype(float)
    return values
