"""Least squares on residuals that need not be predictions less targets."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from nnmech.nn.arrays import Array, as_finite, rms
from nnmech.nn.optimisers import LevenbergMarquardt


def fit_residuals(
    linearise: Callable[..., Iterable[ArrayLike]],
    start: ArrayLike,
    *settings: object,
    steps: int = 100,
) -> Array:
    """The parameters of least squared residuals, by Levenberg–Marquardt.

    Unlike the method "lm" of SciPy's `least_squares`, it gives the same result in
    every run, even where the residuals leave some parameters undetermined.

    Args:
        linearise: Takes the parameters and the `settings`, and returns the vector of
            residuals and its Jacobian.
        start: The parameters at first.
        settings: Further arguments of `linearise`, which are not fitted.
        steps: How many steps to try. The best parameters so far are then returned.

    Examples:
        >>> import numpy as np
        >>> from nnmech import nn
        >>> nn.fit_residuals(lambda x: (x**2 - 2, np.diag(2 * x)), [1.0]).round(6)
        array([1.414214])
    """
    theta, optimiser = as_finite(start, "start"), LevenbergMarquardt()
    optimiser.start(theta.size)
    residuals, jacobian = linearise(theta, *settings)
    residuals = as_finite(residuals, "the residuals at the start")
    jacobian = as_finite(jacobian, "the Jacobian at the start")
    for _ in range(steps):
        trial = theta + optimiser.propose(jacobian.T @ jacobian, jacobian.T @ residuals)
        if np.abs(trial - theta).max() <= 1e-14 * np.abs(theta).max():
            break
        found, slopes = map(np.asarray, linearise(trial, *settings))
        better = rms(found) < rms(residuals) and bool(np.isfinite(slopes).all())
        optimiser.adapt(better)
        if better:
            theta, residuals, jacobian = trial, found, slopes
    return theta
