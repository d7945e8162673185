"""A row that sums up all the rows above it, or all those below it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.summaries.evidence import ALLOWANCE, FEWEST_ROWS, RISK, Candidate
from nnmech.tables.summaries.running import Array, Running
from nnmech.tables.summaries.statistics import EVERY, MEAN, SUM, Statistic, agreeing

#: A block of summaries is at most this long, and a subtotal at most this far down.
_BLOCK, _REACH = 8, 500


def find_row(numbers: Array, labels: Sequence[NDArray[Any]]) -> tuple[int, str] | None:
    """Its position, and the name of its statistic."""
    for step in 1, -1:
        order = range(len(numbers))[::step]
        for position, row, chances in _matches(numbers[::step]):
            if _stands_out(labels, order[position]):
                # Each column may then have a statistic of its own.
                best = np.fmin.reduce(list(chances.values()))
                single = min(map(row.joint, chances.values()))
                chance = min(single, row.joint(best) * ALLOWANCE)
            elif len(row.before) >= FEWEST_ROWS:
                chance = min(
                    statistic.unlabelled(row, own, len(numbers))
                    for statistic, own in chances.items()
                )
            else:
                continue
            if chance < RISK:
                likeliest = min(chances, key=lambda s: np.nanprod(chances[s]))
                return order[position], likeliest.name
    return None


def _matches(numbers: Array) -> Iterator[tuple[int, Candidate, dict[Statistic, Array]]]:
    """Rows that mostly agree with statistics of the first rows; and the chances."""
    count = len(numbers)
    start = max(count - _BLOCK, 2)
    subtotals = [(r, r) for r in range(2, min(start, _REACH))]
    # Other summaries may stand between one of the last rows and the cases.
    last = [(r, cut) for r in range(start, count) for cut in range(start, r + 1)]
    for pairs, statistics in (subtotals, (SUM, MEAN)), (last, EVERY):
        if pairs:
            rows, cuts = np.transpose(pairs)
            before = Running(numbers, cuts)
            for k, row, chances in agreeing(numbers[rows], before, statistics):
                yield int(rows[k]), row, chances


def _stands_out(labels: Sequence[NDArray[Any]], row: int) -> bool:
    """Whether a label is unlike the others, which differ mostly in their digits."""
    for column in labels:
        some = [*column[: min(row, 1000)], *column[row + 1 :][:1000]]
        kinds = {re.sub(r"[-+.\d]+", "0", str(cell)) for cell in some}
        own = re.sub(r"[-+.\d]+", "0", str(column[row]))
        if own not in kinds and len(kinds) <= len(some) / 2:
            return True
    return False
