"""One or several files, read as the rows that a fit can use."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnmech.mechanics.design import CASE, STATUS
from nnmech.surrogate import roles
from nnmech.surrogate.arguments import MAX_ROWS
from nnmech.surrogate.columns import Column
from nnmech.surrogate.splits import join
from nnmech.tables import read_table
from nnmech.tables.cells import are_dashes
from nnmech.tables.names import require_columns

FEWEST_ROWS = 15


@dataclass(frozen=True)
class Rows:
    """A row's label is its number in the file: 12, or "12 of b.csv" among several."""

    table: pd.DataFrame  #: The usable rows.
    inputs: list[str]
    #: Equal for the rows of one group or of one case of a sweep; None without either.
    groups: NDArray[np.intp] | None
    failed: pd.DataFrame  #: The rows that lack a value.
    skipped: list[str]  #: What each of them lacks.
    doubts: list[str]
    notes: list[str]


def read_rows(
    paths: Sequence[Path],
    targets: Sequence[str],
    inputs: Sequence[str],
    groups: Sequence[str],
    categories: Sequence[str],
    skip_failed: bool,
    **layout: Any,
) -> Rows:
    """See `fit_table` for the arguments."""
    if not paths:
        raise ValueError("no table was given")

    def read(*columns: str, text: Sequence[str] = ()) -> list[pd.DataFrame]:
        return [
            read_table(
                path,
                columns,
                text=[*categories, *text],
                numbered=True,
                max_rows=MAX_ROWS,
                **layout,
            )
            for path in paths
        ]

    named, parts = inputs, read(*targets, *inputs, *groups)
    inputs = roles.choose_inputs(paths, parts, targets, named, groups)
    used = list(dict.fromkeys([*inputs, *targets, *groups]))
    if not named:  # Only now are the inputs known, which must be read for sure too.
        parts = read(*used)
    labelling = [name for name in groups if name not in (*inputs, *targets)]
    if long := [name for name in labelling if any(_is_long(p[name]) for p in parts)]:
        texts = read(*used, text=long)
        exact = (text[long].map(_exact, na_action="ignore") for text in texts)
        parts = [p.assign(**e) for p, e in zip(parts, exact, strict=True)]
    require_columns(categories, inputs)
    table = parts[0] if len(parts) == 1 else _stack(paths, parts, used)
    table = table.astype(dict.fromkeys(categories, "category"))

    files = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    ties = [_number(table[list(groups)])] if groups else []
    if any(map(roles.is_sweep, parts)):
        cases = [_number(p[[CASE]]) if roles.is_sweep(p) else p.index for p in parts]
        ties.append(_number(pd.DataFrame({0: files, 1: np.concatenate(cases)})))
    # Ten digits, as a copy that went through a spreadsheet has lost the last few.
    runs = (
        _number(table[used].map(_written)) if len(parts) > 1 else np.arange(len(files))
    )
    fresh = pd.Series(files).groupby(runs).transform("min").to_numpy() == files
    table, notes, doubts = table[fresh], [], []
    if repeats := len(files) - len(table):
        notes.append(f"{repeats:,} row(s) repeat an earlier table, and count only once")

    failed = roles.failed_rows(table, inputs, targets, groups)
    source = f"{paths[0]}, " if len(paths) == 1 else ""
    if failed and not skip_failed:
        others = (
            f" (rows that fail: {some_rows(list(failed))})" if len(failed) > 1 else ""
        )
        raise ValueError(
            f"{source}{next(iter(failed.values()))}{others}. Mend the table, or add "
            "--skip-failed to fit without such rows. If an input holds names, say so "
            "with --category"
        )
    if failed:
        which = (
            "row {} failed, and was" if len(failed) == 1 else "rows {} failed, and were"
        )
        doubts.append(
            f"{which.format(some_rows(list(failed)))} left out. Cases "
            "often fail for a reason, so the model refuses those that are like them"
        )
    usable = ~table.index.isin(list(failed))
    if usable.sum() < FEWEST_ROWS:
        raise ValueError(
            f"too few rows: {usable.sum()} in {', '.join(map(str, paths))} can be "
            f"used, and fitting and testing need at least {FEWEST_ROWS}"
        )
    notes += _constant_columns(table[usable], inputs, targets)
    # A repeated run ties its case in the one table to its case in the other.
    labels = reduce(join, ties, runs)[fresh][usable] if ties else None
    skipped = list(failed.values())
    return Rows(table[usable], inputs, labels, table[~usable], skipped, doubts, notes)


def _stack(
    paths: Sequence[Path], parts: Sequence[pd.DataFrame], used: list[str]
) -> pd.DataFrame:
    """The columns in use, matched by name, with each file's rows under the last's."""
    for name in used:
        stated = (Column.numeric(part[name]).unit for part in parts)
        units = [u if u and not are_dashes([u]) else "no stated unit" for u in stated]
        for path, unit in zip(paths, units, strict=True):
            if unit != units[0]:
                raise ValueError(
                    f'column "{name}" is in {units[0]} in {paths[0]}, but in {unit} in '
                    f"{path}; nothing is converted, so give both the same unit"
                )
    table = pd.concat(
        part[used]
        .assign(**{STATUS: part.get(STATUS, "ok")})
        .set_axis([f"{row} of {path}" for row in part.index])
        for path, part in zip(paths, parts, strict=True)
    )
    labels = [n for n in used if any(part[n].dtype == "category" for part in parts)]
    table = table.astype(dict.fromkeys(labels, "category"))
    table.attrs = parts[0].attrs
    return table


def _is_long(labels: "pd.Series[float]") -> bool:
    """Whether some have more digits than a float can tell apart."""
    return bool(pd.to_numeric(labels, errors="coerce").abs().max() >= 2**53)


def _exact(label: object) -> str:
    """One spelling for each number, with all its digits."""
    with suppress(ArithmeticError):
        return str(Decimal(str(label).replace(",", ".")).normalize(Context(MAX_PREC)))
    return str(label)


def _written(cell: object) -> str:
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def _number(rows: pd.DataFrame) -> NDArray[np.intp]:
    """The same number for equal rows."""
    equal = rows.groupby(list(rows), dropna=False, sort=False, observed=True)
    return np.array(equal.ngroup(), np.intp)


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


def some_rows(rows: list[object]) -> str:
    """The first few labels, for a message."""
    more = f" and {len(rows) - 10:,} more" if len(rows) > 10 else ""
    return ", ".join(map(str, rows[:10])) + more
