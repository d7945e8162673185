"""Inputs that were varied from a baseline one at a time, and never together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Mask

#: A value within this share of its range from the baseline has not left it.
NEAR = 0.05


@dataclass(frozen=True)
class Baseline:
    """Such rows predict each other well, but tell nothing of any interaction."""

    inputs: tuple[int, ...]
    values: Array  #: Their usual ones, on the scale from 0 to 1.

    @classmethod
    def find(cls, unit: Array) -> tuple[Self, ...]:
        """In distinct rows."""
        # An input that rests in half of the rows has its median there, or just beside.
        tried = np.quantile(unit, [0.5, 0.4, 0.6], axis=0, method="nearest")
        counts = np.array([(np.abs(unit - v) > NEAR).sum(axis=0) for v in tried])
        usual, moves = np.choose(counts.argmin(axis=0), tried), counts.min(axis=0)
        moved = np.abs(unit - usual) > NEAR
        resting = [
            j for j in np.argsort(-moves).tolist() if 0 < moves[j] < 0.6 * len(unit)
        ]
        found = []
        while resting:
            inputs, used, chance = [], np.zeros(len(unit), bool), 1.0
            for j in resting:
                if not (used & moved[:, j]).any():
                    chance *= np.prod(
                        1 - used.sum() / (len(unit) - np.arange(moves[j]))
                    )
                    inputs.append(j)
                    used |= moved[:, j]
            if chance < 1e-4 and used.mean() > 0.5:
                found.append(cls(tuple(sorted(inputs)), usual[sorted(inputs)]))
            else:
                del inputs[1:]
            resting = [j for j in resting if j not in inputs]
        return tuple(found)

    def refuses(self, unit: Array) -> Mask:
        moved = np.abs(unit[:, self.inputs] - self.values) > NEAR
        return np.asarray(moved.sum(axis=1) > 1)
