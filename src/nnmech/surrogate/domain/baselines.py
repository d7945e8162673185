"""Inputs that were varied from a baseline one at a time, and never together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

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
        moves = moved.sum(axis=0)
        together = moved.T.astype(float) @ moved > 0
        moving = [j for j in np.argsort(-moves).tolist() if moves[j]]
        # The sets may overlap, as when some sweeps are repeated at other temperatures.
        sets = set()
        for first in moving:
            inputs, clashing = [first], together[first].copy()
            for j in moving:
                if not clashing[j]:
                    inputs.append(j)
                    clashing |= together[j]
            sets.add(tuple(sorted(inputs)))
        return tuple(
            cls(inputs, usual[list(inputs)])
            for inputs in sorted(sets)
            if len(inputs) > 1
            and _by_design(unit[:, inputs] == usual[list(inputs)], moves[list(inputs)])
        )

    def refuses(self, unit: Array) -> Mask:
        moved = np.abs(unit[:, self.inputs] - self.values) > NEAR
        return np.asarray(moved.sum(axis=1) > 1)


def _by_design(resting: Mask, moves: NDArray[np.intp]) -> bool:
    """Whether inputs avoid each other on purpose; `resting` means exactly so."""
    rows, taken = len(resting), np.cumsum(moves)
    if 2 * taken[-1] <= rows:
        return False
    chance = np.prod(
        [
            np.prod(1 - before / (rows - np.arange(count)))
            for before, count in zip(taken, moves[1:], strict=False)
        ]
    )
    exact = (~resting).sum(axis=1).max() == 1 and resting.sum(axis=0).min() > 1
    return bool(chance < _CHANCE or (exact and taken[-1] > _PLANNED * rows))


def _usual(values: Array) -> float:
    """The middle value of the stretch that holds the most."""
    stretches = np.rint(values / NEAR).astype(int)
    most = values[stretches == np.bincount(stretches).argmax()]
    return float(np.quantile(most, 0.5, method="nearest"))
