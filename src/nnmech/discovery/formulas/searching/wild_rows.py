"""Rows that contradict the others, such as one with a misplaced decimal point.

Such a row need not lie far from the best formula, which may have grown a pole or a
steep power to meet it. So the search is run again without the rows under suspicion.
"""

from dataclasses import replace

import numpy as np

from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.doubts import objection, search_from
from nnmech.discovery.formulas.searching.expression import Mask
from nnmech.discovery.formulas.searching.expression_fit import Fit
from nnmech.discovery.formulas.searching.fitting import Rows
from nnmech.discovery.formulas.searching.power_sums import PowerSums
from nnmech.discovery.formulas.searching.search import Search
from nnmech.nn.arrays import Array

#: Standard deviations by which a wild row lies off, and one that is worth a look.
_WILD, _SUSPECT = 15, 6
#: At most this share of the rows can be wild.
_MOST = 0.1
#: A row with more leverage than this sets a constant or an exponent by itself.
_ALONE = 0.9
#: The nats that it costs to call a row wild, beyond saying which and by how much.
_MISTAKE = 3.0


def wild_rows(search: Search, longest: int) -> list[int]:
    """Their places in the user's table."""
    fit = search.best_fit()
    if search.tolerance or fit.is_exact:
        return []
    wild, alone = far_off(fit.residuals), _leverage(fit) > _ALONE
    if alone.any() or far_off(fit.residuals, _SUSPECT).any() or objection(search):
        hidden = _left_out(search, alone, longest)
        wild = hidden if hidden.any() else wild
    return sorted(fit.rows.numbers[wild].tolist())


def far_off(residuals: Array, deviations: float = _WILD) -> Mask:
    """The rows whose weighted residuals no noise explains."""
    sizes = np.abs(residuals)
    if not sizes.any():
        return sizes > 0
    spread = np.quantile(sizes[sizes > 0], 1 - _MOST) / 1.64  # As for normal noise.
    return np.asarray(sizes > deviations * spread)


def _leverage(fit: Fit) -> Array:
    slopes = np.nan_to_num(fit.slopes(fit.movable & (fit.exponents % 0.5 != 0)))
    return np.asarray(np.sum(np.linalg.qr(slopes.T)[0] ** 2, axis=1))


def _left_out(search: Search, alone: Mask, longest: int) -> Mask:
    """The rows, if any, that are more briefly called mistakes than explained."""
    fit = search.best_fit()
    rows, residuals, wild = fit.rows, fit.residuals, np.zeros(len(alone), bool)
    for _ in range(3):  # One wild row can hide another.
        sizes = np.where(alone, np.inf, np.abs(residuals))
        sound = np.sort(np.argsort(sizes)[: -max(1, int(_MOST * len(rows)))])
        if not rows.target[sound].any():
            return wild & False
        sums = PowerSums(rows.select(sound))
        rest = search_from(sums, search.centres, longest).best_fit()
        predicted = _predict(rest, rows)
        crossover = noise.likeliest_crossover(rest.rows.target, rest.predicted)
        residuals = np.nan_to_num(
            (rows.target - predicted) / np.hypot(crossover, predicted)
        )
        wild = far_off(residuals)
        if not wild[sound].any() and not far_off(rest.residuals, _SUSPECT).any():
            break
    others = Search(rows.select(np.flatnonzero(~wild)), search.centres)
    others.consider(rest.expression)
    mistakes = np.log(len(rows) * np.abs(rows.target - predicted)[wild]) + _MISTAKE
    briefer = [
        s.score + mistakes.sum() < search.ranked()[0].score for s in others.ranked()
    ]
    return wild & any(briefer)


def _predict(fit: Fit, rows: Rows) -> Array:
    """On other rows, with its constants as they are."""
    shapes = Fit(fit.expression, replace(rows, weights=np.ones(len(rows)))).shapes
    outer = fit.form.members[0]
    return np.asarray(fit.constants[outer] @ shapes[outer])
