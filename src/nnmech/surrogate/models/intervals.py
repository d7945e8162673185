"""90% intervals: a shape from the training rows, and a size from held-back ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from nnmech.nn.arrays import Array

LEVEL = 0.9
#: With fewer held-back rows, even their largest error is exceeded too often.
FEWEST_ROWS = 9


@dataclass(frozen=True)
class PredictionBand:
    """The half-width of the interval, as a function of the prediction."""

    lowest: float  #: The smallest prediction on the training rows.
    highest: float  #: The largest.
    shape: Array  #: How much of each of `_terms` makes up the typical error.
    factor: float = 1.0  #: The half-width in typical errors.
    rows: int = 0  #: How many held-back rows set the factor.

    @classmethod
    def fit(cls, predicted: Array, truth: Array) -> Self:
        """Learn how the typical error changes with the prediction."""
        band = cls(float(predicted.min()), float(predicted.max()), np.eye(5)[0])
        terms, errors = band._terms(predicted), np.abs(predicted - truth)
        size = errors.mean()
        if size == 0:
            return band
        typical = np.ones(len(errors))
        for _ in range(6):
            # Large errors also scatter more, so each row counts relative to its own.
            shape, _ = nnls(terms / typical[:, None], errors / size / typical)
            shape[0] += 1e-6
            typical = (typical * (terms @ shape) ** 3) ** 0.25
        return replace(band, shape=shape * size)

    def calibrate(self, predicted: Array, truth: Array) -> Self:
        """Scale the band so that it holds 90% of rows like these held-back ones."""
        scores = np.abs(predicted - truth) / (self._terms(predicted) @ self.shape)
        # A fresh score falls below the k-th of n others with chance k / (n + 1).
        factor = np.quantile(scores, LEVEL, method="weibull")
        return replace(self, factor=float(factor), rows=len(scores))

    def half_width(self, predicted: Array) -> Array:
        """Shape (rows,), in the target's unit."""
        if self.rows < FEWEST_ROWS:
            raise ValueError(
                f"a 90% interval needs at least {FEWEST_ROWS} held-back rows, and "
                f"this model had {self.rows}; fit it to more cases"
            )
        return self.factor * (self._terms(predicted) @ self.shape)

    def _terms(self, predicted: Array) -> Array:
        """A constant, and errors that grow with the size, upwards and downwards."""
        span = self.highest - self.lowest or 1.0
        rising = np.maximum(predicted - self.lowest, 0) / span + 0.02
        falling = np.maximum(self.highest - predicted, 0) / span + 0.02
        largest = max(abs(self.lowest), abs(self.highest)) or 1.0
        size = np.abs(predicted) / largest
        return np.column_stack(
            [np.ones(len(predicted)), size, size**0.5, rising, falling]
        )
