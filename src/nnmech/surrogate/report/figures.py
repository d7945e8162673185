"""The figures of the report.

Each is as narrow as a phone, and holds no name from the table: the page sets those
beside it, where they can wrap.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnmech import plots
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.verdicts import Score, Study

MOST_POINTS, MOST_LEVELS = 400, 15
STYLE: dict[Any, Any] = {
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "figure.figsize": (3.4, 2.4),
    "svg.fonttype": "none",
    "svg.hashsalt": "nnmech",
}


def importance(study: Study, number: int) -> "pd.Series[float]":
    """How far a prediction moves (RMS) when one input is shuffled; largest first.

    For a target that spans decades it is the move of the logarithm.
    """
    model, rows = study.model, _sample(study.training)
    x = encode(model.inputs_, rows)
    effects = model.model_.committees[number].effects(x, np.random.default_rng(0))
    if study.scores[number].spans_decades:
        usual = model.model_.committees[number].predict(x)
        effects = np.log(np.abs(1 + effects / usual))
    moves = pd.DataFrame(effects, [column.name for column in model.inputs_])
    return (moves**2).mean(axis=1).pow(0.5).sort_values(ascending=False)


def central_case(study: Study) -> pd.DataFrame:
    """The inputs of the training row nearest to the middle of them all."""
    rows = _sample(study.training)[[column.name for column in study.model.inputs_]]
    ranks = pd.DataFrame(encode(study.model.inputs_, rows)).rank(pct=True)
    return rows.iloc[[int(((ranks - 0.5) ** 2).sum(axis=1).argmin())]]


def response(
    study: Study, number: int, column: Column, centre: pd.DataFrame
) -> pd.DataFrame:
    """A target's `middle`, `low` and `high` as one input moves; NaN where refused."""
    model, name = study.model, column.name
    values = marked = np.array(column.categories, object)
    if not column.categories:
        levels = study.training[name].astype(float).unique()
        marked = levels if len(levels) <= MOST_LEVELS else centre[name].to_numpy(float)
        values = np.union1d(marked, np.linspace(*model.ranges_[name], 60))
    line = centre.iloc[[0] * len(values)].copy()
    line[name] = values
    answers = model.model_.only(number).table(line, model.extrapolate)
    results = answers.iloc[:, -4:-1].to_numpy()
    table = pd.DataFrame(results, values, ["middle", "low", "high"])
    return table.assign(marked=table.index.isin(marked))


def curve(score: Score, line: pd.DataFrame, others: Iterable[pd.DataFrame]) -> Figure:
    """One `response`, on the same scale as the `others`."""
    figure, axes = _panel()
    axes.fill_between(
        line.index, line.low, line.high, color=plots.SKY, alpha=0.35, lw=0
    )
    # Between set levels the model may refuse, which would leave nothing to see.
    axes.vlines(line.index[line.marked], *line[line.marked][["low", "high"]].T.values)
    axes.plot(line.middle, marker="o", markevery=line.marked.tolist())
    ends = pd.concat(others)[["low", "high"]].to_numpy()
    axes.update_datalim([(x, y) for x in line.index[[0, -1]] for y in ends.flat])
    if score.spans_decades and not (ends <= 0).any():
        axes.set_yscale("log")
    axes.autoscale_view()
    axes.set_ylabel("predicted")
    return figure


def parity(score: Score) -> Figure:
    figure, axes = _panel()
    some = _points(score)
    axes.plot(*[[some.truth.min(), some.truth.max()]] * 2, color="black", lw=0.8)
    axes.plot(some.truth, some.predicted, "o", alpha=0.6, mew=0)
    axes.set(xlabel="true value", ylabel="predicted value")
    if _logarithmic(score):
        axes.set(xscale="log", yscale="log")
    return figure


def errors(score: Score) -> Figure:
    """The true values and their intervals, each measured from its prediction."""
    figure, axes = _panel()
    some, ratios = _points(score), _logarithmic(score)
    apart = (some.div if ratios else some.sub)(some.predicted, axis=0)
    axes.vlines(some.predicted, apart.low, apart.high, color=plots.SKY, alpha=0.35)
    axes.plot(some.predicted, apart.truth, "o", alpha=0.6, mew=0)
    axes.set_xlabel("predicted value")
    axes.set_ylabel("true ÷ predicted" if ratios else "true − predicted")
    if ratios:
        axes.set_xscale("log")
    return figure


def _logarithmic(score: Score) -> bool:
    return score.spans_decades and min(score.truth.min(), score.predicted.min()) > 0


def _panel() -> tuple[Figure, Axes]:
    figure = Figure()
    axes = figure.subplots()
    axes.locator_params(nbins=4)
    return figure, axes


def _points(score: Score) -> pd.DataFrame:
    names = "truth", "predicted", "low", "high"
    return _sample(pd.DataFrame({name: getattr(score, name) for name in names}))


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(len(rows), MOST_POINTS), random_state=0)
