"""The statistics that a summary can hold, each with its rule for agreement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnmech.tables.summaries.evidence import FEWEST_ROWS, Candidate, Candidates
from nnmech.tables.summaries.running import Array, Mask, Running

#: A statistic of ranks is one of a few, and is looked for only at a table's two ends.
_TRIES = 10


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

    def unlabelled(self, row: Candidate, chances: Array, rows: int) -> float:
        """The chance that any of so many rows agrees, if no label marks it out."""
        return row.joint(chances) * rows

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

    def unlabelled(self, row: Candidate, chances: Array, rows: int) -> float:
        """Every cell must agree. Only columns that scatter count, and it takes two."""
        agrees = np.isfinite(chances)
        if agrees.sum() < row.cells:
            return np.inf
        chances = np.maximum(row.by_digits, row.by_neighbours) * self._closer(row)
        chances = row.independent(np.minimum(chances, 1))[agrees]
        return _TRIES * float(chances.prod()) if (chances < 1).sum() > 1 else np.inf

    def _closer(self, row: Candidate) -> float:
        """How much closer a design's point comes than a random one.

        The extremes of n random values lie within about 1/n of their bounds.
        """
        return len(row.before)


class Median(ByRank):
    """That of an odd number of rows is bound to repeat one of them."""

    def _closer(self, row: Candidate) -> float:
        return float(np.sqrt(len(row.before)))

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
