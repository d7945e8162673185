"""Figures with sliders, whose every frame is computed in Python beforehand.

The figure is drawn once without its moving lines. Those are laid over it as SVG
paths, and a few lines of script swap the paths. So the page needs no kernel, no
library and no second copy of the mathematics.
"""

import json
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from html import escape
from importlib.resources import files
from io import BytesIO
from itertools import product
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nnmech.numerals import with_true_signs

_DASHES = {"--": "7 3", ":": "2 3", "-.": "7 3 2 3"}


class Sliders:
    """A figure that moves in a notebook or web page, and stands still elsewhere.

    Args:
        figure: The figure, with its axis limits set.
        lines: Its moving lines. One with no line style is drawn as dots, which must
            stay within the axes or be NaN.
        update: Takes one value from each slider, sets the data of the lines, and
            returns a sentence about that frame.
        sliders: Each slider's label and values.
        start: The value of each slider at first, and in the still picture.
        alt: A description for readers who cannot see the figure.
    """

    def __init__(
        self,
        figure: Figure,
        lines: Sequence[Line2D],
        update: Callable[..., str],
        sliders: Mapping[str, Sequence[Any]],
        *,
        start: Sequence[Any],
        alt: str,
    ) -> None:
        sentence = with_true_signs(update(*start))
        self._still = _png(figure)
        figure.set_layout_engine("none")  # From here on, the axes must not move.
        overlay = "".join(_overlay(figure, line) for line in lines)

        paths: dict[str, int] = {}  # Frames share many paths; each is stored once.
        frames, astray = [], []
        for values in product(*sliders.values()):
            text = with_true_signs(update(*values))
            if any(map(_has_stray_dot, lines)):
                astray.append(", ".join(map(_name, values)))
            shapes = [_path(figure, line) for line in lines]
            frames.append([text, [paths.setdefault(s, len(paths)) for s in shapes]])
        if astray:
            warnings.warn(
                f"a dot leaves the axes with the sliders at ({astray[0]}). "
                "Widen the limits, or set the dot to NaN and say so in the sentence",
                stacklevel=2,
            )
        for line in lines:
            line.set_visible(False)
        background = _png(figure)
        plt.close(figure)

        width, height = figure.get_size_inches() * 72
        controls = map(_control, sliders, sliders.values(), start)
        self._html = (
            files("nnmech.plots")
            .joinpath("sliders.html")
            .read_text(encoding="utf-8")
            .format(
                width=width,
                height=height,
                widest=round(width * 1.5),
                alt=escape(alt),
                background=background,
                overlay=overlay,
                controls="".join(controls),
                sentence=escape(sentence),
                data=escape(json.dumps({"paths": list(paths), "frames": frames})),
                script=files("nnmech.plots").joinpath("sliders.js").read_text("utf-8"),
            )
        )

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/html": self._html, "image/png": self._still}


def _png(figure: Figure) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="png")
    return b64encode(picture.getvalue()).decode()


def _to_points(figure: Figure, pixels: Any) -> Any:
    """From Matplotlib's pixels, counted upwards, to SVG's points, counted down."""
    return ([0, figure.bbox.height] + pixels * [1, -1]) * 72 / figure.dpi


def _has_stray_dot(line: Line2D) -> bool:
    assert line.axes is not None
    pixels = line.get_transform().transform(line.get_xydata())
    low, high = line.axes.bbox.padded(1).get_points()
    outside = (pixels < low) | (pixels > high)
    return line.get_linestyle() == "None" and bool(outside.any())


def _path(figure: Figure, line: Line2D) -> str:
    points = _to_points(figure, line.get_transform().transform(line.get_xydata()))
    pairs = [f"{x:.1f},{y:.1f}" for x, y in points[np.isfinite(points).all(axis=1)]]
    if line.get_linestyle() == "None":
        return "".join(f"M{pair}h0" for pair in pairs)
    return "M" + "L".join(pairs) if pairs else ""


def _overlay(figure: Figure, line: Line2D) -> str:
    """A line as an SVG path, inside a window that clips it to its axes."""
    assert line.axes is not None
    (left, bottom), (right, top) = _to_points(figure, line.axes.bbox.get_points())
    window = (left, top, right - left, bottom - top)
    style = str(line.get_linestyle())
    stroke = (
        f'stroke-width="{line.get_markersize()}" stroke-linecap="round"'
        if style == "None"
        else f'stroke-width="{line.get_linewidth()}" '
        f'stroke-dasharray="{_DASHES.get(style, "none")}"'
    )
    return (
        '<svg x="{0:.1f}" y="{1:.1f}" width="{2:.1f}" height="{3:.1f}" '
        'viewBox="{0:.1f} {1:.1f} {2:.1f} {3:.1f}" style="overflow: hidden">'
    ).format(*window) + (
        f'<path d="{_path(figure, line)}" fill="none" {stroke} '
        f'stroke="{to_hex(line.get_color())}"/></svg>'
    )


def _name(value: Any) -> str:
    return value if isinstance(value, str) else with_true_signs(f"{value:g}")


def _control(label: str, values: Sequence[Any], start: Any) -> str:
    """The track takes a line of its own where it would otherwise be short."""
    names = [_name(value) for value in values]
    position = list(values).index(start)
    return (
        '<label style="display: flex; flex-wrap: wrap; gap: 0 1em; '
        'align-items: center">'
        f'<span style="flex: 0 0 9.5em">{escape(label)}</span>'
        f'<b style="flex: 0 0 6em">{escape(names[position])}</b>'
        f'<input type="range" min="0" max="{len(names) - 1}" value="{position}" '
        f'data-names="{escape(json.dumps(names))}" disabled '
        # After Back, a browser would restore the thumb and tell no script.
        'autocomplete="off" style="flex: 1 1 16em; min-width: 0; height: 2em"></label>'
    )
