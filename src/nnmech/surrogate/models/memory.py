"""What a model remembers of the designs that were tested."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.features import Features, one_hot, sources
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import Cases

#: The corrections fade over this share of the usual distance between two cases.
REACH = 0.5


@dataclass(frozen=True)
class KnownDesigns:
    """Corrections for the tested designs under any load, which fade for others."""

    features: Features  #: Of the inputs that make up a design.
    designs: Array
    reach: float
    trees: BoostedTrees

    @classmethod
    def fit(
        cls, features: Features, x: Array, cases: Cases, trees: BoostedTrees
    ) -> Self:
        used = np.flatnonzero(np.isin(sources(features.categories), cases.design))
        features = replace(features, used=used)
        points = features.apply(x)
        each = points[np.unique(cases.labels, return_index=True)[1]]
        apart = np.median(KDTree(each).query(each, 2)[0][:, 1])
        return cls(features, np.unique(points, axis=0), REACH * apart + 1e-9, trees)

    def correct(self, x: Array) -> Array:
        """The correction for each row."""
        apart = KDTree(self.designs).query(self.features.apply(x))[0]
        nearness: Array = np.exp(-((apart / self.reach) ** 2))
        return nearness * self.trees.predict(one_hot(x, self.features.categories))
