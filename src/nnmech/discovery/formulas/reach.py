"""How far beyond its rows each input of a formula may go.

A mild correction can pass for an unusual exponent, or leave its input out altogether.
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


def with_margin(low: float, high: float) -> tuple[float, float]:
    # Close to zero even a short step can change a power greatly.
    below, above = _MARGIN * np.minimum(high - low, 2 * np.abs([low, high]))
    return float(low - below), float(high + above)


def unusual(terms: Sequence[Product]) -> set[str]:
    """The inputs with an exponent that is neither whole nor a half."""
    powers = (power for term in every_term(terms) for power in term.powers)
    return {power.name for power in powers if power.exponent % 0.5}


def limits(
    terms: Sequence[Product],
    columns: Mapping[str, Array],
    y: Array,
    names: Sequence[str],
    share: float,
) -> dict[str, tuple[float, float]]:
    """For these inputs, the values at which a correction could reach this `share`."""
    unit = rms(y)
    values, target = add_up(terms, columns) / unit, y / unit
    weights = noise.likeliest_weights(target, values)
    free = _freedoms(terms, columns) / unit * weights

    def growth(shape: Array) -> float:
        """How many times as large a correction of this shape must grow to matter."""
        every = np.vstack([free, values * weights * shape])
        size = noise.largest_constants(every, (target - values) * weights)[-1]
        return float(1 + share / (size + 1e-300))

    def greatest(x: Array) -> float:
        low, high = x.min(), x.max()
        if low == high or len(x) <= len(free) + 1:
            return float(high)
        if low <= 0 <= high:
            shape = ((x - low) / (high - low)) ** _STEEPEST
            return float(low + (high - low) * growth(shape) ** (1 / _STEEPEST))
        power = np.sign(high) * min(_STEEPEST, _E_FOLDS / abs(np.log(high / low)))
        return float(high * np.float64(growth((x / high) ** power)) ** (1 / power))

    with np.errstate(over="ignore"):
        return {n: (-greatest(-columns[n]), greatest(columns[n])) for n in names}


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
