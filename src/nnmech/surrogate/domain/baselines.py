"""Inputs that were varied from a baseline one at a time, and never together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Mask

#: A value within this share of its range from the baseline has not left it.
NEAR = 0.05
#: Inputs did not avoid each other by accident if that is less likely than this; or if
#: they rest at exact values, and this share of the rows moves one of them.
_CHANCE, _PLANNED = 1e-4, 0.8


@dataclass(frozen=True)
class Baseline:
    """Such rows predict each other well, but tell nothing of any interaction."""

    inputs: tuple[int, ...]
    values: Array  #: Their usual ones, on the scale from 0 to 1.

    @classmethod
    def find(cls, unit: Array) -> tuple[Self, ...]:
        """In distinct rows."""
        usual = np.array([_usual(values) for values in unit.T])
        moved = np.abs(unit - usual) > NEAR
        rows, moves = len(unit), moved.sum(axis=0)
        resting = [j for j in np.argsort(-moves).tolist() if moves[j]]
        found = []
        while resting:
            inputs, used, taken, chance = [], np.zeros(rows, bool), 0, 1.0
            for j in resting:
                if taken + moves[j] <= rows and not (used & moved[:, j]).any():
                    chance *= np.prod(1 - taken / (rows - np.arange(moves[j])))
                    inputs.append(j)
                    used, taken = used | moved[:, j], taken + moves[j]
            planned = (unit[:, inputs] != usual[inputs]).sum(axis=1).max() == 1
            sure = chance < _CHANCE or (planned and taken > _PLANNED * rows)
            if sure and len(inputs) > 1 and 2 * taken > rows:
                found.append(cls(tuple(sorted(inputs)), usual[sorted(inputs)]))
            else:
                del inputs[1:]
            resting = [j for j in resting if j not in inputs]
        return tuple(found)

    def refuses(self, unit: Array) -> Mask:
        moved = np.abs(unit[:, self.inputs] - self.values) > NEAR
        return np.asarray(moved.sum(axis=1) > 1)


def _usual(values: Array) -> float:
    """The middle value of the stretch that holds the most."""
    stretches = np.rint(values / NEAR).astype(int)
    most = values[stretches == np.bincount(stretches).argmax()]
    return float(np.quantile(most, 0.5, method="nearest"))
