"""Dealing rows into folds, so that no case stands on both sides of a split."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from nnmech.nn.arrays import Array

Labels = NDArray[np.intp]
Mask = NDArray[np.bool_]

#: Rows are never joined into fewer cases, since these would give no interval. So few
#: designs count as set levels instead.
FEWEST_CASES = 9


def join(first: Labels, second: Labels) -> Labels:
    """One label for all rows that either kind of label links, however indirectly."""
    offset = first.max() + 1
    linked = components(first, offset + second, offset + second.max() + 1)
    return np.array(pd.factorize(linked[first])[0], np.intp)


def deal(cases: Labels, folds: int, random: np.random.Generator) -> Labels:
    """Each row's fold. The cases are dealt out at random, the largest first."""
    sizes = np.bincount(cases)
    order = np.lexsort([random.random(len(sizes)), -sizes])
    fold: Labels = order.argsort()[cases] % folds
    return fold


def in_turns(cases: Labels) -> Labels:
    """An order of the rows: the first of every case, then the second, and so on."""
    turns = pd.Series(cases).groupby(cases).cumcount().to_numpy()
    return turns.argsort(kind="stable")


def among(rows: Array, others: Array) -> Mask:
    """Which of the rows are exactly one of the others."""
    first, second = (pd.MultiIndex.from_arrays(list(r.T)) for r in (rows, others))
    return first.isin(second)


def components(first: Labels, second: Labels, size: int) -> Labels:
    """A label for each of `size` things, shared by those that the pairs link."""
    links = coo_array((np.ones(len(first)), (first, second)), (size, size))
    labels: Labels = connected_components(links, directed=False)[1]
    return labels
