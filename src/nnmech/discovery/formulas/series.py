"""Recognising a sum of powers that only imitates a sine, an exponential or the like.

A few powers can follow almost any smooth curve to within 1%, and then leave it as soon
as the data end. What gives them away is that the curve itself is shorter to write.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from nnmech.discovery.formulas.fitting import Rows, variance
from nnmech.discovery.formulas.proposals import standard_parities
from nnmech.discovery.formulas.search import Candidate, Search
from nnmech.nn.arrays import Array

_CURVES: dict[str, Callable[[Array], Array]] = {
    "an exponential": np.exp,
    "a saturating exponential": np.expm1,
    "a sine": np.sin,
    "a cosine": np.cos,
    "a hyperbolic tangent": np.tanh,
    "a hyperbolic cosine": np.cosh,
    "a logarithm": np.log,
    "the logarithm of a sum": np.log1p,
    "a sum in a denominator": lambda u: 1 / (1 + u),
    "the root of a sum": lambda u: np.sqrt(1 + u),
    "the root of a sum in a denominator": lambda u: 1 / np.sqrt(1 + u),
}
#: The cost of naming a curve, in nats. It gives sums of powers the benefit of doubt.
_CURVE_COST = 7.0
_SCALES = np.outer([1, -1], np.geomspace(0.1, 40, 28)).ravel()


def imitated_curve(search: Search, best: Candidate) -> str:
    """The curve φ for which c·v·φ(k·u) beats `best`, with u and v power products.

    The result is empty if there is none.
    """
    rows = search.rows.first(100)
    spread = (best.exponents - best.exponents.mean(axis=0)) @ rows.logs
    strengths = np.linalg.svd(spread, compute_uv=False)
    if len(best) == 1 or strengths[1] > 0.3 * strengths[0]:
        return ""  # The terms are not the powers of any one quantity.

    trials = []
    for inner in _arguments(best.exponents):
        outer = _prefactors(best.exponents, inner)
        outer = outer[~((outer < 0) & rows.has_zero).any(axis=1)]
        if ((inner < 0) & rows.has_zero).any():
            continue
        u, v = _values(rows, inner[None])[0], _values(rows, outer) * rows.weights
        scales = _SCALES / np.abs(u).max()
        for name, curve in _CURVES.items():
            with np.errstate(all="ignore"):
                gains = _explained(v, curve(scales[:, None] * u), rows.weighted_target)
            i, k = np.unravel_index(gains.argmax(), gains.shape)
            if gains[i, k] > 0.9 * rows.weighted_target @ rows.weighted_target:
                trials.append((gains[i, k], name, outer[i], inner, scales[k]))

    scores = {"": best.score}
    for _, name, outer, inner, scale in sorted(trials, key=lambda t: -t[0])[:8]:
        pair = np.array([outer, inner])
        misfit = search.misfit(_least_variance(search.rows, pair, name, scale), size=2)
        score = _CURVE_COST + search.cost(pair, pair % 2) + float(misfit)
        scores[name] = min(score, scores.get(name, np.inf))
    return min(scores, key=scores.__getitem__)


def _arguments(exponents: Array) -> Array:
    """Guesses at u: the ratio of two terms, and simple powers of that."""
    ratios = np.array([a - b for a, b in combinations(exponents, 2)])
    units = ratios / np.abs(ratios).max(axis=1, keepdims=True).clip(1e-9)
    guesses = np.round(2 * np.vstack([units, 2 * units])) / 2
    guesses = np.vstack([guesses, np.round(ratios[np.abs(ratios).sum(1).argmin()])])
    distinct: Array = np.unique(np.vstack([guesses, -guesses]) + 0.0, axis=0)
    return distinct[distinct.any(axis=1)]


def _prefactors(exponents: Array, inner: Array) -> Array:
    """Guesses at v: a term, or what the terms have in common, times powers of u."""
    bases = np.vstack([exponents[0] * (inner == 0), np.round(2 * exponents) / 2])
    shifts = np.array([0, 0.5, -0.5, 1, -1])[:, None, None] * inner
    guesses: Array = (bases + shifts).reshape(-1, len(inner))
    return guesses + 0.0


def _values(rows: Rows, exponents: Array) -> Array:
    parities = standard_parities(rows, exponents, exponents % 2)
    return rows.values(exponents, parities)


def _explained(v: Array, curves: Array, target: Array) -> Array:
    """How much of the target's square each v explains with each k of the grid.

    The best k lies between those of the grid, so each is blended with the next.
    """
    along, length = (v * target) @ curves.T, v**2 @ (curves**2).T
    overlap = v**2 @ (curves[:-1] * curves[1:]).T
    a, b, aa, bb = along[:, :-1], along[:, 1:], length[:, :-1], length[:, 1:]
    first, second = a * bb - b * overlap, b * aa - a * overlap
    blend = (a * first + b * second) / (aa * bb * (1 + 1e-12) - overlap**2)
    between = (first * second > 0) & (overlap > 0)
    gains = np.where(between, blend, a**2 / aa)
    return np.where(np.isfinite(gains), gains, 0)


def _least_variance(rows: Rows, pair: Array, name: str, scale: float) -> Array:
    """The variance that is left at the best k, found on ever finer grids."""
    (v, u), step = _values(rows, pair), 0.3
    while True:
        scales = scale * np.exp(step * np.linspace(-1, 1, 9))
        with np.errstate(all="ignore"):
            terms = v * rows.weights * _CURVES[name](scales[:, None] * u)
            constants = terms @ rows.weighted_target / np.sum(terms**2, axis=1)
            fitted = terms * constants[:, None]
            left = np.fmin(variance(rows.weighted_target - fitted), np.inf)
        least: Array = left.min()
        if step < 1e-8 or not left.max() > least * (1 + 1 / len(rows)):
            return least
        scale, step = scales[left.argmin()], step / 4
