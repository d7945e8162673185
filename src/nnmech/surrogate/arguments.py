"""The arrays, series and frames that a surrogate is given as `X` and `y`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array

from nnmech.nn.arrays import Array
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.models.features import sources
from nnmech.surrogate.splits import Labels

MAX_ROWS = 1_250_000
MAX_FEATURES = 200
MAX_TARGETS = 100


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(n, str) for n in X.columns)


def as_frame(X: Any, columns: Sequence[Column] = ()) -> pd.DataFrame:
    """`X` with names. An array takes those of `columns`, or else x0, x1 and so on."""
    if has_names(X):
        named: pd.DataFrame = X.rename(columns=str)
        return named
    if not isinstance(X, pd.DataFrame):
        text = any(column.categories for column in columns)
        kind = object if text else np.float64
        X = pd.DataFrame(check_array(X, dtype=kind, ensure_all_finite=False))
    if columns and X.shape[1] != len(columns):
        raise ValueError(
            f"X has {X.shape[1]} features, but Surrogate is expecting {len(columns)} "
            "features as input"
        )
    names = [c.name for c in columns] or [f"x{j}" for j in range(X.shape[1])]
    return pd.DataFrame(X).set_axis(names, axis=1)


def read_inputs(X: Any) -> tuple[tuple[Column, ...], Array]:
    frame = as_frame(X)
    if frame.empty or len(frame) > MAX_ROWS:
        raise ValueError(
            f"the inputs have shape {frame.shape}; fitting takes from 1 to "
            f"{MAX_ROWS:,} rows, and at least one column"
        )
    columns = tuple(Column.describe(values) for _, values in frame.items())
    width = len(sources(np.array([len(column.categories) for column in columns])))
    if width > MAX_FEATURES:
        raise ValueError(
            f"there are {width:,} inputs, counting each category as one, and the "
            f"limit is {MAX_FEATURES}"
        )
    return columns, encode(columns, frame)


def read_targets(y: Any, rows: int) -> tuple[tuple[Column, ...], Array, bool]:
    """The targets, their values as (rows, targets), and whether `y` was flat."""
    if y is None:
        raise ValueError("Surrogate requires y to be passed, but the target y is None")
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = check_array(y, ensure_2d=False, ensure_all_finite=False, input_name="y")
    frame, flat = pd.DataFrame(y), y.ndim == 1
    frame.attrs = getattr(y, "attrs", {})
    if not has_names(frame):
        names = ["y"] if flat else [f"y{j}" for j in range(frame.shape[1])]
        frame = frame.set_axis(names, axis=1)
    if len(frame) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(frame)}")
    if not 0 < frame.shape[1] <= MAX_TARGETS:
        raise ValueError(f"y has {frame.shape[1]} columns; give 1 to {MAX_TARGETS}")
    targets = tuple(Column.numeric(values) for _, values in frame.items())
    return targets, encode(targets, frame), flat


def read_groups(groups: Any, rows: int) -> Labels | None:
    """Each row's group as a number."""
    if groups is None:
        return None
    if (names := np.asarray(groups, dtype=object)).shape != (rows,):
        raise ValueError(
            f"groups must hold one label for each of the {rows} rows, "
            f"not shape {names.shape}"
        )
    if (codes := pd.factorize(names)[0]).min() < 0:
        raise ValueError(f"groups, row {codes.argmin()}: the label is missing")
    return codes
