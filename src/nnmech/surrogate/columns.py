"""Named columns, and how a user's table becomes numbers in a fixed order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from nnmech.nn.arrays import Array
from nnmech.tables.cells import UNIT_IN_NAME
from nnmech.tables.names import require_columns, tidy

MAX_CATEGORIES = 50
#: No physical quantity is this large, and its square is still a number.
LARGEST = 1e100

_UNIT_IN_NAME = re.compile(rf"\[([^\[\]]+)\]$|\(([^()]+)\)$|_({UNIT_IN_NAME})$")


def unit_in(name: str) -> str:
    """The unit that ends a name such as ``h [mm]``, ``h (mm)`` or ``h_mm``, or ""."""
    found = _UNIT_IN_NAME.search(name)
    return "".join(found.groups("")) if found else ""


@dataclass(frozen=True)
class Column:
    """An input or a target of a surrogate."""

    name: str  #: As in the table's header.
    unit: str = ""  #: As the table gave it. Nothing is ever converted.
    categories: tuple[str, ...] = ()  #: A text column's values; empty for numbers.

    @classmethod
    def numeric(cls, values: "pd.Series[float]") -> Self:
        """A column of numbers, with the unit that its table or its name gives."""
        name = str(values.name)
        return cls(name, _stated_unit(values) or unit_in(name))

    @classmethod
    def describe(cls, values: "pd.Series[float]") -> Self:
        """Decide whether a column holds numbers or categories."""
        name = str(values.name)
        number = cls.numeric(values)
        if values.dtype.kind in "iuf":
            return number
        if values.dtype.kind in "cmM":
            raise ValueError(f'column "{name}" holds {values.dtype}, not real numbers')
        labels = _labels(values.dropna())
        if not isinstance(values.dtype, pd.CategoricalDtype):
            # A stray word among numbers is a failed case, not a category.
            numbers = pd.to_numeric(labels, errors="coerce").notna()
            # Nor are (5.2), 5.2- and >1e7 names, though what they mean is unsure.
            bare = labels.drop_duplicates().str.strip("()<>≤≥~≈*- ")
            values_seen = pd.to_numeric(bare, errors="coerce").count()
            if 2 * numbers.sum() >= len(labels) or values_seen > 5:
                return number
        if labels.nunique() > MAX_CATEGORIES:
            raise ValueError(
                f'column "{name}" holds {labels.nunique():,} different texts, such as '
                f'"{labels.iloc[0]}", and the limit is {MAX_CATEGORIES} categories. '
                "Write numbers without units, and leave out a column of names"
            )
        spellings: dict[str, str] = {}
        for row, label in labels.drop_duplicates().items():
            if (other := spellings.setdefault(label.casefold(), label)) != label:
                raise ValueError(
                    f'row {row}, column "{name}": "{label}" differs from "{other}" '
                    "only in case; spell them alike, or make them clearly different"
                )
        return cls(name, "", tuple(sorted(labels.unique())))

    def encode(self, values: "pd.Series[float]") -> Array:
        """The numbers, or each category's position, which is −1 if it is unknown."""
        if self.unit and (unit := _stated_unit(values)) not in ("", self.unit):
            raise ValueError(
                f'column "{self.name}" is in {unit}, but the model takes {self.unit}; '
                "convert it"
            )
        numbers, problems = self.read(values)
        if problems:
            first = next(iter(problems.values()))
            raise ValueError(f"{first}; mend it or remove the row")
        return numbers

    def read(self, values: "pd.Series[float]") -> tuple[Array, dict[Any, str]]:
        """The encoded values, and for each row that has none a sentence saying why."""
        if self.categories:
            bad, numbers = values.isna().to_numpy(), self._positions(_labels(values))
        elif values.dtype.kind in "cmM":
            raise ValueError(f'column "{self.name}" holds {values.dtype}, not numbers')
        else:
            parsed = values
            if values.dtype.kind != "f":
                parsed = pd.to_numeric(values, errors="coerce")
            numbers = np.asarray(parsed.to_numpy(float), np.float64)
            bad = ~(np.abs(numbers) < LARGEST)
            if isinstance(values.dtype, pd.CategoricalDtype):
                bad |= values.dtype.categories.inferred_type == "string"
        return numbers, bad_cells(self.name, values[bad]) if bad.any() else {}

    def _positions(self, labels: "pd.Series[str]") -> Array:
        known = {_plain(label): k for k, label in enumerate(self.categories)}
        known |= {label: k for k, label in enumerate(self.categories)}
        codes, distinct = pd.factorize(labels)
        found = [known.get(text, known.get(_plain(text), -1)) for text in distinct]
        return np.array(found, dtype=float)[codes]


def bad_cells(name: str, values: "pd.Series[float]") -> dict[Any, str]:
    """For each of these cells, by row, why it cannot be used."""
    return {
        row: f'row {row}, column "{name}": '
        + (
            "the cell is empty (missing, NaN), or marks a failed case as #N/A does"
            if pd.isna(value)
            else f'"{value}" is not a number that can be used'
        )
        for row, value in values.items()
    }


def encode(columns: Sequence[Column], frame: pd.DataFrame) -> Array:
    """The named columns as an array of shape (rows, columns), whatever their order."""
    labels = frame.columns.tolist()
    names = [str(label) for label in labels]
    require_columns([column.name for column in columns], names)
    return np.column_stack(
        [c.encode(frame[labels[names.index(c.name)]]) for c in columns]
    )


def _stated_unit(values: "pd.Series[float]") -> str:
    return str(values.attrs.get("units", {}).get(values.name, ""))


def _labels(values: "pd.Series[float]") -> "pd.Series[str]":
    """Categories as text, such that 2, 2.0 and " 2" are the same one."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts = np.array([_label(value) for value in distinct], dtype=object)
    return pd.Series(texts[codes], index=values.index)


def _label(value: object) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    text = f"{value:.15g}"
    return f"{value:.0f}" if value.is_integer() and float(text) != value else text


def _plain(label: str) -> str:
    """The same for the spellings that programs give one value: True, TRUE; 2, 2.0."""
    if label.lower() in ("true", "false"):
        return label.lower()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(label))
