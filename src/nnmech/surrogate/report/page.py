"""The HTML report: one file that needs no other, and no network."""

from base64 import b64encode
from io import BytesIO

import matplotlib as mpl
import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from nnmech import plots
from nnmech.surrogate.report import figures
from nnmech.surrogate.verdicts import Study, digits

MOST_PANELS = 12


def render(study: Study) -> str:
    """The page. The template escapes every name and value from the table."""
    templates = Environment(
        loader=PackageLoader("nnmech.surrogate.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(digits=digits, exp=np.exp)
    centre = figures.central_case(study)
    with mpl.rc_context():
        plots.use_book_style()
        mpl.rcParams.update(figures.STYLE)
        sections = [_section(study, n, centre) for n in range(len(study.scores))]
    return templates.get_template("page.html").render(
        study=study, sections=sections, centre=centre.iloc[0], most_panels=MOST_PANELS
    )


def _section(study: Study, number: int, centre: pd.DataFrame) -> dict[str, object]:
    score, moves = study.scores[number], figures.importance(study, number)
    columns = {column.name: column for column in study.model.inputs_}
    lines = {
        columns[name]: figures.response(study, number, columns[name], centre)
        for name in moves.index[:MOST_PANELS]
    }
    numeric = {column: line for column, line in lines.items() if not column.categories}
    return {
        "score": score,
        "moves": moves,
        "parity": _image(figures.parity(score)),
        "errors": _image(figures.errors(score)),
        "curves": {
            column: _image(figures.curve(score, line, numeric.values()))
            for column, line in numeric.items()
        },
        "categories": {
            c: _with_digits(line) for c, line in lines.items() if c.categories
        },
    }


def _with_digits(line: pd.DataFrame) -> pd.DataFrame:
    """Add how many digits it takes to tell the ends of each interval apart."""
    sharpness = (line.middle / (line.high - line.low)).abs().fillna(0).clip(10, 1e8)
    return line.assign(digits=np.log10(sharpness).astype(int) + 3)


def _image(figure: Figure) -> str:
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
