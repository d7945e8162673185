"""The book's figure style, and the figures that several chapters draw."""

from nnmech.plots.accuracy import compare, parity, residuals
from nnmech.plots.sketches import cantilever, network
from nnmech.plots.sliders import Sliders
from nnmech.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    shade_training_range,
    use_book_style,
)

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PURPLE",
    "RED",
    "SKY",
    "Sliders",
    "cantilever",
    "compare",
    "network",
    "parity",
    "residuals",
    "shade_training_range",
    "use_book_style",
]
