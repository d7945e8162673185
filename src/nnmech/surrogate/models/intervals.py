"""90% intervals: wide where the cross-validated errors were large."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features
from nnmech.surrogate.models.process import Process
from nnmech.surrogate.splits import FEWEST_CASES

LEVEL = 0.9


class Answer(NamedTuple):
    """Predictions and their intervals, in the target's unit."""

    predicted: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class BetweenLevels:
    """The further error between the few values to which an input was set."""

    input: int
    levels: Array
    half_width: float  #: Midway between two of them.

    def __call__(self, x: Array) -> Array:
        place = np.interp(x[:, self.input], self.levels, range(len(self.levels))) % 1
        return 4 * self.half_width * place * (1 - place)


@dataclass(frozen=True)
class PredictionBand:
    """The half-width of the interval, on the committee's scale."""

    lowest: float  #: The smallest cross-validated prediction.
    highest: float  #: The largest.
    shape: Array  #: How much of each of `terms` makes up the typical error.
    factor: float = 1.0  #: The half-width in typical errors.
    rows: int = 0  #: How many cases set the factor.
    features: Features | None = None
    tilt: Array | None = None  #: The slopes of the typical error's logarithm.
    process: Process | None = None  #: Measures the distance from the data.
    between: tuple[BetweenLevels, ...] = ()

    def answer(self, committee: Committee, x: Array) -> Answer:
        """The committee's predictions for encoded inputs, with their intervals."""
        if self.rows < FEWEST_CASES:
            raise ValueError(
                f"a 90% interval needs at least {FEWEST_CASES} cases, and this model "
                f"had {self.rows}; fit it to more cases"
            )
        middle, disagreement = committee.vote(x)
        distance = np.zeros(len(x))
        if self.process:
            distance = self.process.deviation(x, committee.scale, middle)
        half = self.factor * self.typical(x, self.terms(middle, disagreement, distance))
        half += sum(between(x) for between in self.between)
        return Answer(
            *map(committee.scale.undo, (middle, middle - half, middle + half))
        )

    def typical(self, x: Array, terms: Array) -> Array:
        """The mean size of the error to expect."""
        typical = terms[:, : len(self.shape)] @ self.shape
        if self.features and self.tilt is not None:
            typical *= np.exp(np.clip(self.features.apply(x) @ self.tilt, -50, 50))
        return typical

    def terms(self, predicted: Array, disagreement: Array, distance: Array) -> Array:
        """A constant, ways of growing with the prediction, and the two others."""
        span = self.highest - self.lowest or 1.0
        rising = np.maximum(predicted - self.lowest, 0) / span + 0.02
        falling = np.maximum(self.highest - predicted, 0) / span + 0.02
        size = np.abs(predicted) / (max(abs(self.lowest), abs(self.highest)) or 1.0)
        growths = np.ones(len(predicted)), size, size**0.5, rising, falling
        return np.column_stack([*growths, disagreement, distance])
