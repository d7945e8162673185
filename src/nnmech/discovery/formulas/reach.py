"""How far beyond its rows each input of a formula may go.

A mild correction can hide in the noise, in a constant or in an unusual exponent.
The rows bound such a correction, and the formula holds until such a one would matter.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from nnmech.discovery.descent import slopes
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.terms import Product, add_up, every_term, with_constants
from nnmech.nn.arrays import Array, rms

#: More rows like the given ones would reach this share of a range beyond it.
_MARGIN = 0.05
#: A correction grows as this power of its input, but by no more than this many e-folds
#: across the rows, since it is one that acts on much of them.
_STEEPEST, _E_FOLDS = 2, 4
#: Rows that hold a correction below this share are exact, and set no limit.
_NONE = 1e-5
#: Rows leave a gap if this share of a range, by steps and by ratios, has none of them.
_GAP = 2 / 3


def with_margin(low: float, high: float) -> tuple[float, float]:
    # Close to zero even a short step can change a power greatly.
    below, above = _MARGIN * np.minimum(high - low, 2 * np.abs([low, high]))
    return float(low - below), float(high + above)


def gap(x: Array) -> tuple[float, float] | None:
    """Two neighbouring values that have most of the range between them, if any."""
    levels = np.unique(x)
    scales = [levels] if levels[0] <= 0 <= levels[-1] else [levels, np.log(abs(levels))]
    wide = np.all([abs(np.diff(s)) > _GAP * np.ptp(s) for s in scales], axis=0)
    return (levels[:-1][wide][0], levels[1:][wide][0]) if wide.any() else None


def limits(
    terms: Sequence[Product], columns: Mapping[str, Array], y: Array, share: float
) -> dict[str, tuple[float, float]]:
    """For each input, the values at which a correction could reach this `share`."""
    unit = rms(y)
    values, target = add_up(terms, columns) / unit, y / unit
    weights = noise.likeliest_weights(target, values)
    free = _freedoms(terms, columns) / unit * weights

    def growth(shape: Array) -> float:
        """How many times as large a correction of this shape must grow to matter."""
        every = np.vstack([free, values * weights * shape])
        size = noise.largest_constants(every, (target - values) * weights)[-1]
        return np.inf if size < _NONE else float(1 + share / size)

    def greatest(x: Array) -> float:
        low, high = x.min(), x.max()
        if low == high or len(x) <= len(free) + 1:
            return float(high)
        if low <= 0 <= high:
            root = 1 / _STEEPEST
            # One that grows from zero is the harder to see, as a spring's hardening is.
            spans = (low, high - low), (0, max(high, -low))
            return min(
                float(start + span * growth(((x - start) / span) ** _STEEPEST) ** root)
                for start, span in spans
            )
        power = np.sign(high) * min(_STEEPEST, _E_FOLDS / abs(np.log(high / low)))
        factor = np.float64(growth((x / high) ** power))
        return float(high * factor ** (1 / power)) if factor < np.inf else np.inf

    with np.errstate(over="ignore"):
        return {name: (-greatest(-x), greatest(x)) for name, x in columns.items()}


def _freedoms(terms: Sequence[Product], columns: Mapping[str, Array]) -> Array:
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
