"""Figures with sliders, and the numbers in their sentences."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from nnmech import plots
from nnmech.numerals import with_true_signs


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("an error of -0%.", "an error of 0%."),
        ("+0.00 and -0.000.", "0.00 and 0.000."),
        ("-0.04 and (-3)", "−0.04 and (−3)"),
        ("+0.05", "+0.05"),
        ("a 4-0-1 network, 1e-05", "a 4-0-1 network, 1e-05"),
    ],
)
def test_signs(printed, shown):
    assert with_true_signs(printed) == shown


@pytest.mark.parametrize(
    ("predicted", "words"),
    [
        (9.99, "right to within 1%"),
        (7.6, "24% too low"),
        (15, "50% too high"),
        (32, "3.2 times as much"),
        (2106.6, "211 times as much"),
        (-2096.6, "the wrong sign"),
    ],
)
def test_a_miss_in_words(predicted, words):
    assert plots.compare(predicted, 10) == words


def sliders(heights):
    figure = Figure(figsize=(2, 2))
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0, 1))
    line, dot = axes.plot([0, 1], [-5, 5], "-", [], [], "o")

    def show(height):
        dot.set_data([0.5], [height])
        return f"It is {-height / 100:.1f}."

    return plots.Sliders(figure, [line, dot], show, {"y": heights}, start=[1], alt="A")


def test_a_dot_may_not_leave_the_axes_unnoticed():
    page = sliders([0, 1, np.nan])._repr_mimebundle_()["text/html"]
    assert ">It is 0.0.<" in page
    with pytest.warns(UserWarning, match=r"sliders at \(−0.1\)"):
        sliders([1, -0.1])
