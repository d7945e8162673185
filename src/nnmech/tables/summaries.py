"""Telling a row of totals or means from a case, by its values.

A row is a summary if most of its numbers equal one statistic of the rows before it, to
the digits that they show, and a case would hardly ever come that close by chance.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

#: The chance that is accepted of taking any of a table's cases for a summary.
_RISK = 1e-3
#: How much more a row must show if some of its numbers do not agree.
_DISAGREEMENT = 100
#: A block of summaries is at most this long, and a subtotal at most this far down.
_BLOCK, _REACH = 8, 500
#: In fewer rows, round values such as 10, 20, 30, 40, 100 add up by accident.
_FEWEST_ROWS = 6
_MOST_COLUMNS = 20


def find_summary(
    numbers: Array, labels: Sequence[NDArray[Any]]
) -> tuple[int, str] | None:
    """A summary's position, and the name of its statistic.

    `numbers` has shape (rows, columns). `labels` has the columns that hold any text.
    """
    numbers = np.where(np.abs(numbers) < 1e100, numbers, np.nan)[:, -_MOST_COLUMNS:]
    positions = np.arange(len(numbers))
    for order in positions, positions[::-1]:  # Totals can stand on top, too.
        for row, before, statistic, chance in _matches(numbers[order]):
            if _stands_out(labels, order[row]):
                chance /= len(numbers)
            elif before < _FEWEST_ROWS or statistic in ("minimum", "maximum"):
                continue  # The last row of a grid holds each input's maximum.
            if chance * len(numbers) < _RISK:
                return int(order[row]), statistic
    return None


def _matches(numbers: Array) -> Iterator[tuple[int, int, str, float]]:
    """Rows that agree with a statistic of some number of first rows, and the chance."""
    count = len(numbers)
    start = max(count - _BLOCK, 2)
    pairs = [(r, r) for r in range(2, min(start, _REACH))]
    pairs += [(r, c) for r in range(start, count) for c in range(start, r + 1)]
    if not pairs:
        return
    rows, cuts = np.transpose(pairs)
    values = numbers[rows]
    statistics = _statistics(numbers, cuts)
    low, high = statistics["minimum"], statistics["maximum"]
    step = _last_digit(values)
    tolerance = np.minimum(step, 1) / 2 + 1e-12 * np.abs(values)
    # A constant column, or a design's centre point, agrees without being a summary.
    telling = (high > low) & (np.abs(values - (low + high) / 2) > tolerance)
    filled = np.isfinite(values).sum(axis=1)
    for name, expected in statistics.items():
        agrees = np.abs(values - expected) <= tolerance
        most = 2 * agrees.sum(axis=1) > filled
        for k in np.flatnonzero(most & ((rows >= start) | (name == "sum"))):
            j, before = agrees[k] & telling[k], numbers[: cuts[k]]
            if j.any() and not (before[:, j] == values[k, j]).all(axis=1).any():
                by_digits = step[k, j] / (high[k, j] - low[k, j])
                by_level = (before[:, j] == values[k, j]).mean(axis=0)
                chance = np.maximum(by_digits, by_level).clip(max=1).prod()
                if agrees[k].sum() < filled[k]:
                    chance *= _DISAGREEMENT
                yield rows[k], cuts[k], name, float(chance)


def _statistics(numbers: Array, cuts: NDArray[np.intp]) -> dict[str, Array]:
    """Of the rows before each cut, with shape (cuts, columns)."""
    starts, which = np.unique(np.append(cuts, 0), return_inverse=True)

    def running(operation: np.ufunc, values: NDArray[Any]) -> Array:
        parts = operation.reduceat(values, starts, dtype=float)
        result: Array = operation.accumulate(parts)[which[:-1] - 1]
        return result

    known = np.isfinite(numbers)
    filled = np.where(known, numbers, 0)
    count, total = np.maximum(running(np.add, known), 2), running(np.add, filled)
    squares = np.maximum(running(np.add, filled**2) - total**2 / count, 0)
    return {
        "sum": total,
        "mean": total / count,
        "standard deviation": np.sqrt(squares / (count - 1)),
        "minimum": running(np.fmin, numbers),
        "maximum": running(np.fmax, numbers),
    }


def _last_digit(values: Array) -> Array:
    """The place of the last digit that is not zero, such as 0.01 for 2.75."""
    sizes = np.where(np.abs(values) > 1e-100, np.abs(values), 1.0)
    steps = 10 ** (np.floor(np.log10(sizes))[..., None] - np.arange(12))
    multiples = sizes[..., None] / steps
    whole = np.abs(multiples - multiples.round()) <= 1e-14 * multiples
    last: Array = np.where(whole, steps, steps[..., -1:]).max(axis=-1)
    return last


def _stands_out(labels: Sequence[NDArray[Any]], row: int) -> bool:
    """Whether a label is unlike the others, which differ mostly in their digits."""
    for column in labels:
        some = [*column[: min(row, 1000)], *column[row + 1 :][:1000]]
        kinds = {re.sub(r"[-+.\d]+", "0", str(cell)) for cell in some}
        own = re.sub(r"[-+.\d]+", "0", str(column[row]))
        if own not in kinds and len(kinds) <= len(some) / 2:
            return True
    return False
