"""What a model remembers of the designs that were tested."""

from dataclasses import dataclass

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import among


@dataclass(frozen=True)
class KnownDesigns:
    """Corrections that hold for the tested designs alone, under whatever load."""

    inputs: tuple[int, ...]  #: Those that make up a design.
    designs: Array
    trees: BoostedTrees

    def correct(self, x: Array, features: Array) -> Array:
        """The correction for each row, which is 0 for a new design."""
        known, corrections = among(x[:, self.inputs], self.designs), np.zeros(len(x))
        corrections[known] = self.trees.predict(features[known])
        return corrections
