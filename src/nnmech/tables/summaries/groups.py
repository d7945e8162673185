"""Last rows that hold the means, or the sums, of groups of the rows above them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnmech.tables.summaries.evidence import ALLOWANCE, RISK
from nnmech.tables.summaries.running import Array, Running
from nnmech.tables.summaries.statistics import MEAN, SUM, agreeing

#: They are looked for among so many last rows, of a table up to so long.
_MOST_GROUPS, _MOST_ROWS = 50, 20_000


def find_block(numbers: Array, keys: Iterable[NDArray[Any]]) -> tuple[int, str] | None:
    """Its first row's position, and the name of its statistic.

    A group is the rows that share a value in one of the columns `keys`.
    """
    for key in keys if len(numbers) <= _MOST_ROWS else ():
        if found := _of_groups(numbers, pd.factorize(key)[0]):
            return found
    return None


def _of_groups(numbers: Array, groups: NDArray[np.intp]) -> tuple[int, str] | None:
    count = len(numbers)
    last = np.arange(count - min(_MOST_GROUPS, count // 3), count)
    large = np.flatnonzero(np.bincount(groups + 1)[1:] >= 3)
    if not 2 <= len(large) <= _MOST_GROUPS or not len(last):
        return None
    chance = {statistic: np.ones(len(last)) for statistic in (MEAN, SUM)}
    for group in large:
        members = np.flatnonzero(groups == group)
        cuts = np.searchsorted(members, last)
        if not len(usable := np.flatnonzero(cuts >= 3)):
            continue
        before = Running(numbers[members], cuts[usable])
        for k, row, found in agreeing(numbers[last[usable]], before, list(chance)):
            # Any group might have agreed, and so might any row nearer the end.
            tries = len(large) * (len(last) - usable[k])
            for statistic, best in chance.items():
                joint = row.joint(found[statistic])
                best[usable[k]] = min(best[usable[k]], joint * tries)
    for statistic, best in chance.items():
        if best.prod() * ALLOWANCE < RISK:
            return int(last[np.argmax(best < 1)]), statistic.name
    return None
