"""Levenberg–Marquardt steps, which give the same result in every run.

SciPy's method "lm" does not, and `nn.fit_residuals` neither scales its damping to each
parameter nor stops at a small gain, as a search that makes thousands of fits must.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.linalg.lapack import dposv

from nnmech.nn.arrays import Array

Place = TypeVar("Place")
#: As multiples of a parameter: the step of a difference, and the longest of a trial.
_NUDGE, _LONGEST = 1e-7, 3


def minimise(
    start: Place,
    misfit: Callable[[Place], float],
    linearise: Callable[[Place], tuple[Array, Array, Array]],
    moved: Callable[[Place, Array], Place],
    steps: int,
    enough: float,
) -> Place:
    """Where `steps` trials lead, or fewer once one gains less than `enough`.

    `linearise` gives the Gauss–Newton curvature, the negative gradient, and how much
    the damping holds back each parameter.
    """
    place, least, damping, gain = start, misfit(start), 1e-4, 1.0
    for _ in range(steps if np.isfinite(least) else 0):
        if gain > 0:
            curvature, descent, held = linearise(place)
            # So that parameters which repeat each other, or do nothing, are no harm.
            floor = 1e-13 * curvature.diagonal() + 1e-300
        _, move, failed = dposv(curvature + np.diag(damping * held + floor), descent)
        trial = moved(place, np.nan * descent if failed else move)
        gain = least - misfit(trial)
        if abs(gain) < enough and (damping < 1e-3 or gain > 0):
            return trial if gain > 0 else place
        if gain > 0:
            place, least, damping = trial, least - gain, damping / 10
        else:
            damping = max(20 * damping, 1e-5)
    return place


def least_squares(
    residuals: Callable[[Array], Array], start: Array, steps: int, enough: float
) -> Array:
    """Parameters of size about 1. `enough` is a share of the squared residuals."""

    def misfit(place: tuple[Array, Array]) -> float:
        return float(np.log(place[1] @ place[1] + 1e-300))

    def linearise(place: tuple[Array, Array]) -> tuple[Array, Array, Array]:
        rows = slopes(residuals, *place)
        curvature = rows @ rows.T
        return curvature, -rows @ place[1], curvature.diagonal()

    def moved(place: tuple[Array, Array], move: Array) -> tuple[Array, Array]:
        # A parameter that does little would otherwise leap, by many turns of a sine.
        boldest = np.max(np.abs(move) / np.maximum(np.abs(place[0]), 1))
        trial = place[0] + move / max(boldest / _LONGEST, 1)
        return trial, residuals(trial)

    with np.errstate(all="ignore"):  # A wild trial may overflow, and is dropped for it.
        first = start, residuals(start)
        return minimise(first, misfit, linearise, moved, steps, enough)[0]


def slopes(function: Callable[[Array], Array], at: Array, value: Array) -> Array:
    """By differences, of shape (parameters, rows), for a function of this `value`."""
    nudges = np.diag(_NUDGE * np.maximum(np.abs(at), 1))
    return np.array([(function(at + nudge) - value) / nudge.sum() for nudge in nudges])
