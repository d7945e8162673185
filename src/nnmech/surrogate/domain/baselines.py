"""Inputs that were varied from a baseline one at a time, and never together."""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Mask

#: A value within one of these shares of its range from the baseline has not left it.
#: The wider ones are for a baseline that was held only roughly.
_NEAR = 0.05, 0.1, 0.2
#: A row with every input within this share is the baseline again.
_SAME = 0.02
#: Inputs did not avoid each other by accident if any so many do that less often than
#: this; or if they rest at exact values, and this share of the rows moves one of them.
_CHANCE, _PLANNED = 0.03, 0.8


@dataclass(frozen=True)
class Baseline:
    """Such rows predict each other well, but tell nothing of any interaction."""

    inputs: tuple[int, ...]
    values: Array  #: Their usual ones, on the scale from 0 to 1.
    near: float = _NEAR[0]  #: How far from those they may be and not have moved.

    @classmethod
    def find(cls, unit: Array) -> tuple[Self, ...]:
        """In distinct rows."""
        found: list[Self] = []
        for near in _NEAR:
            known = [set(baseline.inputs) for baseline in found]
            fresh = cls._find_within(unit, near)
            found += (b for b in fresh if not any(set(b.inputs) <= k for k in known))
        return tuple(found)

    @classmethod
    def _find_within(cls, unit: Array, near: float) -> tuple[Self, ...]:
        usual = np.array([_usual(values, near) for values in unit.T])
        # Control runs count once. At the ends, rows gather without any plan.
        if (np.abs(usual - 0.5) < 0.5 - near).any():
            controls = np.flatnonzero((np.abs(unit - usual) < _SAME).all(axis=1))
            unit = np.delete(unit, controls[1:], axis=0)
        moved = np.abs(unit - usual) > near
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
            cls(inputs, usual[list(inputs)], near)
            for inputs in sorted(sets)
            if len(inputs) > 1
            and _by_design(
                unit[:, inputs] == usual[list(inputs)], moves[list(inputs)], len(moving)
            )
        )

    def refuses(self, unit: Array) -> Mask:
        moved = np.abs(unit[:, self.inputs] - self.values) > self.near
        return np.asarray(moved.sum(axis=1) > 1)


def _by_design(resting: Mask, moves: NDArray[np.intp], among: int) -> bool:
    """Whether these, `among` so many inputs, avoid each other on purpose.

    `resting` means at exactly the usual value.
    """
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
    unusual = chance * comb(among, len(moves)) < _CHANCE
    return bool(unusual or (exact and taken[-1] > _PLANNED * rows))


def _usual(values: Array, near: float) -> float:
    """The middle value of the stretch that holds the most."""
    stretches = np.rint(values / near).astype(int)
    most = values[stretches == np.bincount(stretches).argmax()]
    # Its end may cut through the baseline's values.
    around = values[np.abs(values - np.median(most)) <= near]
    return float(np.quantile(around, 0.5, method="nearest"))
