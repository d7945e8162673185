"""Inputs that were set to too few levels to tell anything of the values between."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.formulas.reach import Columns, Span, freedoms, steps
from nnmech.discovery.formulas.terms import Product, add_up, every_term
from nnmech.nn.arrays import Array

#: The rows of a level lie within this share of the range, by steps and by ratios.
_ROUGHLY = 0.02
#: More levels than this outnumber any formula's constants.
_MOST = 24
#: What rounding can explain: in a level, in a derivative, and in a fit of derivatives.
_NONE, _SINGULAR, _MET = 1e-5, 3e-8, 1e-3


def too_few(terms: Sequence[Product], columns: Columns, name: str) -> list[Span]:
    """The levels of this input if they are too few for the formula, or else nothing.

    So they are if its constants could meet any values at them, or if a wave in it goes
    through over half a cycle from one to the next. Two levels are a gap in any case.
    """
    x = columns[name]
    spans = _levels(x)
    if not 2 < len(spans) <= _MOST:
        return []
    levels = spans.mean(axis=1)
    which = np.searchsorted(spans[:, 1], x)
    with np.errstate(all="ignore"):
        blind = _outruns(terms, columns, name, levels) or _meets_any_values(
            terms, {**columns, name: levels[which]}, which
        )
    spans += _NONE * np.abs(spans) * [-1, 1]
    return [(low, high) for low, high in spans.tolist()] if blind else []


def _levels(x: Array) -> Array:
    """Each level's least and greatest value; none if the rows are spread out."""
    values = np.unique(x)
    shares = steps(values)
    firsts = np.append(0, 1 + np.flatnonzero(shares.max(axis=0) > _ROUGHLY))
    lasts = np.append(firsts[1:], len(values)) - 1
    places = np.cumsum(np.insert(shares, 0, 0, axis=1), axis=1)
    spread = (places[:, lasts] - places[:, firsts]).max() > 2 * _ROUGHLY
    return np.empty((0, 2)) if spread else values[np.column_stack([firsts, lasts])]


def _meets_any_values(
    terms: Sequence[Product], columns: Columns, which: NDArray[np.intp]
) -> bool:
    """Whether the constants can scale some term at any one level, and at no other."""
    free = freedoms(terms, columns)
    for term in terms:
        sizes = term(columns)
        present = sizes != 0  # At a level where it vanishes, it cannot be scaled.
        wanted = present[:, None] & (which[:, None] == np.unique(which[present]))
        shares = (free / np.where(present, sizes, np.abs(sizes).max())).T
        if wanted.shape[1] > 1 and np.isfinite(shares).all():
            shares /= np.abs(shares).max(axis=0).clip(1e-300)
            met = shares @ np.linalg.lstsq(shares, 1.0 * wanted, _SINGULAR)[0]
            if np.abs(met - wanted).max() < _MET:
                return True
    return False


def _outruns(
    terms: Sequence[Product], columns: Columns, name: str, levels: Array
) -> bool:
    """Only if at both ends of the other inputs, which may otherwise trace the wave."""
    ends = [
        {n: np.full(len(levels), end(x)) for n, x in columns.items()} | {name: levels}
        for end in (np.min, np.max)
    ]
    return any(
        all(np.median(abs(np.diff(add_up(curve.terms, at)))) > np.pi for at in ends)
        for term in every_term(terms)
        for curve in term.curves
        if curve.function in ("sin", "cos")
    )
