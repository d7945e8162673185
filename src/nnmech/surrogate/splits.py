"""Which rows are one case, so that no case stands on both sides of a split."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from nnmech.nn.arrays import Array

Labels = NDArray[np.intp]
Mask = NDArray[np.bool_]

#: Rows are never joined into fewer cases, since these would give no interval. So few
#: designs count as set levels instead.
FEWEST_CASES = 9
#: An input with no more values than this, each used again and again, was set to them.
MOST_LEVELS = 30


class Cases(NamedTuple):
    """How the rows of a table belong together."""

    labels: Labels  #: Each row's case, counted from 0.
    design: tuple[int, ...]  #: The inputs that make up a shared design, if any do.


def find_cases(x: Array, categories: Labels, groups: Labels | None = None) -> Cases:
    """Rows are one case if they share a group or a design, or nearly repeat."""
    distinct, twins = np.unique(x, axis=0, return_inverse=True)
    cases = twins.ravel() if groups is None else pd.factorize(groups)[0]
    numeric = np.flatnonzero((categories == 0) & (np.ptp(x, axis=0) > 0))
    designs = list(_designs(distinct[:, numeric]))
    for alike in [
        np.arange(len(distinct)),
        *(labels for labels, _ in designs),
        *_near_repeats(distinct[:, numeric]),
    ]:
        if _count(joined := join(cases, alike[twins.ravel()])) >= FEWEST_CASES:
            cases = joined
    design = [*numeric[designs[0][1]], *np.flatnonzero(categories)] if designs else []
    return Cases(np.array(cases, np.intp), tuple(map(int, design)))


def join(first: Labels, second: Labels) -> Labels:
    """One label for all rows that either kind of label links, however indirectly."""
    offset = first.max() + 1
    linked = _components(first, offset + second, offset + second.max() + 1)
    return np.array(pd.factorize(linked[first])[0], np.intp)


def deal(cases: Labels, folds: int, random: np.random.Generator) -> Labels:
    """Each row's fold. The cases are dealt out at random, the largest first."""
    sizes = np.bincount(cases)
    order = np.lexsort([random.random(len(sizes)), -sizes])
    fold: Labels = order.argsort()[cases] % folds
    return fold


def set_levels(values: Array, cases: Labels) -> Array:
    """The values of an input if it was set to a few, in many cases each; else none."""
    levels, codes = np.unique(values, return_inverse=True)
    uses = _count(cases * len(levels) + codes) / len(levels)
    few = uses >= 2 if len(levels) <= MOST_LEVELS else uses >= 4 and not rounded(levels)
    return levels if few else levels[:0]


def among(rows: Array, others: Array) -> Mask:
    """Which of the rows are exactly one of the others."""
    first, second = (pd.MultiIndex.from_arrays(list(r.T)) for r in (rows, others))
    return first.isin(second)


def rounded(distinct: Array) -> bool:
    """Whether sorted values are so dense that rounding alone would make them repeat."""
    steps = np.diff(distinct)
    return bool(np.median(steps) < 1.5 * steps.min())


def _designs(x: Array) -> Iterator[tuple[Labels, list[int]]]:
    """Groupings, each by inputs whose values go together too often for chance.

    The inputs are left out one by one, each time the one that leaves fewest designs.
    """
    random, designs = np.random.default_rng(0), len(x)
    # A random number stands for each value, and their sum for a combination.
    keys = np.array(
        [random.integers(2**50, size=len(x))[pd.factorize(v)[0]] for v in x.T]
    )
    inputs = [j for j, key in enumerate(keys) if _clearly_fewer(_count(key), len(x))]
    while len(inputs) > 1:
        total = keys[inputs].sum(axis=0)
        count = _count(total)
        by_chance = _count(random.permuted(keys[inputs], axis=1).sum(axis=0))
        # A few tied inputs among many are more often a material than a design.
        notable = 2 * len(inputs) >= x.shape[1] or MOST_LEVELS < count < by_chance / 2
        if notable and _clearly_fewer(count, min(designs, by_chance)):
            yield pd.factorize(total)[0], inputs.copy()
            designs = count
        elif count < designs < len(x):
            return
        inputs.remove(min(inputs, key=lambda j: _count(total - keys[j])))


def _near_repeats(x: Array) -> Iterator[Labels]:
    """Clusters of rows that nearly agree in all inputs, or in all but one or two."""
    random = np.random.default_rng(0)
    points, found = x / x.std(axis=0), len(x)
    for _ in range(min(3, x.shape[1] - 1) if len(x) > FEWEST_CASES else 0):
        some = random.permutation(len(x))[:300]
        shuffled = random.permuted(points, axis=0)
        by_chance = KDTree(shuffled).query(shuffled[some], 2)[0][:, 1]
        apart, nearest = KDTree(points).query(points[some], 2)
        for share in 0.05, 0.25:
            reach = float(np.quantile(by_chance, share))
            if np.mean(apart[:, 1] < reach) > share + 0.2:
                clusters, wider = (_clusters(points, k * reach) for k in (1, 1.5))
                most = min(found, _count(_clusters(shuffled, reach)))
                # Rows along a curve are close too, but no gaps part them: the wider
                # reach leaves only √(count / rows) of their clusters.
                count = _count(clusters)
                parted = _count(wider) / count > max(0.7, (count / len(x)) ** 0.25)
                if parted and _clearly_fewer(count, most):
                    yield clusters
                    found = count
        moves = np.abs(points[nearest[:, 1]] - points[some]).mean(axis=0)
        points = np.delete(points, moves.argmax(), axis=1)


def _clusters(points: Array, reach: float) -> Labels:
    """Rows that steps shorter than `reach` connect."""
    near = KDTree(points).query(points, 8, distance_upper_bound=reach)[1]
    rows, which = np.nonzero(near < len(points))
    return _components(rows, near[rows, which], len(points))


def _clearly_fewer(count: int, other: int) -> bool:
    return bool(count <= other - max(0.15 * other, 1.5 * other**0.5))


def _count(labels: Any) -> int:
    return len(pd.unique(labels))


def _components(first: Labels, second: Labels, size: int) -> Labels:
    """A label for each of `size` things, shared by those that the pairs link."""
    links = coo_array((np.ones(len(first)), (first, second)), (size, size))
    labels: Labels = connected_components(links, directed=False)[1]
    return labels
