"""Statistics of a table's first rows, for several counts of rows at once."""

from functools import cached_property
from math import isfinite
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Running:
    """Each has shape (cuts, columns), and is of the rows before each cut."""

    def __init__(self, numbers: Array, cuts: NDArray[np.intp]) -> None:
        self.cuts, self._first = cuts, int(cuts.min())
        self.numbers = numbers[: cuts.max()]
        known = np.isfinite(self.numbers)
        if known.all():
            self._filled = self.numbers
            count = cuts[:, None] + np.zeros(numbers.shape[1])
        else:
            self._filled = np.where(known, self.numbers, 0)
            count = self._running(np.add, known)
        self.count = np.maximum(count, 2)
        self.total = self._running(np.add, self._filled)
        self.low = self._running(np.fmin, self.numbers)
        self.high = self._running(np.fmax, self.numbers)

    @cached_property
    def squares(self) -> Array:
        """The sum of the squared deviations from the mean."""
        head, rest = np.split(self._filled, [self._first])
        squares = np.vstack([np.einsum("ij,ij->j", head, head), rest**2]).cumsum(axis=0)
        squares = squares[self.cuts - self._first]
        return np.asarray(np.maximum(squares - self.total**2 / self.count, 0))

    @cached_property
    def median(self) -> Array:
        later = len(self.numbers) - self._first
        medians = np.full((later + 1, self.numbers.shape[1]), np.nan)
        for j, column in enumerate(self.numbers.T):
            known = _middle(column[: self._first], later + 1)
            for k, value in enumerate([np.nan, *column[self._first :].tolist()]):
                known += [value] if isfinite(value) else []
                medians[k, j] = median(known) if known else np.nan
        return medians[self.cuts - self._first]

    def _running(self, operation: np.ufunc, values: NDArray[Any]) -> Array:
        head = operation.reduce(values[: self._first], dtype=float, keepdims=True)
        result: Array = operation.accumulate(np.vstack([head, values[self._first :]]))
        return result[self.cuts - self._first]


def _middle(column: Array, reach: int) -> list[float]:
    """The values among which so many further ones can move the median."""
    values = column[np.isfinite(column)]
    if (outer := len(values) // 2 - reach) > 0:
        values.partition(outer)  # Twice, since NumPy is far slower with two places.
        values[outer:].partition(-outer)
        values = values[outer:-outer]
    return list(values.tolist())
