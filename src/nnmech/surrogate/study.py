"""What `nnmech fit` does: from files to a surrogate, judged on cases it never saw."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnmech.nn.arrays import Array
from nnmech.surrogate.building import Validation
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.estimator import Surrogate
from nnmech.surrogate.models.features import one_hot
from nnmech.surrogate.physics import Check
from nnmech.surrogate.rows import read_rows, some_rows
from nnmech.surrogate.splits import FEWEST_CASES, Labels, Mask
from nnmech.surrogate.training.fitting import TargetFit
from nnmech.surrogate.verdicts import Score, Study
from nnmech.tables.names import quoted


def fit_table(
    path: str | PathLike[str] | Iterable[str | PathLike[str]],
    targets: Sequence[str],
    inputs: Sequence[str] = (),
    groups: Sequence[str] = (),
    checks: Sequence[Check] = (),
    *,
    categories: Sequence[str] = (),
    skip_failed: bool = False,
    seed: int = 0,
    **layout: Any,
) -> Study:
    """Cross-validate a table by case, and fit a model to all of it.

    Args:
        path: Any table that :func:`~nnmech.tables.read_table` reads, or a list of
            such tables, whose rows are put together.
        targets: The columns to predict.
        inputs: The columns to predict from. Only a sweep's table needs none.
        groups: Rows that agree in all of these columns are one case.
        checks: The physics to obey, and then to look for.
        categories: Inputs that are names, however much they look like numbers.
        skip_failed: Leave out rows that lack a value, and list them, in place of
            raising an error.
        seed: Fixes the folds and the fit.
        layout: The `sheet`, `header`, `names`, `separator`, `decimal`, `encoding` or
            `all_rows` of :func:`~nnmech.tables.read_table`.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> from nnmech.surrogate import fit_table
        >>> sizes = np.random.default_rng(0).uniform(10, 30, (100, 2))
        >>> table = pd.DataFrame(sizes, columns=["b_mm", "h_mm"])
        >>> table["W_mm3"] = table.b_mm * table.h_mm**2 / 6
        >>> table.to_csv("sections.csv", index=False)
        >>> study = fit_table("sections.csv", ["W_mm3"], ["b_mm", "h_mm"])
        >>> study.verdict()[0].value
        'Usable inside its domain'
    """
    paths = [Path(p) for p in ([path] if isinstance(path, str | PathLike) else path)]
    targets = list(dict.fromkeys(targets))
    rows = read_rows(paths, targets, inputs, groups, categories, skip_failed, **layout)
    table, inputs = rows.table, rows.inputs
    columns = [Column.describe(table[name]) for name in inputs]
    failed = rows.failed[inputs]
    unreadable = {row for c in columns for row in c.read(failed[c.name])[1]}
    model = Surrogate(seed, checks=checks).fit(
        table[inputs],
        table[targets] if len(targets) > 1 else table[targets[0]],
        rows.groups,
        failed.drop(index=list(unreadable)),
    )
    validation = model.validation_
    count = len(set(validation.cases.labels[validation.tested]))
    if count < FEWEST_CASES:
        raise ValueError(
            f"too few cases: the {len(table):,} rows make only {count}, as rows with "
            f"the same inputs or group count once; at least {FEWEST_CASES} are needed. "
            "If each row is a specimen of its own, name their column with --group"
        )
    x = encode(columns, table)
    doubts = [
        f'row {some_rows(table.index[strays].tolist())}: "{inputs[hole.input]}" is far '
        "from its value in all other rows. If that is a slip, mend it and fit again"
        for hole in model.model_.domain.holes
        if (strays := hole.strays(x)).any()
    ]
    return Study(
        sources=paths,
        model=model,
        training=table,
        test=table.iloc[np.sort(validation.rows[validation.tested])],
        cases=count,
        scores=list(_scores(model, table, x)),
        findings=model.check_physics(checks),
        skipped=rows.skipped,
        doubts=rows.doubts + doubts + validation.doubts,
        notes=rows.notes + _describe_cases(columns, validation, len(table)),
    )


def _scores(model: Surrogate, table: pd.DataFrame, x: Array) -> Iterator[Score]:
    """Each target's errors on the tested rows, in the table's order."""
    validation, y = model.validation_, encode(model.targets_, table)
    tested = validation.rows[validation.tested]
    baselines = _linear_regression(model.inputs_, x, y, validation)
    for j, fit in enumerate(validation.fits):
        truth, predicted, low, high, baseline = np.array(
            [y[tested, j], *fit.tested, baselines[:, j]]
        )[:, tested.argsort()]
        parts = truth, predicted, low, high, baseline, fit.between_error
        wild = table.index[_wild(fit, x, y[:, j], tested)].tolist()
        doubt = (
            f"row {some_rows(wild)} is far from what the other rows predict; it may be "
            "mistyped, or the response may jump there"
        )
        yield Score(model.targets_[j], *parts, (doubt,) if wild else ())


def _wild(fit: TargetFit, x: Array, y: Array, tested: Labels) -> Mask:
    """The rows that miss by several widths of their interval, and by much."""
    ends, others = np.empty((2, len(y))), np.setdiff1d(np.arange(len(y)), tested)
    ends[:, tested] = fit.tested[1:]
    ends[:, others] = fit.band.answer(fit.committee, x[others])[1:]
    low, high = ends
    spread = np.subtract(*np.quantile(y, [0.9, 0.1]))
    return np.asarray(
        np.maximum(low - y, y - high) > np.maximum(3 * (high - low), spread / 5)
    )


def _linear_regression(
    columns: Sequence[Column], x: Array, y: Array, validation: Validation
) -> Array:
    """Its predictions for the tested rows, from the same folds."""
    features = one_hot(x, np.array([len(column.categories) for column in columns]))
    features, y = features[validation.rows], y[validation.rows]
    linear, predicted = make_pipeline(StandardScaler(), LinearRegression()), 0 * y
    for training, held in PredefinedSplit(validation.folds).split():
        predicted[held] = linear.fit(features[training], y[training]).predict(
            features[held]
        )
    return predicted[validation.tested]


def _describe_cases(
    columns: Sequence[Column], validation: Validation, rows: int
) -> list[str]:
    labels, design, causes = validation.cases
    if (count := labels.max() + 1) == len(labels):
        return []
    phrases = {
        "group": "belong to one group",
        "design": f"share a design: {quoted(columns[j].name for j in design)}",
        "likeness": "follow one history, or repeat each other or nearly so",
    }
    how = "; and some ".join(phrases[cause] for cause in causes)
    sample = "In a sample, " if len(labels) < rows else ""
    return [f"{sample}{len(labels):,} rows make {count:,} cases, because some {how}"]
