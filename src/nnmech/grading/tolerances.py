"""When a number that an answer returned counts as the one that was wanted."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]
Comparison = Callable[[Array, Array], Flags]

#: What a short calculation in float32 may lose, as a share of the value, and as a share
#: of terms that cancel.
_FLOAT32_RTOL, _FLOAT32_CANCELLED = 5e-5, 2e-6


def within(found: Array, wanted: Array, rtol: float, atol: float) -> Flags:
    """Which entries are right within the tolerances."""
    return np.isclose(found, wanted, rtol, atol, equal_nan=True)


def nearly(found: Array, wanted: Array, rtol: float, atol: float) -> Flags:
    """Which entries are right but for float32 or sensible rounding."""
    finite, size, error = np.isfinite(wanted), np.abs(wanted), np.abs(found - wanted)
    largest = size[finite].max(initial=0)
    # The largest entry hints at the size of any terms that cancelled. It may be another
    # quantity altogether, so it excuses 1% at most, except in what should be zero.
    scale = min(largest, 1)
    noise = _FLOAT32_RTOL * size + np.where(
        size < 1e-14 * scale,
        _FLOAT32_CANCELLED * scale,
        np.minimum(_FLOAT32_CANCELLED * min(largest, 100), size / 100),
    )

    def rounded_to(unit: Array | float) -> Flags:
        on_the_grid = np.isclose(found, np.round(found / unit) * unit, 2e-7, 0)
        return on_the_grid & (error <= unit / 2 + noise)

    third_digit = 10 ** (np.floor(np.log10(size)) - 2)
    # Three digits that end before the point are more likely a floor division.
    near = (error <= noise) | rounded_to(third_digit) & (third_digit < 1)
    near |= rounded_to(third_digit / 10)
    # A few values, one of them large, may be unlike quantities, and none may vanish.
    kept = (found != 0) | (size.size > 4) | (largest < 10)
    for unit in 10.0 ** -np.arange(2, 9):
        if largest >= 10 * unit and rounded_to(unit)[finite].all():
            near |= kept
    counts = (wanted == np.round(wanted)).all() and (found == np.round(found)).all()
    excused: Flags = near & finite & (not counts)
    return within(found, wanted, rtol, atol) | excused
