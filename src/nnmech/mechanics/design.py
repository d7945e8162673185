"""Which cases to solve: a Latin hypercube over ranges, or a given table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, isfinite, log10, prod
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.writing import is_formula

if TYPE_CHECKING:
    import pandas as pd

Value = float | str
#: For each input: two numbers to vary between, names to choose among, or one value.
Ranges = Mapping[str, Value | Sequence[Value]]
#: For some inputs, the values at all of which every case is solved.
Each = Mapping[str, Sequence[Value]]

#: In a sweep's table the inputs stand between these two, and the results after them.
CASE, STATUS = "sweep_case", "sweep_status"
#: The most rows in one sweep.
MAX_ROWS = 1_000_000


def latin_hypercube(cases: int, inputs: int, seed: int = 0) -> NDArray[np.float64]:
    """Points in the unit cube, of shape (cases, inputs).

    Cut any input's range into `cases` equal slices, and each slice holds one point.

    Examples:
        >>> from nnmech.mechanics.design import latin_hypercube
        >>> points = latin_hypercube(cases=4, inputs=2)
        >>> sorted(int(4 * value) for value in points[:, 0])
        [0, 1, 2, 3]
    """
    random = np.random.default_rng(seed)
    slices = random.permuted(np.tile(np.arange(cases), (inputs, 1)), axis=1).T
    points: NDArray[np.float64] = (slices + random.random((cases, inputs))) / cases
    return points


@dataclass(frozen=True)
class Design:
    """The checked settings of a sweep, from which its rows follow."""

    ranges: dict[str, list[Value]]
    each: dict[str, list[Value]]
    cases: int
    seed: int
    #: The columns of a table of cases, with `CASE` first. Without it, cases are drawn.
    given: dict[str, list[Value]] | None = None

    @classmethod
    def check(
        cls, ranges: Ranges, each: Each, cases: "int | pd.DataFrame | None", seed: int
    ) -> "Design":
        if hasattr(ranges, "columns"):
            raise ValueError("give a table of cases as cases=, not as the ranges")
        given = None
        if hasattr(cases, "columns"):
            given = given_columns(cases)
            cases, seed = len(given[CASE]), 0
        for name, number, least in ("cases", cases, 1), ("seed", seed, 0):
            if not isinstance(number, Integral) or number < least:
                raise ValueError(
                    f"{name} must be a whole number from {least} up, not {number!r}"
                )
        if not ranges and not given:
            raise ValueError("give a range for at least one input")
        if both := ranges.keys() & each.keys():
            raise ValueError(f'"{min(both)}" has both a range and values for each case')
        for name in *ranges, *each:
            check_text(name, "an input's name")
        spans = {name: _span(name, span) for name, span in ranges.items()}
        levels = {name: _values(name, values) for name, values in each.items()}
        for name in [*spans, *levels] if given else []:
            if name in (given or {}):
                raise ValueError(f'"{name}" is in the table of cases, and given again')
            if len(spans.get(name, [])) > 1:
                raise ValueError(
                    f'beside a table of cases, "{name}" needs one value, not a range'
                )
        for name, values in levels.items():
            if len(set(values)) < len(values):
                raise ValueError(f'"{name}" lists a value twice')
        count = int(cast(int, cases))
        if count * prod(map(len, levels.values())) > MAX_ROWS:
            raise ValueError(f"a sweep has at most {MAX_ROWS:,} rows")
        return cls(spans, levels, count, int(seed), given)

    @property
    def inputs(self) -> list[str]:
        return [*list(self.given or {})[1:], *self.ranges, *self.each]

    @property
    def settings(self) -> dict[str, object]:
        """What must stay the same for a sweep to resume. A given table may grow."""
        drawn = {"ranges": self.ranges, "each": self.each}
        return {
            "cases": "a given table" if self.given else self.cases,
            **({} if self.given else {**drawn, "seed": self.seed}),
            "inputs": self.inputs,
        }

    def rows(self) -> list[tuple[Value, ...]]:
        """Each row's case number, counted from 1, and then its inputs."""
        unit = latin_hypercube(self.cases, len(self.ranges), self.seed)
        columns = map(_spread, self.ranges.values(), unit.T)
        first = self.given.values() if self.given else [range(1, self.cases + 1)]
        cases = zip(*first, *columns, strict=True)
        return [
            case + rest for case, rest in product(cases, product(*self.each.values()))
        ]


def given_inputs(table: "pd.DataFrame") -> "pd.DataFrame":
    """A table of cases as it is, or a sweep's table without its results."""
    names = list(table.columns)
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f'the table of cases has two columns named "{twice[0]}"')
    return table.iloc[:, : names.index(STATUS)] if STATUS in names else table


def given_columns(table: Any) -> dict[str, list[Value]]:
    """The checked values in a table of cases, after a column of case numbers."""
    table = given_inputs(table)
    if not len(table) or not set(table.columns) - {CASE}:
        raise ValueError("the table of cases is empty")
    columns: dict[str, list[Value]] = {CASE: list(range(1, len(table) + 1))}
    for name, cells in table.items():
        if name != CASE:
            check_text(name, "an input's name")
        columns[name] = _column(name, cells)
    columns[CASE] = [int(number) for number in columns[CASE]]
    seen = set()
    for label, row in zip(
        table.index, zip(*columns.values(), strict=True), strict=True
    ):
        if row in seen:
            raise ValueError(f"the table of cases, row {label}: it repeats another row")
        seen.add(row)
    return columns


def cell_error(row: object, name: str, problem: object) -> ValueError:
    return ValueError(f'the table of cases, row {row}, column "{name}": {problem}')


def _column(name: str, cells: "pd.Series[Any]") -> list[Value]:
    import pandas as pd

    # One mistyped number turns a whole column into text.
    numeric = pd.to_numeric(cells.astype(str), errors="coerce").notna()
    mistyped = cells.dtype != "category" and 0.5 < numeric.mean() < 1
    values: list[Value] = []
    for row, cell, empty, number in zip(
        cells.index, cells.tolist(), cells.isna(), numeric, strict=True
    ):
        try:
            if empty:
                raise ValueError("the cell has no value")
            if mistyped and not number:
                raise ValueError(
                    f'"{cell}" is not a number, as most of the column is. (In Python, '
                    'give a column of names the type "category".)'
                )
            if not isinstance(cell, str | Real):
                raise ValueError(f"{cell!r} is neither a real number nor a name")
            values += _values(name, cell)
            if name == CASE and not (number and float(cell).is_integer()):
                raise ValueError(f"a case's number must be whole, not {cell}")
        except ValueError as error:
            raise cell_error(row, name, error) from None
    if len({isinstance(value, str) for value in values}) > 1:
        raise ValueError(f'the table of cases has numbers and text in column "{name}"')
    return values


def check_text(text: object, what: str) -> str:
    """Refuse a name that a spreadsheet would run as a formula, or that breaks a row."""
    if (
        not isinstance(text, str)
        or not text.isprintable()
        or is_formula(text)
        or text.strip() in ("", CASE, STATUS)
    ):
        raise ValueError(
            f"{text!r} cannot be {what}: give one line of text that does not begin "
            f"with =, +, - or @ and is not {CASE} or {STATUS}"
        )
    return str(text)


def _values(name: str, given: Any) -> list[Value]:
    values = (
        list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    )
    if values and all(isinstance(value, str) for value in values):
        return [check_text(value, f'a value of "{name}"') for value in values]
    if values and all(isinstance(value, Real) and isfinite(value) for value in values):
        return [int(v) if isinstance(v, Integral) else float(v) for v in values]
    raise ValueError(f'"{name}" needs finite numbers or else names, not {given!r}')


def _span(name: str, given: Any) -> list[Value]:
    values = _values(name, given)
    if isinstance(values[0], str) or len(values) == 1:
        return values
    if len(values) > 2 or float(values[0]) >= float(values[1]):
        raise ValueError(
            f'the range of "{name}" must be two numbers, the lower first, not {given!r}'
        )
    return [float(value) for value in values]


def _spread(span: list[Value], unit: NDArray[np.float64]) -> list[Value]:
    """One input's values, from its column of the unit cube."""
    if isinstance(span[0], str) or len(span) == 1:
        return [span[i] for i in (unit * len(span)).astype(int)]
    low, high = map(float, span)
    # The model gets the very number that the table shows, and a spreadsheet keeps.
    decimals = 4 + ceil(log10(len(unit) / (high - low)))
    exact = (low + unit * (high - low)).tolist()
    return [min(max(round(value, decimals), low), high) for value in exact]
