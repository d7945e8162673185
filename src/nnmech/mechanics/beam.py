"""Handbook formulas for a cantilever of rectangular section, in N, mm and MPa."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def bending_stress(
    load: ArrayLike, length: ArrayLike, width: ArrayLike, height: ArrayLike
) -> NDArray[np.float64]:
    """The outer-fibre stress at the clamp, σ = 6FL/(bh²), in MPa.

    Args:
        load: The force F at the tip, in N.
        length: L, in mm.
        width: b, in mm.
        height: h, measured along the load, in mm.

    Examples:
        >>> from nnmech.mechanics.beam import bending_stress
        >>> print(bending_stress(load=120, length=200, width=12, height=[20, 10]))
        [ 30. 120.]
    """
    length, width, height = _dimensions(length=length, width=width, height=height)
    moment = np.asarray(load, dtype=float) * length
    stress: NDArray[np.float64] = 6 * moment / (width * height**2)
    return stress


def _dimensions(**sizes: ArrayLike) -> list[NDArray[np.float64]]:
    arrays = [np.asarray(size, dtype=float) for size in sizes.values()]
    for name, array in zip(sizes, arrays, strict=True):
        if not np.all(array > 0):
            raise ValueError(f"a beam's {name} must be positive, not {array.min():g}")
    return arrays
