"""The search of a whole table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.tables.summaries.groups import find_block
from nnmech.tables.summaries.running import Array
from nnmech.tables.summaries.single_rows import find_row

_MOST_COLUMNS = 20


def find_summary(
    numbers: Array, labels: Sequence[NDArray[Any]]
) -> tuple[int, str] | None:
    """A summary's position, and the name of its statistic.

    `numbers` has shape (rows, columns). `labels` has the columns that hold any text.
    """
    numbers = np.asfortranarray(numbers[:, -_MOST_COLUMNS:], float)
    if (huge := (numbers >= 1e100) | (numbers <= -1e100)).any():
        numbers = np.where(huge, np.nan, numbers)
    keys = [*labels[:_MOST_COLUMNS], *numbers.T]
    return find_row(numbers, labels) or find_block(numbers, keys)
