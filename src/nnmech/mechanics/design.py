"""Which cases to solve: a Latin hypercube over the inputs' ranges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, isfinite, log10, prod
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.writing import is_formula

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

    @classmethod
    def check(cls, ranges: Ranges, each: Each, cases: int, seed: int) -> "Design":
        for name, number, least in ("cases", cases, 1), ("seed", seed, 0):
            if not isinstance(number, Integral) or number < least:
                raise ValueError(
                    f"{name} must be a whole number from {least} up, not {number!r}"
                )
        if not ranges:
            raise ValueError("give a range for at least one input")
        if both := ranges.keys() & each.keys():
            raise ValueError(f'"{min(both)}" has both a range and values for each case')
        spans = {name: _span(name, given) for name, given in ranges.items()}
        levels = {name: _values(name, given) for name, given in each.items()}
        for name, values in levels.items():
            if len(set(values)) < len(values):
                raise ValueError(f'"{name}" lists a value twice')
        if cases * prod(map(len, levels.values())) > MAX_ROWS:
            raise ValueError(f"a sweep has at most {MAX_ROWS:,} rows")
        return cls(spans, levels, int(cases), int(seed))

    @property
    def inputs(self) -> list[str]:
        return [*self.ranges, *self.each]

    def rows(self) -> list[tuple[Value, ...]]:
        """Each row's case number, counted from 1, and then its inputs."""
        unit = latin_hypercube(self.cases, len(self.ranges), self.seed)
        columns = map(_spread, self.ranges.values(), unit.T)
        cases = zip(range(1, self.cases + 1), *columns, strict=True)
        return [
            case + rest for case, rest in product(cases, product(*self.each.values()))
        ]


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
    check_text(name, "an input's name")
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
