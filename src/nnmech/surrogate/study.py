"""What `nnmech fit` does: from files to a surrogate, judged on cases it never saw."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnmech.surrogate import roles
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.estimator import Surrogate
from nnmech.surrogate.models.features import one_hot
from nnmech.surrogate.physics import Check, resolve
from nnmech.surrogate.rows import read_rows
from nnmech.surrogate.splits import hold_back, label_cases
from nnmech.surrogate.verdicts import Score, Study

TEST_SHARE = 0.2
#: Fewer cases leave too few to train, calibrate and test on separately.
FEWEST_CASES = 8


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
    """Set a fifth of a table's cases aside, fit to the rest, and test.

    Args:
        path: Any table that :func:`~nnmech.tables.read_table` reads, or a list of
            such tables, whose rows are put together.
        targets: The columns to predict.
        inputs: The columns to predict from. Only a sweep's table needs none.
        groups: Rows that agree in all of these columns are one case.
        checks: The physics to look for.
        categories: Inputs that are names, however much they look like numbers.
        skip_failed: Leave out rows that lack a value, and list them, in place of
            raising an error.
        seed: Fixes the test rows and the fit.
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
    resolve(checks, columns, targets)

    x = encode(columns, table)
    cases = label_cases(x, rows.groups)
    if (count := int(cases.max()) + 1) < FEWEST_CASES:
        raise ValueError(
            f"too few cases: the {len(table):,} rows make only {count}, as rows with "
            f"the same inputs or group count once; at least {FEWEST_CASES} are needed"
        )
    doubts = roles.likely_groups(table, inputs) if rows.groups is None else []
    tested = hold_back(cases, TEST_SHARE * len(table), np.random.default_rng(seed))
    training, test = table[~tested], table[tested]
    y = training[targets] if len(targets) > 1 else training[targets[0]]
    model = Surrogate(seed, extrapolate=True).fit(training[inputs], y, cases[~tested])
    features = one_hot(x, np.array([len(column.categories) for column in columns]))
    truth = encode(model.targets_, table)
    linear = make_pipeline(StandardScaler(), LinearRegression())
    baseline = linear.fit(features[~tested], truth[~tested]).predict(features[tested])
    results = (
        truth[tested],
        model.predict(test),
        *model.predict_interval(test),
        baseline,
    )
    model.set_params(extrapolate=False)

    scores = [
        Score(target, *(values.reshape(len(test), -1)[:, j] for values in results))
        for j, target in enumerate(model.targets_)
    ]
    return Study(
        sources=paths,
        model=model,
        training=training,
        test=test,
        cases=count,
        scores=scores,
        findings=model.check_physics(checks),
        skipped=rows.skipped,
        doubts=rows.doubts + doubts,
        notes=rows.notes,
    )
