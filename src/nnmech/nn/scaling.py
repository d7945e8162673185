"""Standardisation: between physical units and the scale a network works at."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nnmech.nn.arrays import Array, as_finite, as_table
from nnmech.nn.network import Network


@dataclass(frozen=True)
class Scaler:
    """x̃ = (x − mean) / spread, column by column.

    Examples:
        >>> from nnmech import nn
        >>> scaler = nn.Scaler.fit([[10, 300], [30, 500]])
        >>> scaler.apply([[30, 450]])
        array([[1. , 0.5]])
        >>> scaler.undo([[0, 0]])
        array([[ 20., 400.]])
    """

    mean: Array  #: Each column's mean.
    spread: Array  #: Each column's standard deviation, or 1 if it is constant.

    @classmethod
    def fit(cls, values: ArrayLike) -> Self:
        """Measure the columns of `values`, which should be the training rows alone."""
        table = as_finite(values, "values")
        if table.ndim not in (1, 2) or table.size == 0:
            raise ValueError(f"a scaler needs rows of values, not shape {table.shape}")
        table = table.reshape(len(table), -1)
        spread = np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1.0)
        return cls(table.mean(axis=0), spread)

    def apply(self, values: ArrayLike) -> Array:
        """Standardise values that are in physical units. The shape stays."""
        table = as_table(values, "values", len(self.mean))
        return ((table - self.mean) / self.spread).reshape(np.shape(values))

    def undo(self, values: ArrayLike) -> Array:
        """Return standardised values to physical units. The shape stays."""
        table = as_table(values, "values", len(self.mean))
        return (table * self.spread + self.mean).reshape(np.shape(values))


@dataclass(frozen=True)
class ScaledNetwork:
    """A network with the two scalers that it is useless without.

    Examples:
        >>> from nnmech import nn
        >>> force, stretch = [100, 200, 300], [2.0, 4.0, 6.0]
        >>> inputs, targets = nn.Scaler.fit(force), nn.Scaler.fit(stretch)
        >>> network = nn.Network([1, 1])
        >>> rows = inputs.apply(force), targets.apply(stretch)
        >>> history = nn.train(network, *rows, nn.LevenbergMarquardt())
        >>> nn.ScaledNetwork(network, inputs, targets).predict([250]).round(3)
        array([5.])
    """

    network: Network  #: Works on standardised values.
    input_scaler: Scaler  #: Fitted on the training inputs.
    target_scaler: Scaler  #: Fitted on the training targets.

    def predict(self, inputs: ArrayLike) -> Array:
        """Predictions in physical units, for inputs in physical units."""
        table = as_table(inputs, "inputs", self.network.input_size)
        outputs = self.network.predict(self.input_scaler.apply(table))
        return self.target_scaler.undo(outputs)
