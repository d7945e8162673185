"""The figures of the report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnmech import plots
from nnmech.nn.arrays import rms
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.study import Study

MOST_POINTS = 1500
MOST_PANELS = 12


def importance(study: Study) -> pd.DataFrame:
    """How far each target's prediction moves (RMS) when one input is shuffled."""
    model, random = study.model, np.random.default_rng(0)
    x = encode(model.inputs_, _sample(study.training))
    moves = {}
    for target, committee in zip(model.targets_, model.model_.committees, strict=True):
        effects = committee.effects(x, random)
        moves[target.name] = [rms(effect) for effect in effects]
    return pd.DataFrame(moves, [column.name for column in model.inputs_])


def accuracy(study: Study, number: int) -> Figure:
    """Parity and residual plots of one target's test rows, with the 90% band."""
    score, band = study.scores[number], study.model.model_.bands[number]
    some = _sample(pd.DataFrame({"truth": score.truth, "predicted": score.predicted}))
    figure = Figure(figsize=(8, 3.3))
    left, right = figure.subplots(1, 2)
    label = _label(score.target)
    plots.parity(left, some["truth"], some["predicted"], label)
    plots.residuals(right, some["predicted"], 2 * some["predicted"] - some["truth"])
    along = np.linspace(some["predicted"].min(), some["predicted"].max(), 100)
    half = band.half_width(along)
    right.fill_between(along, -half, half, color=plots.SKY, alpha=0.25, lw=0)
    right.set(xlabel=f"predicted {label}", ylabel="predicted minus true")
    return figure


def responses(study: Study, number: int, inputs: list[str]) -> Figure:
    """One target against each input, with the others held at a central case."""
    model = study.model
    inputs, target = inputs[:MOST_PANELS], model.targets_[number]
    across = min(len(inputs), 3 if len(inputs) in (5, 6, 9) else 4)
    down = -(-len(inputs) // across)
    figure = Figure(figsize=(8, 0.4 + 2.1 * down))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    columns = {column.name: column for column in model.inputs_}
    centre = central_case(study)
    for axes, name in zip(panels, inputs, strict=False):
        values = columns[name].categories or np.linspace(*model.ranges_[name], 80)
        line = centre.iloc[[0] * len(values)].assign(**{name: values})
        first = len(columns) + 3 * number
        results = model.predict_table(line).iloc[:, first : first + 3]
        _response(axes, columns[name], line[name], results)
    for axes in panels[len(inputs) :]:
        axes.remove()
    figure.supylabel(_label(target), size="medium")
    return figure


def central_case(study: Study) -> pd.DataFrame:
    """The inputs of the training row nearest to the middle of them all."""
    rows = _sample(study.training)[[column.name for column in study.model.inputs_]]
    ranks = pd.DataFrame(encode(study.model.inputs_, rows)).rank(pct=True)
    return rows.iloc[[int(((ranks - 0.5) ** 2).sum(axis=1).argmin())]]


def _response(
    axes: Axes, column: Column, values: "pd.Series[float]", results: pd.DataFrame
) -> None:
    middle, low, high = results.to_numpy().T
    if column.categories:
        axes.errorbar(range(len(values)), middle, high - middle, fmt="o")
        axes.set_xticks(range(len(values)), column.categories, rotation=30, ha="right")
        axes.set_xlim(-0.5, len(values) - 0.5)
    else:
        axes.fill_between(values, low, high, color=plots.SKY, alpha=0.35, lw=0)
        axes.plot(values, middle, marker="o" if values.nunique() == 1 else "")
        axes.update_datalim([(values.min(), 0), (values.max(), 0)], updatey=False)
    axes.set_xlabel(_label(column))


def _label(column: Column) -> str:
    stated = column.unit in column.name
    return column.name if stated else f"{column.name} ({column.unit})"


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(len(rows), MOST_POINTS), random_state=0)
