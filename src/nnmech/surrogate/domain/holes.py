"""Stretches of one input's range in which the data hold no value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Mask

#: The least share of an input's range that can be a hole.
LEAST_SHARE = 0.3


@dataclass(frozen=True)
class Hole:
    """The values of an input between two neighbouring ones of the training rows."""

    input: int
    seen: tuple[float, float]  #: Those two.
    limits: tuple[float, float]  #: The same with their margins, between which it lies.

    @classmethod
    def between(cls, j: int, low: float, high: float, margins: Any = (0, 0)) -> Self:
        """With margins that leave room at least for rounding."""
        up, down = np.clip(margins, (high - low) / 1000, (high - low) / 10)
        return cls(j, (float(low), float(high)), (float(low + up), float(high - down)))

    @classmethod
    def find(cls, j: int, values: Array, unit: Array, margin: float) -> Iterator[Self]:
        """The holes of input `j`, whose values run from 0 to 1 as `unit`.

        A `margin` of 0 means set levels. Two of those cannot show whether the response
        curves between them.
        """
        values, first, rows = np.unique(values, return_index=True, return_counts=True)
        widths, below = np.diff(unit[first]), np.cumsum(rows)[:-1]
        # Random draws leave so wide a gap less than once in a thousand times.
        rare = len(values) * (1 - widths) ** len(values) < 1e-3 if margin else False
        stray = are_few(np.minimum(below, rows.sum() - below), rows.sum())
        found = (widths > LEAST_SHARE) & rare | (widths > 0.5) & stray
        for k in np.flatnonzero(found | (len(values) == 2)):
            sides = np.array([values[k] - values[0], values[-1] - values[k + 1]])
            yield cls.between(j, values[k], values[k + 1], margin * sides)

    def refuses(self, x: Array) -> Mask:
        return (self.limits[0] < x[:, self.input]) & (x[:, self.input] < self.limits[1])

    def strays(self, x: Array) -> Mask:
        """The few rows, if few they are, that the hole parts from all the others."""
        above = x[:, self.input] > self.seen[0]
        fewer = above if 2 * above.sum() < len(x) else ~above
        wide = np.ptp(self.seen) > np.ptp(x[~fewer, self.input])
        strays: Mask = fewer & are_few(fewer.sum(), len(x)) & wide
        return strays


def are_few(some: Any, rows: int) -> Any:
    """Whether so many of the rows could all be slips of the hand."""
    return some <= np.clip(rows / 50, 1, 5)
