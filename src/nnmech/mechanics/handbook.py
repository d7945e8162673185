"""Handbook results to check the finite-element models against. Lengths are in mm."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

#: Howland's peak stress over the remote stress, for d/W = 0, 0.1, … 0.5.
HOWLAND = (3.00, 3.03, 3.14, 3.36, 3.74, 4.32)


def timoshenko_deflection(
    load: ArrayLike,
    length: ArrayLike,
    width: ArrayLike,
    height: ArrayLike,
    modulus: ArrayLike,
    poisson: ArrayLike,
    guided: ArrayLike = False,
) -> Array:
    """A cantilever's tip deflection in mm, FL³/3EI + FL/κGA.

    The shear coefficient of the rectangle is κ = 10(1 + ν)/(12 + 11ν). If the tip is
    `guided`, so that it cannot turn, the first term is FL³/12EI.

    Examples:
        >>> from nnmech.mechanics.handbook import timoshenko_deflection
        >>> print(timoshenko_deflection(120, 250, 12, 20, 210_000, 0.3).round(3))
        0.374
    """
    f, span, b, h, e, nu = _arrays(load, length, width, height, modulus, poisson)
    bending = f * span**3 / (np.where(guided, 12, 3) * e * b * h**3 / 12)
    kappa, shear_modulus = 10 * (1 + nu) / (12 + 11 * nu), e / (2 + 2 * nu)
    return bending + f * span / (kappa * shear_modulus * b * h)


def howland_kt(diameter: ArrayLike, width: ArrayLike) -> Array:
    """Kt on the gross section of a long strip with a central hole, up to d/W = 0.5.

    A smooth curve through Howland's values, which have three digits.

    Examples:
        >>> from nnmech.mechanics.handbook import howland_kt
        >>> print(howland_kt(diameter=30, width=100).round(2))
        3.36
    """
    ratio = np.divide(*_arrays(diameter, width))
    if not np.all((ratio >= 0) & (ratio <= 0.5)):
        raise ValueError("Howland's values cover diameter / width from 0 to 0.5")
    return np.asarray(Polynomial.fit(np.linspace(0, 0.5, 6), HOWLAND, 5)(ratio))


def tada_intensity(stress: ArrayLike, crack: ArrayLike, width: ArrayLike) -> Array:
    """K_I in MPa√m for an edge crack in a long strip under the tension σ in MPa.

    K = σ√(πa)·Y, where Y = √(tan x / x)·[0.752 + 2.02 a/W + 0.37 (1 − sin x)³]/cos x
    and x = πa/2W.

    Examples:
        >>> from nnmech.mechanics.handbook import tada_intensity
        >>> print(tada_intensity(stress=100, crack=12, width=60).round(1))
        26.5
    """
    sigma, a, w = _arrays(stress, crack, width)
    if not np.all((a > 0) & (a < w)):
        raise ValueError(
            "the crack must be longer than zero and shorter than the width"
        )
    x = np.pi * a / (2 * w)
    series = 0.752 + 2.02 * a / w + 0.37 * (1 - np.sin(x)) ** 3
    shape = np.sqrt(np.tan(x) / x) * series / np.cos(x)
    intensity: Array = sigma * np.sqrt(np.pi * a / 1000) * shape
    return intensity


def paris_life(
    intensity: Callable[[float], float],
    initial: float,
    final: float,
    coefficient: float = 1e-11,
    exponent: float = 3.0,
    points: int = 4,
) -> float:
    """The cycles in which a crack grows from `initial` to `final`, by da/dN = C ΔKᵐ.

    Args:
        intensity: Gives ΔK in MPa√m for a crack length in mm.
        initial: The crack's length at the start, in mm.
        final: Its length at the end. A crack already that long has no life left.
        coefficient: C, in m per cycle.
        exponent: m.
        points: How often to call `intensity`. The integrand is so smooth in ln a
            that four Gauss points are enough.

    Examples:
        >>> from nnmech.mechanics.handbook import paris_life, tada_intensity
        >>> life = paris_life(lambda a: tada_intensity(100, a, 60), 12, 36)
        >>> round(life, -3)
        27000.0
    """
    if initial >= final:
        return 0.0
    places, weights = leggauss(points)
    half = np.log(final / initial) / 2
    cracks = initial * np.exp(half * (places + 1))
    rates = coefficient * np.array([intensity(a) for a in cracks]) ** exponent
    return float(half * weights @ (cracks / 1000 / rates))


def _arrays(*values: ArrayLike) -> list[Array]:
    return [np.asarray(value, dtype=float) for value in values]
