"""Which of a table's columns are inputs, and which of its rows can be used."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnmech.mechanics.design import CASE, STATUS
from nnmech.nn.arrays import Array
from nnmech.surrogate.columns import Column, bad_cells
from nnmech.tables.names import quoted


class InputsNeededError(ValueError):
    """The table does not say which of its columns are inputs."""

    def __init__(self, message: str, guess: Sequence[str]) -> None:
        super().__init__(message)
        self.guess = guess


def is_sweep(table: pd.DataFrame) -> bool:
    return table.columns[0] == CASE and STATUS in table


def choose_inputs(
    table: pd.DataFrame,
    targets: Sequence[str],
    inputs: Sequence[str],
    groups: Sequence[str],
) -> list[str]:
    """The inputs that the user or a sweep's table names; never a guess."""
    names = [str(name) for name in table.columns]
    if is_sweep(table):
        swept = names[1 : names.index(STATUS)]
        if unknown := [name for name in inputs if name not in swept]:
            raise ValueError(
                f'"{unknown[0]}" is not an input of this sweep, so it would not be '
                f"known for a new case. Its inputs are {quoted(swept)}"
            )
        inputs = inputs or swept
    if not inputs:
        guess, derived = _guess_inputs(table.head(2000), targets, groups)
        results = f"\nThese follow from others, as results do: {quoted(derived)}."
        raise InputsNeededError(
            "name the inputs: the columns that you know before a case is solved. A "
            "result among them would make the model look good and be useless.\n"
            f"The columns are {quoted(names)}." + (results if derived else ""),
            guess,
        )
    if both := [name for name in targets if name in inputs]:
        raise ValueError(f'"{both[0]}" cannot be both an input and a target')
    return list(dict.fromkeys(inputs))


def failed_rows(
    table: pd.DataFrame,
    inputs: Sequence[str],
    targets: Sequence[str],
    groups: Sequence[str],
) -> dict[int, str]:
    """Each row that lacks a value it needs, with a sentence that says which."""
    failed: dict[int, str] = {}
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
    return dict(sorted(failed.items()))


def likely_groups(table: pd.DataFrame, inputs: Sequence[str]) -> list[str]:
    """A note if the rows look like a few designs, each run at several loads."""
    top = table[list(inputs)].head(2000).drop_duplicates()
    for name in inputs if len(inputs) > 2 else ():
        others = top.drop(columns=name)
        designs = len(others.drop_duplicates())
        # In a full grid, every input looks like the load.
        if 2 * designs <= min(len(top), math.prod(others.nunique())):
            return [
                f'many rows differ only in "{name}". If they are one design at several '
                "loads, the test error flatters new designs; name the design's "
                "column or columns with --group"
            ]
    return []


def _guess_inputs(
    table: pd.DataFrame, targets: Sequence[str], groups: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns that look like inputs, and those that follow from them."""
    names = [str(name) for name in table.columns]
    first = min(map(names.index, targets))
    guess, derived = [], []
    known: list[Array] = []
    # Inputs usually stand to the left of the results.
    for name in (names[:first] or names)[:100]:
        values = pd.to_numeric(table[name], errors="coerce")
        if name in (*targets, *groups) or (values.diff().iloc[1:] == 1).all():
            continue
        if values.isna().mean() > 0.5:
            if 2 * table[name].nunique() <= len(table):
                guess.append(name)
            continue
        numbers = values.where(np.isfinite(values), values.median()).to_numpy(float)
        if _follows(numbers, known):
            derived.append(name)
        elif values.nunique() > 1:
            guess.append(name)
            known.append(numbers)
    return guess, derived


def _follows(values: Array, others: list[Array]) -> bool:
    """Whether a plane or a power law in `others` explains most of `values`."""
    if not others or len(values) < 3 * len(others) + 5 or np.ptp(values) == 0:
        return False
    table = np.column_stack([np.ones(len(values)), *others, values])
    logs = table.copy()
    one_sided = 1 + np.flatnonzero((table[:, 1:] * table[0, 1:]).min(axis=0) > 0)
    logs[:, one_sided] = np.log(np.abs(table[:, one_sided]))
    for x, y in ((t[:, :-1], t[:, -1]) for t in (table, logs)):
        if np.var(y - x @ np.linalg.lstsq(x, y)[0]) < 0.1 * np.var(y):
            return True
    return False
