"""Which combinations of values are like the recorded ones.

Two functions that agree on the rows can differ by any polynomial that is small there.
A case's leverage is the most that the square of such a polynomial can be at it, so it
is large off a band, inside a single orbit, and between sweeps of single variables.
"""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import NDArray

from nnmech.nn.arrays import Array, blocks

#: The polynomials are quartic, unless that is too many terms for the rows or the time.
_DEGREE, _ROWS_PER_TERM, _MOST_TERMS = 4, 6, 100
#: A case may have this many times the leverage of any row.
_FURTHER = 3
#: No polynomial counts as smaller than this on the rows, so a line has some width.
_BLUR = 0.02
#: A power is left out if lower ones give it to within this, as at a few set levels.
_DISTINCT = 0.1


class Region:
    """The cases that are like some rows, of shape (rows, variables).

    It judges only the combination. How far one variable may go is the caller's affair.
    """

    def __init__(self, rows: Array) -> None:
        self._low, self._width = rows.min(axis=0), np.ptp(rows, axis=0)
        self._powers = _powers(self._series(rows))
        gram = _BLUR**2 * np.eye(len(self._powers))
        for block in blocks(len(rows), 4096):
            terms = self._terms(rows[block])
            gram += terms.T @ terms / len(rows)
        self._whiten = np.linalg.inv(np.linalg.cholesky(gram)).T
        self._most = _FURTHER * self._leverage(rows).max()

    def contains(self, cases: Array) -> NDArray[np.bool_]:
        return np.asarray(self._leverage(cases) <= self._most)

    def _leverage(self, cases: Array) -> Array:
        leverage = np.empty(len(cases))
        for block in blocks(len(cases), 4096):
            whitened = self._terms(cases[block]) @ self._whiten
            leverage[block] = np.einsum("ij,ij->i", whitened, whitened)
        return leverage

    def _series(self, cases: Array) -> Array:
        """Each variable's polynomials, of shape (cases, variables, degrees)."""
        unit = (cases - self._low) / np.where(self._width > 0, self._width, np.inf)
        return np.asarray(chebvander(2 * unit.clip(0, 1) - 1, _DEGREE))

    def _terms(self, cases: Array) -> Array:
        series = self._series(cases)[:, np.arange(len(self._low)), self._powers]
        return np.asarray(series.prod(axis=2))


def _powers(series: Array) -> NDArray[np.intp]:
    """The degree of each variable in each term, of shape (terms, variables)."""
    rows, size, _ = series.shape
    triangles = np.linalg.qr(series.swapaxes(0, 1)).R
    new = np.abs(triangles.diagonal(axis1=1, axis2=2)) > _DISTINCT * np.sqrt(rows)
    highest = 1 + new[:, 2:].cumprod(axis=1).sum(axis=1)
    most = min(rows / _ROWS_PER_TERM, _MOST_TERMS)
    degree = next((d for d in range(_DEGREE, 1, -1) if comb(size + d, d) <= most), 1)
    # The extra variable stands for the factor 1.
    groups = combinations_with_replacement(range(size + 1), degree)
    powers = np.array([np.bincount(g, minlength=size + 1)[:size] for g in groups])
    return np.asarray(powers[(powers <= highest).all(axis=1)])
