"""Telling noise from misfit, without being told how noisy the data are."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.formulas.searching.fitting import EXACT
from nnmech.nn.arrays import Array, rms

FEWEST_ROWS = 10
#: Standard deviations by which a pattern must stand out. Noise alone gets that far in
#: one of the few hundred checks of a table less than once in ten thousand tables.
_SIGNIFICANT = 5.2
#: Scatter below this share of the target, with no pattern in it, is believed at once.
LOW = 0.03
#: Scatter above this share hides too much for a formula to be taken as a law.
HIGH = 0.1


def weights_for(target: Array, noise: Array) -> Array:
    """1/noise, scaled so that the weighted target has a mean square of 1."""
    weights: Array = noise.min() / noise
    return weights / rms(target * weights)


def likeliest_weights(target: Array, predicted: Array) -> Array:
    """Weights for the noise that these predictions leave."""
    crossover = likeliest_crossover(target, predicted)
    return weights_for(target, np.hypot(crossover, predicted))


def likeliest_crossover(target: Array, predicted: Array) -> float:
    """The likeliest t, if the noise is proportional to √(t² + predicted²).

    A large t makes the noise additive, and a small one makes it relative.
    """
    sizes = np.abs(target[target != 0])
    sizes.sort()
    low, high = sizes[len(sizes) // 250], 10 * sizes[-1]
    crossovers = low * (high / low) ** (np.arange(32) / 31)
    squares = crossovers[:, None] ** 2 + predicted**2
    # Without the floor, rounding errors would choose among exact formulas.
    level = np.mean(
        ((target - predicted) ** 2 + (EXACT * target) ** 2) / squares, axis=1
    )
    # Rows in which both are exactly zero say nothing about the noise.
    informative = (target != 0) | (predicted != 0)
    best = np.argmin(np.log(level) + np.log(squares[:, informative]).mean(axis=1))
    return float(crossovers[best])


def largest_constants(
    columns: Array, residuals: Array, sums: Array | None = None
) -> Array:
    """How large each column's constant could be, were all fitted to the residuals.

    That is at two standard errors. It is huge for a column that the others can imitate.
    Each column of `sums` weighs the constants, to bound that sum of them instead.
    """
    lengths = np.linalg.norm(columns, axis=1) + 1e-300
    unit = np.nan_to_num(columns / lengths[:, None])
    inverse = np.linalg.inv(unit @ unit.T + 1e-13 * np.eye(len(unit)))
    free = max(len(residuals) - len(columns), 1)
    sums = (np.eye(len(unit)) if sums is None else sums) / lengths[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        spreads = np.abs((sums * (inverse @ sums)).sum(axis=0))
        errors = np.sqrt(spreads * (residuals @ residuals) / free)
    return np.asarray(np.abs(inverse @ unit @ residuals @ sums) + 2 * errors)


def last_digit(target: Array) -> Array:
    """The value of each row's last digit, or zeros if there are more than seven."""
    sizes = np.where(target == 0, np.abs(target).max(), np.abs(target))
    decades, digit = 10 ** np.floor(np.log10(sizes)), np.zeros(len(target))
    for unit in decades, decades.max():  # Significant digits, then decimal places.
        for step in unit * 10.0 ** -np.arange(2, 7)[:, None]:
            if np.abs(target / step - np.round(target / step)).max() < 1e-6:
                digit = np.maximum(digit, step)
    return digit


def _ranks(values: Array) -> Array:
    """The share of the values below each, with equal ones counted as half."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places] / len(values))


def has_pattern(
    residuals: Array, inputs: Array, predicted: Array, used: NDArray[np.bool_]
) -> bool:
    """Whether weighted residuals depend on inputs of shape (inputs, rows).

    They are compared with waves along each input and the prediction and across each
    pair, and with the residuals of the nearest rows in the inputs that are `used`.
    """
    from scipy.spatial import KDTree  # Slow to import.

    informative = np.abs(residuals) > 1e-100  # Not those that are zero by force.
    if rms(residuals) < 3 * EXACT or informative.sum() < FEWEST_ROWS:
        return False
    coordinates = np.vstack([inputs, predicted])[:, informative]
    residuals = residuals[informative]
    count = len(residuals)
    # Ranks keep a few large residuals from passing for a pattern.
    ranks = np.array([_ranks(values) for values in (residuals, *coordinates)])
    signal, places = ranks[0] - 0.5, ranks[1:]
    signal /= signal.std() or 1.0
    waves = np.cos(np.pi * np.arange(1, 17)[:, None] * places[:, None])
    waves -= waves.mean(axis=2, keepdims=True)
    groups = [waves[:, :size] for size in (2, 5, 16) if 3 * size <= count]
    if pairs := list(combinations(range(len(places)), 2)):
        first, second = waves[:, :2][np.transpose(pairs)]
        groups.append((first[:, :, None] * second[:, None]).reshape(-1, 4, count))
    for group in groups:
        size, along = group.shape[1], (group @ signal)[..., None]
        gram = group @ group.mT + 1e-6 * np.eye(size)
        share = np.max(along.mT @ np.linalg.solve(gram, along)) / count
        chi_square = -(count - size / 2 - 2) * np.log(max(1 - share, 1e-12))
        spread = 2 / (9 * size)  # The cube root of χ² is very nearly normal.
        if (np.cbrt(chi_square / size) - 1 + spread) / spread**0.5 > _SIGNIFICANT:
            return True

    points = places[:-1][used if used.any() else ~used].T
    nearest = KDTree(points).query(points, k=4)[1]
    links = np.column_stack([np.repeat(np.arange(count), 4), nearest.ravel()])
    a, b = np.divmod(np.unique(np.sort(links) @ [count, 1]), count)
    products = (signal[a] * signal[b])[a != b]
    return bool(products.sum() > _SIGNIFICANT * np.linalg.norm(products))
