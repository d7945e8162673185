"""90% intervals: wide where the cross-validated errors were large."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.features import Features
from nnmech.surrogate.models.process import Process
from nnmech.surrogate.models.scale import Scale
from nnmech.surrogate.splits import FEWEST_CASES

LEVEL = 0.9


class Answer(NamedTuple):
    """Predictions and their intervals, in the target's unit."""

    predicted: Array
    low: Array
    high: Array

    @classmethod
    def around(cls, middle: Array, half: Array, scale: Scale) -> "Answer":
        """From values on the scale. No interval is narrower than rounding."""
        half = half + 1e-12 * np.maximum(np.abs(middle), scale.logarithmic)
        return cls(*map(scale.undo, (middle, middle - half, middle + half)))


@dataclass(frozen=True)
class BetweenLevels:
    """The further error between the few values to which an input was set."""

    input: int
    levels: Array
    half_width: float  #: Midway between two of them.

    def __call__(self, x: Array) -> Array:
        place = np.interp(x[:, self.input], self.levels, range(len(self.levels))) % 1
        return np.asarray(2 * self.half_width * np.sqrt(place * (1 - place)))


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
    span: float = 1e300  #: Of the target's values, in its unit.

    def answer(self, committee: Committee, x: Array) -> Answer:
        """The committee's predictions for encoded inputs, with their intervals."""
        if self.rows < FEWEST_CASES:
            raise ValueError(
                f"a 90% interval needs at least {FEWEST_CASES} cases, and this model "
                f"had {self.rows}; fit it to more cases"
            )
        ends = np.empty((3, len(x)))
        for rows in blocks(len(x), 8192):
            ends[:, rows] = self._answer(committee, x[rows])
        return Answer(*ends)

    def _answer(self, committee: Committee, x: Array) -> Answer:
        middle, disagreement = committee.vote(x)
        distance = np.zeros(len(x))
        if self.process:
            distance = self.process.deviation(x, committee.scale, middle)
        half = self.factor * self.typical(x, self.terms(middle, disagreement, distance))
        half = np.hypot(half, np.sqrt(sum(part(x) ** 2 for part in self.between)))
        predicted, low, high = Answer.around(middle, half, committee.scale)
        # In logarithms, a wide interval would run on to absurd sizes.
        reach = 2 * np.maximum(self.span, np.abs(predicted))
        return Answer(
            predicted, *np.clip([low, high], predicted - reach, predicted + reach)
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
