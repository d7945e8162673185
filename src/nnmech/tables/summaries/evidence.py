"""How much it means if a row's numbers agree with those expected of a summary."""

from functools import cached_property

import numpy as np
import pandas as pd

from nnmech.tables.summaries.running import Array, Running

#: The chance that is accepted of taking any of a table's cases for a summary.
RISK = 1e-3
#: How much more a row must show if some numbers disagree, or follow other statistics.
ALLOWANCE = 100
#: In fewer rows, round values such as 10, 20, 30, 40, 100 add up by accident.
FEWEST_ROWS = 6
#: So many rows show which columns are correlated.
_SAMPLE = 500
_PLACES = 10.0 ** -np.arange(12)


class Candidates:
    """Rows, each with the rows that it may sum up. Arrays have a row for each."""

    def __init__(self, values: Array, before: Running) -> None:
        self.values, self.before = values, before
        self.step = _last_digit(values)
        self.tolerance = np.minimum(self.step, 1) / 2 + 1e-12 * np.abs(values)
        span = before.high - before.low
        # A constant column, or a design's centre point, agrees without being a summary.
        off_centre = np.abs(values - (before.low + before.high) / 2) - 0.002 * span
        self.telling = (span > 0) & (off_centre > 3 * self.tolerance)
        share = self.step / np.where(self.telling, span, 1)
        self.by_digits = np.where(self.telling, np.minimum(share, 1), 1)


class Candidate:
    """One of them, looked at more closely. Arrays have an entry for each column."""

    def __init__(self, among: Candidates, position: int) -> None:
        self.values, self.step = among.values[position], among.step[position]
        self.by_digits = among.by_digits[position]
        self.low, self.high = among.before.low[position], among.before.high[position]
        self.before = among.before.numbers[: among.before.cuts[position]]
        self.cells = int(np.isfinite(self.values).sum())
        self.same = self.before == self.values
        self.repeats = self.same.sum(axis=0)

    def independent(self, chances: Array) -> Array:
        """With 1 for each column that would agree just because others do.

        A stress that is proportional to the load follows the more telling of the two.
        A linear result follows its inputs to the centre of a design.
        """
        rank, correlations = chances.argsort().argsort(), self._correlations
        follows = ((np.abs(correlations) > 0.9) & (rank[:, None] > rank)).any(axis=1)
        if 0 < (given := chances >= 1).sum() < len(self.before) - 2:
            with_given = correlations[given]
            weights = np.linalg.lstsq(with_given[:, given], with_given, rcond=1e-9)[0]
            follows |= (weights * with_given).sum(axis=0) > 0.9999
        return np.where(follows, 1, chances)

    def joint(self, chances: Array) -> float:
        """The chance of the whole row. NaN stands for a cell that does not agree."""
        agreeing = np.isfinite(chances).sum()
        if 2 * agreeing <= self.cells:
            return np.inf
        return float(np.nanprod(chances)) * (1 if agreeing == self.cells else ALLOWANCE)

    @cached_property
    def by_neighbours(self) -> Array:
        """The chance of a hit if nothing but scatter placed the row, else 1.

        It is judged by how densely the other values lie around the row's own.
        """
        chances = np.ones(len(self.values))
        for j, column in enumerate(self.before.T):
            known = column[np.isfinite(column)]
            if _scatters(known):
                reach = np.partition(np.abs(known - self.values[j]), 3)[3]
                chances[j] = self.step[j] / max(reach * len(known) / 3, self.step[j])
        return chances

    @cached_property
    def _correlations(self) -> Array:
        table = pd.DataFrame(self.before[:_SAMPLE])
        return np.asarray(np.nan_to_num(table.corr().to_numpy()))


def _scatters(values: Array) -> bool:
    """Whether these are neither a design's few levels nor its regular steps."""
    distinct = np.unique(values)
    if len(distinct) < max(0.75 * len(values), FEWEST_ROWS):
        return False
    # From one gap to the next, this is 1.1 for random values, and near 0 for a scale.
    return bool(np.median(np.abs(np.diff(np.log(np.diff(distinct))))) > 0.35)


def _last_digit(values: Array) -> Array:
    """The place of the last digit that is not zero, such as 0.01 for 2.75."""
    sizes = np.where(np.abs(values) > 1e-100, np.abs(values), 1.0)
    steps = 10 ** np.floor(np.log10(sizes)) * _PLACES[:, None, None]
    multiples = sizes / steps
    whole = np.abs(multiples - multiples.round()) <= 1e-14 * multiples
    last: Array = np.where(whole, steps, steps[-1]).max(axis=0)
    return last
