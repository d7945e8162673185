"""The scale on which a target's errors count: its own unit, or per cent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array


@dataclass(frozen=True)
class Scale:
    """The target or its logarithm. It keeps a target of one sign to that sign."""

    sign: float = 0.0  #: 1 or −1 if the target never had the other sign.
    least: float = 0.0  #: The size that no prediction or bound then falls below.
    logarithmic: bool = False

    @classmethod
    def choices(cls, y: Array) -> list[Self]:
        """The scales that these values allow, the plain one first."""
        sign = float(y.min() >= 0) - float(y.max() <= 0)
        least = float(np.abs(y).min()) / 1000 * abs(sign)
        return [cls(sign, least, log) for log in ([False, True] if least else [False])]

    def apply(self, y: Array) -> Array:
        """Values on the scale, in the same order."""
        y = self._keep_sign(y)
        return self.sign * np.log(self.sign * y) if self.logarithmic else y

    def undo(self, values: Array) -> Array:
        """The inverse of `apply`."""
        if self.logarithmic:
            values = self.sign * np.exp(np.minimum(self.sign * values, 700))
        return self._keep_sign(values)

    def error(self, predicted: Array, y: Array) -> float:
        """The mean error, in a form that lets scales be compared with each other."""
        error = np.abs(self.apply(predicted) - self.apply(y)).mean()
        unit = np.exp(np.log(np.abs(y)).mean()) if self.logarithmic else 1
        return float(error * unit)

    def weights(self, predicted: Array) -> Array:
        """How much each error counts in a fit.

        In per cent alone the smallest results would decide, and they matter least. So
        above the mean, errors count in the target's unit on either scale.
        """
        return np.hypot(
            1, predicted / predicted.mean() if self.logarithmic else 0 * predicted
        )

    def _keep_sign(self, y: Array) -> Array:
        return self.sign * np.maximum(self.sign * y, self.least) if self.sign else y
