"""The user's table, checked and made free of units for the search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery.formulas.formula import read_columns
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.fitting import Rows
from nnmech.discovery.formulas.searching.power_sums import PowerSums
from nnmech.discovery.notation import own_names
from nnmech.nn.arrays import Array, as_table, rms

_MOST_INPUTS = 20


class Table:
    """The user's data, and the unit-free rows that the search works on."""

    def __init__(self, X: ArrayLike, y: ArrayLike, names: Sequence[str] | None) -> None:
        labels = own_names(X) if names is None else names
        self.names = tuple(map(str, [labels] if isinstance(labels, str) else labels))
        count = max(len(self.names), np.shape(X)[1] if np.ndim(X) == 2 else 0)
        if count > _MOST_INPUTS:
            raise ValueError(
                f"a formula can have 1 to {_MOST_INPUTS} inputs, not {count}. Leave "
                "out those that cannot matter, or combine some into ratios"
            )
        if not 0 < len(set(self.names)) == len(self.names):
            raise ValueError(
                f"each input needs a name of its own, but the names are {self.names}. "
                "Pass one for each column of X, as in names=['F', 'L']"
            )
        self.X, self.y = read_columns(X, self.names), as_table(y, "y", 1)[:, 0]
        if len(self.X) != len(self.y):
            raise ValueError(f"X has {len(self.X)} rows but y has {len(self.y)}")
        # A repeated row is no new evidence, and its repeated noise would be a pattern.
        joined = np.column_stack([self.X, self.y])
        distinct = np.unique(joined, axis=0, return_index=True)[1]
        if len(distinct) < noise.FEWEST_ROWS:
            raise ValueError(
                f"a formula needs at least {noise.FEWEST_ROWS} different rows, "
                f"not {len(distinct)}"
            )
        numbers = np.random.default_rng(0).permutation(distinct)
        columns = joined[numbers].T.copy()
        inputs, target = columns[:-1], columns[-1]
        nonzero = inputs != 0
        logs = np.log(np.where(nonzero, np.abs(inputs), 1.0))
        self.centres = logs.sum(axis=1) / np.maximum(nonzero.sum(axis=1), 1)
        #: −1 for an input that is never positive, which is searched as its negative.
        self.flips = np.where((inputs > 0).any(axis=1), 1.0, -1.0)
        # A power of ten, so that the digits to which y was rounded still show.
        self.unit = 10.0 ** round(math.log10(rms(target) or 1.0))
        self.rows = Rows(
            (logs - self.centres[:, None]) * nonzero,
            np.sign(inputs) * self.flips[:, None],
            target / self.unit,
            numbers,
            np.ones(len(target)),
        )

    def start(self, crossover: float) -> PowerSums:
        """A search that first takes the noise for relative above a quantile of y."""
        target = self.rows.target
        sizes = np.hypot(target, np.quantile(np.abs(target[target != 0]), crossover))
        return PowerSums(replace(self.rows, weights=noise.weights_for(target, sizes)))

    def start_within(self, absolute: Array | float, relative: float = 0.0) -> PowerSums:
        """A search that allows each row these errors."""
        target = self.rows.target
        sizes = np.where(target == 0, np.median(np.abs(target[target != 0])), target)
        allowed = np.hypot(absolute, relative * sizes)
        rows = replace(self.rows, weights=noise.weights_for(target, allowed))
        return PowerSums(rows, float(rows.weights[0] * allowed[0]))
