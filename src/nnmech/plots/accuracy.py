"""Predictions against the truth."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from nnmech.plots.style import INK


def compare(predicted: float, truth: float) -> str:
    """How far out a prediction of a positive quantity is: "24% too low", say.

    A percentage is used only where it is easy to picture.
    """
    ratio = predicted / truth
    if ratio < 0:
        return "the wrong sign"
    if ratio >= 2:
        return f"{ratio:.{0 if ratio >= 10 else 1}f} times as much"
    if abs(ratio - 1) < 0.01:
        return "right to within 1%"
    return f"{abs(ratio - 1):.0%} too {'high' if ratio > 1 else 'low'}"


def parity(
    axes: Axes, truth: ArrayLike, predicted: ArrayLike, quantity: str = "stress (MPa)"
) -> None:
    """Plot predictions against the truth; perfect ones lie on the diagonal."""
    start = float(np.min(np.asarray(truth)))
    axes.axline((start, start), slope=1, color=INK, lw=0.8)
    axes.plot(truth, predicted, "o", alpha=0.6, mew=0)
    axes.set(xlabel=f"true {quantity}", ylabel=f"predicted {quantity}")


def residuals(
    axes: Axes, truth: ArrayLike, predicted: ArrayLike, quantity: str = "stress (MPa)"
) -> None:
    """Plot prediction minus truth against the truth; perfect ones lie on zero."""
    axes.axhline(0, color=INK, lw=0.8)
    axes.plot(truth, np.subtract(predicted, truth), "o", alpha=0.6, mew=0)
    axes.set(xlabel=f"true {quantity}", ylabel=f"predicted − true {quantity}")
