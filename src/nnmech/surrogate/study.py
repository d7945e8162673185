"""What `nnmech fit` does: from a file to a surrogate, judged on rows it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nnmech.mechanics.design import CASE
from nnmech.nn.arrays import Array, rms
from nnmech.surrogate import roles
from nnmech.surrogate.arguments import MAX_ROWS
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.estimator import Surrogate
from nnmech.surrogate.models.features import one_hot
from nnmech.surrogate.models.intervals import LEVEL
from nnmech.surrogate.physics import Check, Finding, resolve
from nnmech.surrogate.splits import Labels, hold_back, label_cases
from nnmech.tables import read_table
from nnmech.tables.names import require_columns

TEST_SHARE = 0.2
#: Fewer rows or cases leave too few to train, calibrate and test on separately.
FEWEST_ROWS, FEWEST_CASES = 25, 8


class Verdict(Enum):
    GOOD = "Usable inside its domain"
    DOUBTFUL = "Use with care"
    BAD = "Do not rely on it"


@dataclass(frozen=True)
class Score:
    """How one target did on the test rows. Errors are in the target's unit."""

    target: Column  #: Its name and unit.
    truth: Array  #: The test rows' values.
    predicted: Array  #: The surrogate's.
    covered: int  #: How many of the values lie within their intervals.
    baseline: Array  #: The predictions of linear regression on the same rows.

    @property
    def rmse(self) -> float:
        """The surrogate's root-mean-square error."""
        return rms(self.predicted - self.truth)

    @property
    def baseline_rmse(self) -> float:
        """That of linear regression."""
        return rms(self.baseline - self.truth)

    def explained(self, rmse: float) -> float:
        """R², for a model with this error."""
        return 1 - rmse**2 / float(self.truth.var()) if self.truth.var() else np.nan

    def __str__(self) -> str:
        unit = f" {self.target.unit}".rstrip()
        return (
            f"{self.target.name}: RMSE {self.rmse:.3g}{unit} on {len(self.truth):,} "
            f"test rows (linear regression: {self.baseline_rmse:.3g}{unit});\n  "
            f"{self.covered / len(self.truth):.0%} lie within their 90% intervals"
        )


@dataclass(frozen=True)
class Study:
    """A fitted surrogate with the evidence about it. Printing it gives the verdict."""

    source: Path  #: The table's file.
    model: Surrogate  #: Fitted without the test rows.
    #: The rows that it saw, indexed by their number in the file.
    training: pd.DataFrame
    test: pd.DataFrame  #: The rows that it did not see, likewise.
    scores: list[Score]  #: One for each target.
    findings: list[Finding]  #: One for each physics check.
    skipped: list[str]  #: Why each failed row was left out.
    notes: list[str]  #: Whatever else the user should know about the table.

    def verdict(self) -> tuple[Verdict, list[str]]:
        """The judgement, and each reason why it is not better."""
        faults = [str(f) for f in self.findings if f.points and not f.passed]
        doubts = [str(f) for f in self.findings if not f.points]
        for score in self.scores:
            name, rows = score.target.name, len(score.truth)
            explained = score.explained(score.rmse)
            if not explained >= 0.9:
                (doubts if explained >= 0.5 else faults).append(
                    f"{name}: the model explains only {max(0, explained):.0%} of the "
                    "variance; the data are noisy or too few, or an input is missing"
                )
            if score.rmse > 1.2 * score.baseline_rmse and explained < 0.9999:
                doubts.append(f"{name}: linear regression does better")
            if bdtr(score.covered, rows, LEVEL) < 0.01 and score.covered < 0.8 * rows:
                doubts.append(f"{name}: the intervals are too narrow for the test rows")
        if len(self.test) < 15:
            doubts.append(
                f"{len(self.test)} test rows give only a rough idea of the error"
            )
        verdict = (
            Verdict.BAD if faults else Verdict.DOUBTFUL if doubts else Verdict.GOOD
        )
        return verdict, faults + doubts

    def __str__(self) -> str:
        verdict, reasons = self.verdict()
        passed = [finding for finding in self.findings if finding.passed]
        details = [*reasons, *self.scores, *passed, *self.notes]
        return "\n".join([f"{verdict.value}.", *(f"- {line}" for line in details)])


def fit_table(
    path: str | PathLike[str],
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
        path: Any table that :func:`~nnmech.tables.read_table` reads.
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
    most = round(MAX_ROWS / (1 - TEST_SHARE))
    read = partial(
        read_table, path, text=categories, numbered=True, max_rows=most, **layout
    )
    targets, named = list(dict.fromkeys(targets)), inputs
    table = read(columns=[*targets, *named, *groups])
    inputs = roles.choose_inputs(table, targets, named, groups)
    if not named:  # Only now are the inputs known, which must be read for sure too.
        table = read(columns=[*targets, *inputs, *groups])
    require_columns(categories, inputs)
    for name in categories:
        table[name] = table[name].astype("category")
    failed = roles.failed_rows(table, inputs, targets, groups)
    if failed and not skip_failed:
        others = f" (rows that fail: {_some(list(failed))})" if len(failed) > 1 else ""
        raise ValueError(
            f"{path}, {next(iter(failed.values()))}{others}. Mend the table, or add "
            "--skip-failed to fit without such rows. If an input holds names, say so "
            "with --category"
        )
    table = table.drop(index=list(failed))
    if len(table) < FEWEST_ROWS:
        raise ValueError(
            f"too few rows: {path} has {len(table)} that can be used, and training, "
            f"calibrating and testing need at least {FEWEST_ROWS}"
        )
    columns = [Column.describe(table[name]) for name in inputs]
    resolve(checks, columns, targets)
    notes = _constant_columns(table, inputs, targets)
    if not groups and not roles.is_sweep(table):
        notes += roles.likely_groups(table, inputs)
    if failed:
        notes.append(
            f"{len(failed):,} failed row(s) left out: {_some(list(failed))}. Where "
            "cases failed, the model has less to go on"
        )
    x = encode(columns, table)
    cases = _cases(table, x, groups)
    tested = hold_back(cases, TEST_SHARE * len(table), np.random.default_rng(seed))
    training, test = table[~tested], table[tested]
    y = training[targets] if len(targets) > 1 else training[targets[0]]
    model = Surrogate(seed, extrapolate=True).fit(training[inputs], y, cases[~tested])

    features = one_hot(x, np.array([len(column.categories) for column in columns]))
    truth = encode(model.targets_, table)
    linear = make_pipeline(StandardScaler(), LinearRegression())
    baseline = linear.fit(features[~tested], truth[~tested]).predict(features[tested])
    predicted, low, high = (
        values.reshape(len(test), -1)
        for values in (model.predict(test), *model.predict_interval(test))
    )
    covered = np.sum((low <= truth[tested]) & (truth[tested] <= high), axis=0)
    scores = [
        Score(target, truth[tested, j], predicted[:, j], covered[j], baseline[:, j])
        for j, target in enumerate(model.targets_)
    ]
    if outside := int(np.sum(~model.in_domain(test))):
        notes.append(
            f"{outside:,} test row(s) lie outside the training domain; their errors "
            "are counted too"
        )
    model.set_params(extrapolate=False)
    findings, skipped = model.check_physics(checks), list(failed.values())
    return Study(Path(path), model, training, test, scores, findings, skipped, notes)


def _cases(table: pd.DataFrame, x: Array, groups: Sequence[str]) -> Labels:
    cases = label_cases(x)
    for names in groups, [CASE] if roles.is_sweep(table) else []:
        if names:
            labels = table.groupby(list(names), dropna=False).ngroup()
            cases = label_cases(cases[:, None].astype(float), labels)
    if cases.max() + 1 < FEWEST_CASES:
        raise ValueError(
            f"too few cases: the {len(table):,} rows make only {cases.max() + 1}, as "
            "rows with the same inputs or group count once; at least "
            f"{FEWEST_CASES} are needed"
        )
    return cases


def _constant_columns(
    table: pd.DataFrame, inputs: Sequence[str], targets: Sequence[str]
) -> list[str]:
    notes = []
    for name in (*targets, *inputs):
        if table[name].nunique() == 1:
            constant = (
                f'column "{name}" is constant: it is {table[name].iloc[0]} in rows '
                f"{table.index[0]} to {table.index[-1]}"
            )
            if name in targets:
                raise ValueError(f"{constant}, so there is nothing to predict")
            notes.append(f"{constant}, so the model will refuse any other value")
    return notes


def _some(rows: list[int]) -> str:
    more = f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    return ", ".join(map(str, rows[:10])) + more
