"""Which of a table's columns are inputs, and which of its rows can be used."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nnmech.mechanics.design import CASE, STATUS
from nnmech.nn.arrays import Array
from nnmech.surrogate.columns import MAX_CATEGORIES, Column, bad_cells
from nnmech.tables.names import quoted

#: How a date starts, as in 2026-03-01, 1.3.26, 1 Mar 2026 or March 1, 2026.
_DATE = r"\s*\w+[-./ ]+\w+[-./, ]+\d{2}"


class InputsNeededError(ValueError):
    """The table does not say which of its columns are inputs."""

    def __init__(self, message: str, possible: list[str], suspects: list[str]) -> None:
        super().__init__(message)
        self.possible = possible  #: Every column that could be an input.
        self.suspects = suspects  #: Those of them that may well be results.


def is_sweep(table: pd.DataFrame) -> bool:
    return table.columns[0] == CASE and STATUS in table


def choose_inputs(
    paths: Sequence[Path],
    tables: Sequence[pd.DataFrame],
    targets: Sequence[str],
    inputs: Sequence[str],
    groups: Sequence[str],
) -> list[str]:
    """The inputs that the user or the sweeps' tables name; never a guess."""
    sweeps = {
        path: list(table.loc[:, :STATUS].columns[1:-1])
        for path, table in zip(paths, tables, strict=True)
        if is_sweep(table)
    }
    inputs = inputs or [name for swept in sweeps.values() for name in swept]
    for path, swept in sweeps.items():
        if unknown := [name for name in inputs if name not in swept]:
            raise ValueError(
                f'"{unknown[0]}" is not an input of the sweep {path}, so it would not '
                f"be known for a new case. Its inputs are {quoted(swept)}"
            )
    if not inputs:
        raise _ask_for_inputs(tables[0], targets, groups)
    if both := [name for name in targets if name in inputs]:
        raise ValueError(f'"{both[0]}" cannot be both an input and a target')
    return list(dict.fromkeys(inputs))


def failed_rows(
    table: pd.DataFrame,
    inputs: Sequence[str],
    targets: Sequence[str],
    groups: Sequence[str],
) -> dict[object, str]:
    """Each row that lacks a value it needs, with a sentence that says which."""
    failed: dict[object, str] = {}
    if STATUS in table:
        statuses = table[STATUS][table[STATUS] != "ok"]
        for row, status in zip(statuses.index, statuses, strict=True):
            failed[row] = f'row {row}, column "{STATUS}": the case says "{status}"'
    for name in dict.fromkeys([*inputs, *targets, *groups]):
        values = table[name]
        if name in inputs or name in targets:
            column = Column.describe(values)
            if name in targets and column.categories:
                raise ValueError(f'the target "{name}" holds text, but must be numbers')
            problems = column.read(values)[1]
        else:
            problems = bad_cells(name, values[values.isna()])
        failed = problems | failed
    return {row: failed[row] for row in table.index[table.index.isin(list(failed))]}


def _ask_for_inputs(
    table: pd.DataFrame, targets: Sequence[str], groups: Sequence[str]
) -> InputsNeededError:
    """No number tells an input from a result, so a suspicion removes no column."""
    names = [str(name) for name in table.columns]
    others = [name for name in names if name not in targets]
    labels = [name for name in others if _is_label(table[name], name in groups)]
    possible = [name for name in others if name not in labels]
    # Inputs usually stand to the left of the results.
    left = [
        name for name in names[: min(map(names.index, targets))] if name in possible
    ]
    suspects = [name for name in possible if left and name not in left]
    sample = table.sample(min(len(table), 2000), random_state=0)
    known: list[Array] = []
    for name in (left or possible)[:100]:
        values = pd.to_numeric(sample[name], errors="coerce").astype(float)
        if (finite := np.isfinite(values)).mean() > 0.5:
            numbers = np.array(values.where(finite, values[finite].median()), float)
            if _follows(numbers, known):
                suspects.append(name)
            else:
                known.append(numbers)
    message = (
        "name the inputs: the columns that you know before a case is solved. A result "
        "among them would make the model look good and be useless.\n"
        f"The columns are {quoted(names)}."
    )
    if labels:
        message += (
            f"\nThese seem only to number, name or date the rows: {quoted(labels)}."
        )
    return InputsNeededError(message, possible, [n for n in possible if n in suspects])


def _is_label(values: "pd.Series[float]", is_group: bool) -> bool:
    """Whether a column is empty, or counts, names or dates the rows or their groups."""
    numbers = pd.to_numeric(values.dropna(), errors="coerce")
    if numbers.empty or _holds_dates(values):
        return True
    if numbers.notna().mean() <= 0.5:
        return is_group or values.nunique() > min(MAX_CATEGORIES, len(values) - 1)
    counted = numbers.unique() if is_group else numbers.to_numpy()
    return (is_group or counted[0] in (0, 1)) and bool((np.diff(counted) == 1).all())


def _holds_dates(values: "pd.Series[float]") -> bool:
    texts = values.dropna().drop_duplicates().head(200).astype(str)
    # The pattern keeps out plain numbers, and the calendar a lay-up such as 0/45/90.
    likely = texts[texts.str.match(_DATE)]
    dates = pd.to_datetime(likely, errors="coerce", format="mixed", utc=True)
    return bool(dates.count() > 0.8 * len(texts))


def _follows(values: Array, others: list[Array]) -> bool:
    """Whether a plane or a power law in `others` explains most of `values`."""
    distinct = len(np.unique(values))
    if not others or len(values) < 3 * len(others) + 5 or distinct <= 15:
        return False
    # Values that repeat were most likely chosen, and choices often go together.
    unexplained = 0.1 if 2 * distinct > len(values) else 0.01
    table = np.column_stack([np.ones(len(values)), *others, values])
    logs = table.copy()
    one_sided = 1 + np.flatnonzero((table[:, 1:] * table[0, 1:]).min(axis=0) > 0)
    logs[:, one_sided] = np.log(np.abs(table[:, one_sided]))
    for x, y in ((t[:, :-1], t[:, -1]) for t in (table, logs)):
        if np.var(y - x @ np.linalg.lstsq(x, y)[0]) < unexplained * np.var(y):
            return True
    return False
