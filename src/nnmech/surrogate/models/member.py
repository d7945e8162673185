"""One member of a committee: a straight trend, and a network for what it misses."""

from dataclasses import dataclass

import numpy as np

from nnmech import nn
from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.models.features import Features


@dataclass(frozen=True)
class Member:
    """ŷ = centre + scale·f, or scale·exp(f), where f = trend·x̃ + network(x̃)."""

    features: Features
    trend: Array
    network: nn.Network
    logarithmic: bool  #: Whether f is the logarithm of the target.
    centre: float
    scale: float

    def predict(self, features: Array) -> Array:
        """Shape (rows,), in the target's unit."""
        f = features @ self.trend
        # A layer's outputs for so many rows stay in the processor's cache.
        for rows in blocks(len(f), max(1, 12_288 // max(self.network.layer_sizes))):
            f[rows] += self.network.forward(features[rows])[0][:, 0]
        return self.centre + self.scale * (bounded_exp(f) if self.logarithmic else f)


def bounded_exp(f: Array) -> Array:
    """The exponential, kept finite however far an input is from the data."""
    return np.exp(np.minimum(f, 100.0))
