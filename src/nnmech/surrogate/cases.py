"""Which rows are one case: those that share a group or a design, or nearly repeat."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import FEWEST_CASES, Labels, components, join

#: An input with no more values than this, each used again and again, was set to them.
MOST_LEVELS = 30
#: Fewer cases give only a rough idea of the error.
ENOUGH_CASES = 25


class Cases(NamedTuple):
    """How the rows of a table belong together."""

    labels: Labels  #: Each row's case, counted from 0.
    design: tuple[int, ...]  #: The inputs that make up a shared design, if any do.
    #: What joined rows: any of "group", "design" and "likeness".
    causes: tuple[str, ...]


def find_cases(x: Array, categories: Labels, groups: Labels | None = None) -> Cases:
    """Rows are one case if they share a group or a design, or nearly repeat.

    The rows must be in the table's order, in which the steps of a history show.
    """
    distinct, twins = np.unique(x, axis=0, return_inverse=True)
    cases = twins.ravel() if groups is None else pd.factorize(groups)[0]
    numeric = np.flatnonzero((categories == 0) & (np.ptp(x, axis=0) > 0))
    snapped = np.transpose([snap(values) for values in distinct.T])[:, numeric]
    designs = list(_designs(snapped)) or list(_single_design(snapped))
    same = np.arange(len(distinct)), *(labels for labels, _ in designs)
    found = [
        alike[twins.ravel()] for alike in (*same, *_near_repeats(distinct[:, numeric]))
    ]
    causes = []
    if _count(cases) < len(x):
        causes.append("likeness" if groups is None else "group")
    for step, alike in enumerate([*found, *_paths(x[:, numeric])]):
        # Designs may come in a few families, but a question is then about a new design.
        joined_before = step > 1 and _count(cases) < 0.85 * len(distinct)
        least = ENOUGH_CASES if joined_before else FEWEST_CASES
        if least <= _count(joined := join(cases, alike)) < _count(cases):
            cases = joined
            causes.append("design" if 0 < step <= len(designs) else "likeness")
    design = [*numeric[designs[0][1]], *np.flatnonzero(categories)] if designs else []
    labels = np.array(pd.factorize(cases)[0], np.intp)
    return Cases(labels, tuple(map(int, design)), tuple(dict.fromkeys(causes)))


def snap(values: Array) -> Array:
    """Values that were set alike and then measured, as the mean of their cluster."""
    distinct, codes = np.unique(values, return_inverse=True)
    gaps, one_sided = np.diff(distinct), distinct[0] * distinct[-1] > 0
    # Try each way of calling the narrowest gaps the insides of clusters.
    inside = np.arange(max(8, len(gaps) * 2 // 5), len(gaps) - 1)
    leads = np.full(len(inside), np.inf)
    for scale in distinct, np.log(np.abs(distinct)) if one_sided else distinct:
        sizes = np.sort(np.abs(np.diff(scale)))
        lead = sizes[(inside + len(gaps) - 1) // 2] / (sizes[inside - 1] + 1e-300)
        tight = sizes.cumsum()[inside - 1] < 0.2 * sizes.sum()
        leads = np.minimum(leads, lead * tight)
    # Among random draws, the usual wider gap is about 3 times the widest of the rest.
    if not (leads > 10).any():
        return values
    sizes, inside = np.sort(gaps), inside[leads > 10]
    parted = gaps > sizes[inside[np.argmax(sizes[inside] / sizes[inside - 1])] - 1]
    labels = np.append(0, np.cumsum(parted))[codes]
    rows = np.bincount(labels)
    if np.mean(rows == 1) > 0.25:  # The wide gaps merely lead to stray values.
        return values
    return np.asarray((np.bincount(labels, values) / rows)[labels])


def set_levels(values: Array, cases: Labels) -> Array:
    """The values of an input if it was set to a few, in many cases each; else none."""
    levels, codes = np.unique(values, return_inverse=True)
    uses = _count(cases * len(levels) + codes) / len(levels)
    return levels if uses >= 2 and len(levels) <= MOST_LEVELS else levels[:0]


def rounded(distinct: Array) -> bool:
    """Whether sorted values are so dense that rounding alone would make them repeat."""
    steps = np.diff(distinct)
    return bool(np.median(steps) < 1.5 * steps.min())


def drawn(distinct: Array) -> bool:
    """Whether sorted values look drawn or measured: many, uneven, and not round."""
    if len(distinct) < FEWEST_CASES:
        return False
    short = np.mean([float(f"{value:.2g}") == value for value in distinct]) >= 0.5
    scales = distinct, np.log(np.abs(distinct) + 1e-300)
    even = any(np.ptp(np.diff(v)) < np.ptp(v) / len(v) / 10 for v in scales)
    return not (short or even)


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
            yield pd.factorize(total)[0], sorted(inputs)
            designs = count
        elif count < designs < len(x):
            return
        left = {j: (_count(total - keys[j]), -_count(keys[j])) for j in inputs}
        inputs.sort(key=left.__getitem__)
        # Where many inputs leave every row distinct, one less will make no difference.
        del inputs[: 1 + (len(inputs) // 10 if left[inputs[0]][0] == len(x) else 0)]


def _single_design(x: Array) -> Iterator[tuple[Labels, list[int]]]:
    """A grouping by one input, whose values repeat more than rounding explains."""
    for j in sorted(range(x.shape[1]), key=lambda j: -_count(x[:, j])):
        values, labels, rows = np.unique(
            x[:, j], return_inverse=True, return_counts=True
        )
        if len(values) >= FEWEST_CASES and np.median(rows) >= 2:
            many, planned = len(values) > MOST_LEVELS, rows.var() < rows.mean() / 4
            notable = many or x.shape[1] <= 2 or drawn(values)
            if (many and planned) or (notable and not rounded(values)):
                yield labels, [j]
                return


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


def _paths(x: Array) -> Iterator[Labels]:
    """Stretches of a history or a log, along which several inputs drift together."""
    moves = np.diff(x / x.std(axis=0), axis=0)
    if len(x) < 50 or np.median(np.count_nonzero(moves, axis=1)) < 2:
        return
    steps = np.linalg.norm(moves, axis=1)
    # Two random rows lie √(2·inputs) apart. One sorted sweep never turns back.
    turns = (moves.min(axis=0) * moves.max(axis=0) < 0).any()
    if turns and np.median(steps) < 0.15 * np.sqrt(2 * x.shape[1]):
        starts = np.append(True, steps > 6 * np.median(steps))
        if starts.sum() < FEWEST_CASES:
            starts[:: len(x) // FEWEST_CASES] = True
        yield np.cumsum(starts) - 1


def _clusters(points: Array, reach: float) -> Labels:
    """Rows that steps shorter than `reach` connect."""
    near = KDTree(points).query(points, 8, distance_upper_bound=reach)[1]
    rows, which = np.nonzero(near < len(points))
    return components(rows, near[rows, which], len(points))


def _clearly_fewer(count: int, other: int) -> bool:
    return bool(count <= other - max(0.15 * other, 1.5 * other**0.5))


def _count(labels: Any) -> int:
    return len(pd.unique(labels))
