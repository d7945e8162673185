"""The statistics that a summary can hold, each with its rule for agreement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnmech.tables.summaries.evidence import FEWEST_ROWS, Candidate, Candidates
from nnmech.tables.summaries.running import Array, Mask, Running


@dataclass(frozen=True)
class Statistic:
    """One that a case meets only by the accident of its digits, or by repeating."""

    name: str
    of: Callable[[Running], Array]

    def agrees(self, rows: Candidates) -> Mask:
        return np.abs(rows.values - self.of(rows.before)) <= rows.tolerance

    def telling(self, rows: Candidates) -> Mask:
        """Where agreement would mean anything."""
        return rows.telling

    def chances(self, row: Candidate) -> Array:
        """For each column, that a case would agree."""
        return row.independent(np.maximum(row.by_digits, self._by_repeating(row)))

    def unlabelled(self, row: Candidate, chances: Array) -> float:
        """The chance of a whole row that nothing but its numbers marks out."""
        return row.joint(chances)

    def _by_repeating(self, row: Candidate) -> Array:
        return np.asarray(row.repeats / len(row.before))


class Count(Statistic):
    """It has no digits to judge by, but is exact, and seldom among the values."""

    def agrees(self, rows: Candidates) -> Mask:
        return np.asarray(rows.values == self.of(rows.before))

    def telling(self, rows: Candidates) -> Mask:
        return rows.telling | _beyond(rows.values, rows.before.low, rows.before.high)

    def chances(self, row: Candidate) -> Array:
        exact = np.minimum(row.by_digits, 1 / np.maximum(row.values, 1))
        beyond = _beyond(row.values, row.low, row.high)
        return np.where(beyond, exact, super().chances(row))


class ByRank(Statistic):
    """One that a design meets on purpose: a corner holds each input's maximum."""

    def unlabelled(self, row: Candidate, chances: Array) -> float:
        """Every cell must agree. Only columns that scatter count, and it takes two."""
        agrees = np.isfinite(chances)
        if agrees.sum() < row.cells:
            return np.inf
        chances = row.independent(np.maximum(row.by_digits, row.by_neighbours))[agrees]
        return float(chances.prod()) if (chances < 1).sum() > 1 else np.inf


class Median(ByRank):
    """That of an odd number of rows is bound to repeat one of them."""

    def _by_repeating(self, row: Candidate) -> Array:
        bound = len(row.before) >= FEWEST_ROWS
        return np.asarray((row.repeats - bound) / len(row.before))


SUM = Statistic("sum", lambda rows: rows.total)
MEAN = Statistic("mean", lambda rows: rows.total / rows.count)
EVERY = (
    SUM,
    MEAN,
    Statistic("standard deviation", lambda r: np.sqrt(r.squares / (r.count - 1))),
    Statistic("population standard deviation", lambda r: np.sqrt(r.squares / r.count)),
    Statistic("variance", lambda rows: rows.squares / (rows.count - 1)),
    ByRank("minimum", lambda rows: rows.low),
    ByRank("maximum", lambda rows: rows.high),
    ByRank("range", lambda rows: rows.high - rows.low),
    Count("count", lambda rows: rows.count),
    Median("median", lambda rows: rows.median),
)


def agreeing(
    values: Array, before: Running, statistics: Sequence[Statistic]
) -> Iterator[tuple[int, Candidate, dict[Statistic, Array]]]:
    """The rows of `values` that mostly agree, and for each statistic the chance of each
    cell, or NaN where it disagrees."""
    rows = Candidates(values, before)
    agrees = {statistic: statistic.agrees(rows) for statistic in statistics}
    some = np.any(list(agrees.values()), axis=0)
    telling = np.any([found & s.telling(rows) for s, found in agrees.items()], axis=0)
    most = 2 * some.sum(axis=1) > np.isfinite(values).sum(axis=1)
    for k in np.flatnonzero(most & telling.any(axis=1)).tolist():
        row = Candidate(rows, k)
        if not row.same[:, telling[k]].all(axis=1).any():  # Or it is a case run again.
            chances = {
                s: np.where(found[k], s.chances(row) if found[k].any() else 1, np.nan)
                for s, found in agrees.items()
            }
            yield k, row, chances


def _beyond(values: Array, low: Array, high: Array) -> Mask:
    return (values < low) | (values > high + (high - low))
