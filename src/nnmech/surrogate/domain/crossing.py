"""Where a target that always kept its sign in the table seems to lose it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.splits import Labels, Mask


@dataclass(frozen=True)
class Crossing:
    """Where only the scale keeps a prediction from zero, so that it means nothing.

    A safety margin may be positive in every row by chance, and a life must be. The
    table cannot tell which kind its target is.
    """

    target: str
    committee: Committee

    @classmethod
    def find(
        cls, target: str, committee: Committee, limits: Array, categories: Labels
    ) -> Iterator[Self]:
        """The rule, if there is such a place. Without it, predictions are quicker."""
        if committee.scale.least and not committee.scale.logarithmic:
            unit = np.random.default_rng(0).beta(0.3, 0.3, (2000, len(categories)))
            x = limits[0] + unit * (limits[1] - limits[0])
            x = np.where(categories, np.floor(unit * 0.999 * categories), x)
            if (crossing := cls(target, committee)).refuses(x).any():
                yield crossing

    def refuses(self, x: Array) -> Mask:
        return np.abs(self.committee.predict(x)) < 10 * self.committee.scale.least
