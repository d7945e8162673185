"""The search of a whole table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.summaries.groups import find_block
from nnmech.tables.summaries.single_rows import find_row

_MOST_COLUMNS = 20


def find_summary(
    columns: Sequence[NDArray[Any]], labels: Sequence[NDArray[Any]]
) -> tuple[int, str] | None:
    """A summary's position, and the name of its statistic.

    `columns` has those of numbers, and `labels` those that hold any text.
    """
    numbers = np.array(columns[-_MOST_COLUMNS:], float).T
    numbers[(numbers >= 1e100) | (numbers <= -1e100)] = np.nan
    keys = [*labels[:_MOST_COLUMNS], *numbers.T]
    return find_row(numbers, labels) or find_block(numbers, keys)
