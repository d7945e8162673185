"""Boosted oblivious trees, for jumps and local detail that smooth networks blur.

An oblivious tree asks one question, "is this input above that value?", across a whole
level. So it is a look-up table, with a small correction under each set of answers,
which NumPy evaluates quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.splits import Labels


@dataclass(frozen=True)
class BoostedTrees:
    """A sum of oblivious trees."""

    features: Labels  #: Shape (trees, questions): what each question is about.
    thresholds: Array  #: Likewise: the value that it is compared with.
    entries: Array  #: Shape (trees, 2**questions), in the target's unit.

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The sum of `parts`, of which there may be none."""
        if not parts:
            return cls(np.empty((0, 0), np.intp), np.empty((0, 0)), np.empty((0, 1)))
        return cls(
            np.vstack([part.features for part in parts]),
            np.vstack([part.thresholds for part in parts]),
            np.vstack([part.entries for part in parts]),
        )

    def predict(self, x: Array) -> Array:
        """Shape (rows,), for inputs with a column per category."""
        total = np.zeros(len(x))
        for rows in blocks(len(x), 32_768):
            columns = np.ascontiguousarray(x[rows].T)
            for features, thresholds, entries in zip(
                self.features, self.thresholds, self.entries, strict=True
            ):
                answers = np.zeros(columns.shape[1], np.uint8)
                for feature, threshold in zip(features, thresholds, strict=True):
                    answers += answers
                    answers += (columns[feature] > threshold).view(np.uint8)
                total[rows] += entries.take(answers)
        return total
