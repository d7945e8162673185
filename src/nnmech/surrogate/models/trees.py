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

_BLOCK = 32_768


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
        total, size = np.zeros(len(x)), self.entries.shape[1]
        for rows in blocks(len(x), _BLOCK):
            columns = np.ascontiguousarray(x[rows].T)
            # Few rows go through many trees at once, which saves calls.
            for trees in blocks(len(self.entries), _BLOCK // columns.shape[1]):
                entries = self.entries[trees]
                answers = np.zeros((len(entries), columns.shape[1]), np.uint8)
                for features, thresholds in zip(
                    self.features[trees].T, self.thresholds[trees].T, strict=True
                ):
                    answers += answers
                    answers += (columns[features] > thresholds[:, None]).view(np.uint8)
                starts = np.arange(0, entries.size, size)[:, None]
                total[rows] += entries.take(answers + starts).sum(axis=0)
        return total
