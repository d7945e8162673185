"""What speaks against the best formula, and a search that goes on if anything does."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.expression_fit import Fit
from nnmech.discovery.formulas.searching.fitting import EXACT, misfit
from nnmech.discovery.formulas.searching.power_sums import PowerSums
from nnmech.discovery.formulas.searching.search import Search
from nnmech.nn.arrays import Array, rms

#: A free curve is a Chebyshev series, whose coefficients fall by one of these ratios.
_DEGREE, _DECAYS = 16, (0.1, 0.3, 0.6, 0.8)
#: The variance of its first coefficient, as a multiple of the noise's.
_STRENGTHS = np.geomspace(1e-2, 1e10, 40)[:, None]
#: The nats that it must gain, beyond naming its input. Noise alone gains as many in
#: fewer than one table in four hundred.
_FREE_CURVE = 5.0
#: Exponents are tight if freeing them could change no term by more than the first
#: share, nor bend a power by more than the second share of what is unusual in it.
_SHIFT, _BEND = 0.02, 0.3


def search_from(sums: PowerSums, centres: Array, longest: int) -> Search:
    """Sums of powers first and then, unless they leave no room for doubt, curves."""
    sums.run(longest)
    search = Search(sums.rows, centres, sums.tolerance)
    starts = search.adopt(sums)
    fit = search.best_fit()
    # A curve costs too much to rival so short a formula, if that fits.
    most = 2 if fit.is_exact else 1
    short = len(fit.constants) <= most and not (fit.exponents % 0.5).any()
    settled = short or (not sums.tolerance and _leaves_no_room_for_curves(fit))
    patterned = not sums.tolerance and fit.leaves_pattern
    if not settled or patterned or imitates(search) or objection(search):
        search.explore(starts, longest)
    elif len(fit.constants) > 1:  # In a bracket, the constants may come out round.
        search.consider(fit.expression.bracketed().tidied(search.rows))
        search.polish(1)
    return search


def _leaves_no_room_for_curves(fit: Fit) -> bool:
    """Whether the rows fix a sum of powers too tightly for a curve to fit them too.

    A curve whose series begins with two of the terms would shift their exponents. One
    that passes for an unusual power would bend it, by about as much as it is unusual.
    """
    exponents, used = fit.exponents, fit.exponents != 0
    if any(np.allclose(a + c, 2 * b) for a, b, c in permutations(exponents, 3)):
        return False  # Such terms may be a square, or a longer series.
    slopes = fit.slopes(used)
    shifts = noise.largest_constants(slopes, fit.residuals)[fit.form.size :]
    terms, inputs = np.nonzero(exponents % 0.5)
    bent = np.vstack([slopes, fit.parts[terms] * fit.logs[inputs] ** 2 / 2])
    bends = noise.largest_constants(bent, fit.residuals)[len(slopes) :]
    unusual = np.abs((exponents[terms, inputs] + 0.25) % 0.5 - 0.25)
    spreads = fit.rows.logs.std(axis=1)[np.nonzero(used)[1]]
    return bool((shifts * spreads < _SHIFT).all() and (bends < _BEND * unusual).all())


def objection(search: Search) -> str:
    """Why the best formula so far will not do; empty if it will."""
    fit = search.best_fit()
    rows, error = fit.rows, rms(fit.residuals)
    if search.tolerance:
        return "" if error <= search.tolerance else "which is outside the tolerance"
    return unexplained(rows.target, rms(fit.predicted - rows.target), error)


def unexplained(target: Array, error: float, scatter: float) -> str:
    """The objection to this RMS error, which is a share `scatter` of the target."""
    if scatter > noise.HIGH and error**2 > 0.5 * np.var(target):
        return (
            "which leaves over half of the variance. An input may be missing, or X and "
            "y may not be in the same order: rows are paired by position"
        )
    return ""


def imitates(search: Search) -> bool:
    """Whether the best formula is likely to stand in for a law that was not found.

    A few powers can follow almost any curve, and leave it where the data end. Rivals
    need not show this, as the law may be none that the search can write.
    """
    fit = search.best_fit()
    if fit.is_exact:
        return False
    # Within a tolerance the error is smooth, so a free curve would always win.
    return fit.form.multiplied_out().looks_fitted or (
        not search.tolerance and _loses_to_a_free_curve(search)
    )


def _loses_to_a_free_curve(search: Search) -> bool:
    """Whether the data are described more briefly with a smooth factor in one input.

    The factor is tried on the best formula, and on the best plain power product.
    """
    best, *others = search.ranked()
    rows = search.rows
    products = [scored for scored in others if len(scored.expression.owners) == 1]
    positive = (rows.signs > 0).all(axis=1)
    axes = [x for x in (*rows.inputs, *rows.logs[positive]) if len(np.unique(x)) > 2]
    noises = [best.weights]
    if abs(np.sign(rows.target).mean()) == 1:
        # A formula that misses the small rows passes that off as additive noise.
        noises.append(noise.weights_for(rows.target, np.abs(rows.target)))
    to_beat = best.score - _FREE_CURVE - np.log(len(rows.logs))
    for scored, weights in product([best, *products[:1]], noises):
        fit = Fit(scored.expression, replace(rows, weights=weights))
        cost = scored.cost - np.log(weights).sum()
        if any(cost + _misfit_with_curve(fit, x) < to_beat for x in axes):
            return True
    return False


def _misfit_with_curve(fit: Fit, x: Array) -> float:
    """As `misfit`, for the formula times 1 + a series in x that is left free."""
    rows, basis = fit.rows, np.linalg.qr(fit.slopes().T)[0]
    series = chebvander(2 * (x - x.min()) / np.ptp(x) - 1, _DEGREE)[:, 1:]
    series *= (fit.predicted * rows.weights)[:, None]
    columns = np.column_stack([fit.residuals, series])
    columns -= basis @ (basis.T @ columns)  # The formula's constants stay free.
    gram, size, least = columns.T @ columns, basis.shape[1], np.inf
    for decay in _DECAYS if np.isfinite(gram).all() else ():
        spread = decay ** np.arange(_DEGREE)
        reach, axes = np.linalg.eigh(gram[1:, 1:] * np.outer(spread, spread))
        signal = _STRENGTHS * reach.clip(0)
        explained = _STRENGTHS * (gram[0, 1:] * spread @ axes) ** 2 / (1 + signal)
        left = (gram[0, 0] - explained.sum(axis=1)).clip(0) / len(rows) + EXACT**2
        nats = misfit(left, len(rows), size, 0) + np.log1p(signal).sum(axis=1) / 2
        least = min(least, nats.min())
    return float(least)
