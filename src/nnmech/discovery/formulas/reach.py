"""How far beyond its rows each input of a formula may go.

A mild correction can hide in the noise, in a constant or in an unusual exponent.
The rows bound such a correction, and the formula holds until such a one would matter.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nnmech.discovery.descent import slopes
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.terms import Product, add_up, every_term, with_constants
from nnmech.nn.arrays import Array, rms

Columns = Mapping[str, Array]
Span = tuple[float, float]
Rows = NDArray[np.bool_]

#: More rows like the given ones would reach this share of a range beyond it.
_MARGIN = 0.05
#: A correction grows as this power of its input, but by no more than this many e-folds
#: across the rows, since it is one that acts on much of them.
_STEEPEST, _E_FOLDS = 2, 4
#: Rows that hold a correction below this share are exact, and set no limit.
_NONE = 1e-5
#: Rows leave a gap if this share of a range, by steps and by ratios, has none of them.
_GAP = 2 / 3
#: Or the first share, if chance leaves one so wide in under the second share of tables.
_HOLE, _CHANCE = 0.1, 0.05
#: A hole is also wider than so many steps on either side, so sparse rows have none.
_FLANK = 4
#: Rows that fill less of their range than this, between such holes, are set levels.
_FILLED = 0.25
#: A formula's doubts are printed if they arise within this factor of its rows.
_WIDER = 3


def widened(low: float, high: float) -> Span:
    return min(low / _WIDER, low * _WIDER), max(high / _WIDER, high * _WIDER)


def near(x: Array) -> list[Span]:
    """The values that more rows like these would reach."""
    spans = []
    for rows in _clusters(x):
        ends = np.array([x[rows].min(), x[rows].max()])
        # Close to zero even a short step can change a power greatly.
        below, above = _MARGIN * np.minimum(np.ptp(x), 2 * np.abs(ends))
        spans.append((float(ends[0] - below), float(ends[1] + above)))
    return spans


class Reach:
    """Where nothing that the rows could hide would change a formula by this `share`."""

    def __init__(
        self, terms: Sequence[Product], columns: Columns, y: Array, share: float
    ) -> None:
        self._terms, self._columns, self._share = terms, columns, share
        unit = rms(y)
        self._largest = self._heights(columns, y).max(axis=1, keepdims=True)
        values, target = add_up(terms, columns) / unit, y / unit
        weights = noise.likeliest_weights(target, values)
        self._free = freedoms(terms, columns) / unit * weights
        self._sizes, self._residuals = values * weights, (target - values) * weights

    def spans(self, name: str) -> list[Span]:
        """The values of this input at which no correction could matter."""
        x = self._columns[name]
        with np.errstate(over="ignore"):
            return [
                (-self._greatest(-x, rows), self._greatest(x, rows))
                for rows in _clusters(x)
            ]

    def unsettled(self, cases: Columns, values: Array) -> Rows:
        """Which values pass all the rows', and hang on digits that those do not fix.

        Near a pole they do: the flanks of a resonance say little of its damping.
        Each curve counts too, since a small load can keep the value itself small.
        """
        large = (self._heights(cases, values) > self._largest).any(axis=0)
        large &= np.isfinite(values)
        if large.any():
            with np.errstate(all="ignore"):
                free = freedoms(self._terms, {n: x[large] for n, x in cases.items()})
                shares = noise.largest_constants(
                    self._free, self._residuals, free / values[large]
                )
            large[large] = ~(shares <= self._share)
        return np.asarray(large)

    def _heights(self, cases: Columns, values: Array) -> Array:
        with np.errstate(all="ignore"):
            curves = [curve(cases) for term in self._terms for curve in term.curves]
        return np.abs([values, *curves])

    def _greatest(self, every: Array, rows: Rows) -> float:
        x = every[rows]
        low, high = x.min(), x.max()
        one_level = high - low <= _NONE * np.abs(every).max()  # But for rounding.
        if one_level or len(x) <= len(self._free) + 1:
            return float(high)
        if low <= 0 <= high:
            # One that grows from zero is the harder to see, as a spring's hardening is.
            starts, spans = np.array([[low, 0], [high - low, max(high, -low)]])
            shapes = ((x - starts[:, None]) / spans[:, None]) ** _STEEPEST
            factors = np.array([self._growth(shape, rows) for shape in shapes])
            return float(min(starts + spans * factors ** (1 / _STEEPEST)))
        power = np.sign(high) * min(_STEEPEST, _E_FOLDS / abs(np.log(high / low)))
        factor = np.float64(self._growth((x / high) ** power, rows))
        return float(high * factor ** (1 / power)) if factor < np.inf else np.inf

    def _growth(self, shape: Array, rows: Rows) -> float:
        """How many times as large a correction of this shape must grow to matter."""
        every = np.vstack([self._free[:, rows], self._sizes[rows] * shape])
        size = noise.largest_constants(every, self._residuals[rows])[-1]
        return np.inf if size < _NONE else float(1 + self._share / size)


def joined(spans: Iterable[Span]) -> list[Span]:
    """The same values, in spans that rise and do not overlap."""
    apart: list[Span] = []
    for low, high in sorted(spans):
        if apart and low <= apart[-1][1]:
            apart[-1] = (apart[-1][0], max(high, apart[-1][1]))
        else:
            apart.append((low, high))
    return apart


def steps(levels: Array) -> Array:
    """The steps between rising values, as shares of their range and its logarithm."""
    scales, sizes = [levels], np.abs(levels)
    if sizes.any() and not levels[0] < 0 < levels[-1]:
        # Zero counts as a decade below its neighbour.
        scales.append(np.log(np.where(sizes > 0, sizes, sizes[sizes > 0].min() / 10)))
    return np.array([abs(np.diff(s)) / (np.ptp(s) or 1) for s in scales])


def _clusters(x: Array) -> list[Rows]:
    """All the rows, or those on each side of each gap.

    Each side vouches only for itself. A curve can be drawn through two levels in any
    way: 1/w agrees with a resonance at w = 1 if it is measured at 0.5 and 2.
    """
    levels = np.unique(x)
    shares = steps(levels)
    widths = shares.min(axis=0)
    rare = len(widths) * (1 - widths) ** (len(widths) - 1) < _CHANCE
    around = sliding_window_view(np.pad(widths, _FLANK, constant_values=1), _FLANK)
    flanks = around.sum(axis=1)
    abrupt = widths > np.maximum(flanks[: len(widths)], flanks[_FLANK + 1 :])
    holes = rare & abrupt & (widths > _HOLE)
    spread = shares[:, ~holes].sum(axis=1).max() > _FILLED
    sides = np.searchsorted(levels[:-1][(widths > _GAP) | (holes & spread)], x)
    return [sides == side for side in range(sides.max() + 1)]


def freedoms(terms: Sequence[Product], columns: Columns) -> Array:
    """The formula's derivatives by its constants and its unusual exponents."""
    constants = np.array([term.constant for term in every_term(terms)])

    def scaled(factors: Array) -> Array:
        return add_up(with_constants(terms, iter(constants * factors)), columns)

    by_exponent = [
        term(columns) * np.log(np.abs(x := columns[power.name]) + (x == 0))
        for term in terms
        for power in term.powers
        if power.exponent % 0.5
    ]
    by_constant = slopes(scaled, np.ones(len(constants)), add_up(terms, columns))
    return np.vstack([by_constant, *by_exponent])
