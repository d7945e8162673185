"""What a network sees of the inputs: logarithms, standardised values, categories."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Labels, Mask


@dataclass(frozen=True)
class Logarithms:
    """Takes ln(sign·x + shift) of some columns, and leaves the others alone."""

    sign: Array  #: Per column: 1, −1 for negative values, or 0 for no logarithm.
    shift: Array  #: Makes room for zeros.
    floor: Array  #: Below this the curve goes on straight, and so stays finite.

    @classmethod
    def none(cls, columns: int) -> Self:
        """Of no column."""
        return cls(np.zeros(columns), np.zeros(columns), np.ones(columns))

    @classmethod
    def where_possible(cls, x: Array, categories: Labels) -> Self:
        """Of every column that keeps to one side of zero."""
        sign = 1.0 * (x.min(axis=0) > 0) - (x.max(axis=0) < 0)
        floor = np.where(sign == 0, 1.0, np.abs(x).min(axis=0) / 10)
        return cls(sign * (categories == 0), np.zeros(len(sign)), floor)

    @classmethod
    def where_crowded(cls, x: Array, categories: Labels) -> Self:
        """Of the columns that crowd near zero, if that spreads them more evenly."""
        sign = 1.0 * (x.min(axis=0) >= 0) - (x.max(axis=0) <= 0)
        size = np.abs(x)
        shift = np.where(size.min(axis=0) == 0, size.mean(axis=0) / 4, 0.0)
        floor = np.where(sign == 0, 1.0, (size.min(axis=0) + shift) / 10)
        before, after = _skew(x), _skew(cls(sign, shift, floor).apply(x))
        chance = min(0.5, 5 / np.sqrt(len(x)))
        helps = (before > max(0.3, chance)) & (after < 0.7 * before) & (categories == 0)
        return cls(sign * helps, shift, floor)

    @classmethod
    def wherever_useful(cls, x: Array, categories: Labels) -> Self:
        """Of the columns of both kinds above."""
        every, crowded = (
            cls.where_possible(x, categories),
            cls.where_crowded(x, categories),
        )
        pairs = zip(astuple(every), astuple(crowded), strict=True)
        return cls(*(np.where(every.sign, *pair) for pair in pairs))

    def apply(self, x: Array) -> Array:
        """The transformed table. Each column keeps its order."""
        result, j = x.copy(), np.flatnonzero(self.sign)
        sign, floor = self.sign[j, None], self.floor[j, None]
        size = sign * x.T[j] + self.shift[j, None]
        curve = np.log(np.maximum(size, floor)) + np.minimum(size / floor - 1, 0)
        result.T[j] = sign * curve
        return result

    def undo(self, values: Array) -> Array:
        """The inverse of `apply`, above the floor."""
        result = values.copy()
        for j in np.flatnonzero(self.sign):
            size = np.exp(self.sign[j] * values[:, j])
            result[:, j] = self.sign[j] * (size - self.shift[j])
        return result


@dataclass(frozen=True)
class Features:
    """Turns encoded inputs into a network's inputs."""

    logarithms: Logarithms
    categories: Labels  #: How many categories each input has; 0 for a number.
    scaler: nn.Scaler
    used: Labels  #: The features that the network gets.

    @classmethod
    def fit(cls, x: Array, categories: Labels, logarithms: Logarithms) -> Self:
        """Measure the means and spreads on the rows `x`."""
        scaler = nn.Scaler.fit(one_hot(logarithms.apply(x), categories))
        # Standardising a rare category would make it a huge input.
        scaler.spread[of_categories(categories)] = 0.5
        return cls(logarithms, categories, scaler, np.arange(len(scaler.mean)))

    def apply(self, x: Array) -> Array:
        """Shape (rows, features), with one feature per number and per category."""
        every = self.scaler.apply(one_hot(self.logarithms.apply(x), self.categories))
        return every.take(self.used, axis=1)


def sources(categories: Labels) -> Labels:
    """For each feature, the input that it comes from."""
    return np.repeat(np.arange(len(categories)), np.maximum(categories, 1))


def of_categories(categories: Labels) -> Mask:
    """For each feature, whether it marks a category."""
    return categories[sources(categories)] > 0


def one_hot(x: Array, categories: Labels) -> Array:
    """Give each category a column that is 1 in its rows and 0 in the others."""
    if not categories.any():
        return x
    parts = [
        x[:, [j]] == np.arange(count) if count else x[:, [j]]
        for j, count in enumerate(categories)
    ]
    return np.hstack(parts, dtype=float)


def _skew(x: Array) -> Array:
    standard = nn.Scaler.fit(x).apply(x)
    skew: Array = np.abs(np.mean(standard * standard * standard, axis=0))
    return skew
