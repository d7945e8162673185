"""The HTML report: one file that needs no other, and no network."""

import warnings
from base64 import b64encode
from io import BytesIO

import matplotlib as mpl
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from nnmech import plots
from nnmech.surrogate.report import figures
from nnmech.surrogate.study import Study


def render(study: Study) -> str:
    """The page. The template escapes every name and value from the table."""
    templates = Environment(
        loader=PackageLoader("nnmech.surrogate.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["digits"] = lambda value, count=3: f"{value:.{count}g}"
    moves = figures.importance(study)
    sections = []
    with mpl.rc_context(), warnings.catch_warnings():
        # The browser draws the text, so it needs no glyphs from Matplotlib's fonts.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently|constrained_")
        plots.use_book_style()
        mpl.rcParams["svg.fonttype"], mpl.rcParams["svg.hashsalt"] = "none", "nnmech"
        mpl.rcParams["text.parse_math"] = False
        for number, score in enumerate(study.scores):
            ranked = moves[score.target.name].sort_values(ascending=False)
            sections.append(
                {
                    "score": score,
                    "committee": study.model.model_.committees[number],
                    "errors": {
                        "Surrogate": np.abs(score.predicted - score.truth),
                        "Linear regression": np.abs(score.baseline - score.truth),
                    },
                    "moves": ranked,
                    "accuracy": _image(figures.accuracy(study, number)),
                    "responses": _image(
                        figures.responses(study, number, list(ranked.index))
                    ),
                }
            )
    return templates.get_template("page.html").render(
        study=study,
        sections=sections,
        domain=study.model.model_.domain,
        centre=figures.central_case(study).iloc[0],
        most_panels=figures.MOST_PANELS,
    )


def _image(figure: Figure) -> str:
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
