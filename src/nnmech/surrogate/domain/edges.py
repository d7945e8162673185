"""Where the scatter plot of two inputs ends, if the one depended on the other.

Tests are often planned in ratios, such as an edge distance of 1.2 to 3.5 bolt
diameters. The rows then fill a wedge, and two corners of their box are empty.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import betainc

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.models.features import Logarithms
from nnmech.surrogate.splits import FEWEST_CASES, Labels, Mask

MOST_ROWS, PROBES, MOST_PAIRS = 2000, 1000, 30
#: How often independent inputs may seem to depend on each other, in any pair.
FALSE_ALARMS = 0.005
#: The share of fresh rows that all edges together are meant to cost.
FRESH_ROWS = 0.005
#: Independent inputs would have put at least this share of the rows beyond an edge.
LEAST_SHARE = 0.01


@dataclass(frozen=True)
class Edge:
    """A straight line in two inputs, or in their logarithms, with no row beyond it."""

    inputs: tuple[int, ...]  #: Those two, and then any input that `category` is of.
    logarithms: Logarithms  #: Of the two.
    direction: Array
    limit: float
    category: tuple[int, ...] = ()  #: Its code, if the line holds for only one.

    @classmethod
    def find(
        cls, x: Array, categories: Labels, levels: Mask, cases: Labels
    ) -> tuple[Self, ...]:
        """The first rows of `x` have the labels `cases`."""
        free, cases = (categories == 0) & (np.ptp(x, axis=0) > 0), cases[:MOST_ROWS]
        found = _dependent(x[: len(cases), free], len(set(cases)))
        pairs = np.flatnonzero(free)[found].tolist()
        edges = list(cls._set_ratios(x, free, levels))
        for pair in pairs:
            edges += cls._of(tuple(pair), x[:, pair], cases, FRESH_ROWS / len(pairs))
        for j, pair in product(np.flatnonzero(categories).tolist(), pairs[:5]):
            for code in range(categories[j]):
                edges += cls._of_category(tuple(pair), x, cases, j, code)
        return tuple(edges)

    @classmethod
    def _of_category(
        cls, pair: tuple[int, ...], x: Array, cases: Labels, j: int, code: int
    ) -> Iterator[Self]:
        """Those of one category, if the others' rows surely go further."""
        own = x[:, j] == code
        cases, others = cases[own[: len(cases)]], x[:MOST_ROWS][~own[:MOST_ROWS]]
        if (count := len(set(cases))) >= FEWEST_CASES and len(others):
            for edge in cls._of(pair, x[:, pair][own], cases, FRESH_ROWS):
                if (1 - edge.refuses(others).mean()) ** count < 1e-4:
                    yield replace(edge, inputs=(*pair, j), category=(code,))

    @classmethod
    def _set_ratios(cls, x: Array, free: Mask, levels: Mask) -> Iterator[Self]:
        """Where the same extreme multiple of an input was tried at most of its levels.

        Such a plan may hold too few designs for any test of dependence.
        """
        for i in np.flatnonzero(free & levels & (x.min(axis=0) > 0)).tolist():
            sizes = np.unique(x[:, i])
            groups = (x[x[:, i] == size] for size in sizes)
            ends = np.array([[g.max(axis=0), -g.min(axis=0)] for g in groups])
            for sign, extremes in (1, ends[:, 0]), (-1, ends[:, 1]):
                ratios = extremes / sizes[:, None]
                rounding = 0.05 * np.abs(ratios.max(axis=0))
                reached = ratios >= ratios.max(axis=0) - rounding
                planned = reached.mean(axis=0) > 2 / 3
                limits = ratios.max(axis=0) + rounding
                for j in np.flatnonzero(planned & free).tolist():
                    beyond = sign * x[:MOST_ROWS, j, None] > limits[j] * sizes
                    if j != i and len(sizes) > 2 and beyond.mean() > 5 * LEAST_SHARE:
                        direction = np.array([-limits[j], sign])
                        yield cls((i, j), Logarithms.none(2), direction, 0.0)

    @classmethod
    def _of(
        cls, inputs: tuple[int, ...], x: Array, cases: Labels, cost: float
    ) -> Iterator[Self]:
        """For each corner, the line that cuts off most of the shuffled rows."""
        rows = x[: len(cases)]
        shuffled = np.resize(rows, (max(PROBES, len(rows)), 2))
        shuffled = np.random.default_rng(0).permuted(shuffled, axis=0)
        angles = np.radians(np.arange(5, 90, 5))
        scales = Logarithms.none(2), Logarithms.where_possible(x, np.zeros(2, np.intp))
        for corner in (1, -1), (-1, 1), (1, 1), (-1, -1):
            lines = []
            for scale in scales:
                points = scale.apply(rows)
                directions = np.column_stack([np.cos(angles), np.sin(angles)]) * corner
                directions /= nn.Scaler.fit(points).spread
                along = points @ directions.T
                margins = _margins(along, cases, cost / 2)
                beyond = scale.apply(shuffled) @ directions.T - along.max(axis=0)
                # Choosing by the margins too would favour those that are small by luck.
                k = (beyond > 0).sum(axis=0).argmax()
                share = np.mean(beyond[:, k] > margins[k])
                lines.append((share, scale, directions[k], margins[k]))
            share, scale, direction, margin = max(lines, key=lambda line: line[0])
            if share >= LEAST_SHARE:
                limit = (scale.apply(x) @ direction).max() + margin
                yield cls(inputs, scale, direction, float(limit))

    def refuses(self, x: Array) -> Mask:
        along = self.logarithms.apply(x[:, self.inputs[:2]]) @ self.direction
        applies = (x[:, self.inputs[2:]] == self.category).all(axis=1)
        return np.asarray(applies & (along > self.limit))


def _dependent(x: Array, cases: int) -> Labels:
    """The pairs in which one input's size or spread surely follows the other's size."""
    first, second = np.triu_indices(x.shape[1], 1)
    if not len(first) or cases < 3:
        return np.empty((0, 2), np.intp)
    sizes = np.transpose([_ranks(values) for values in x.T])
    spreads = np.transpose([_ranks(np.abs(values)) for values in sizes.T])
    together, fanning = np.abs(sizes.T @ sizes), np.abs(sizes.T @ spreads)
    strength = np.max([together, fanning, fanning.T], axis=0)[first, second]
    # The t test of a correlation, three times for each pair.
    chance = betainc(cases / 2 - 1, 0.5, 1 - np.minimum(strength, 1) ** 2)
    best = np.argsort(-strength, kind="stable")[:MOST_PAIRS]
    best = best[3 * len(first) * chance[best] < FALSE_ALARMS]
    return np.column_stack([first[best], second[best]])


def _ranks(values: Array) -> Array:
    """Centred, and scaled so that a product of two is their correlation."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2 - len(values) / 2)[codes]
    return np.asarray(ranks / max(float(np.linalg.norm(ranks)), 1))


def _margins(along: Array, cases: Labels, cost: float) -> Array:
    """How far beyond each column's greatest value all but `cost` of fresh cases stay.

    The outermost cases are taken to thin out exponentially. So the margin is slight
    where the rows end abruptly, and wide where they are bell-shaped.
    """
    cases = np.unique(cases, return_inverse=True)[1]
    count = int(cases.max()) + 1
    outermost = np.full((count, along.shape[1]), -np.inf)
    np.maximum.at(outermost, cases, along)
    top = np.sort(outermost, axis=0)[-1 - max(5, round(count**0.5)) :]
    decay, few = (top[1:] - top[0]).mean(axis=0), len(top) - 1
    # This would be ln(1 / (count · cost)) if the decay were known, not estimated.
    factor = few * ((count * cost) ** (-1 / few) - 1)
    # The constant leaves room for rounding, where many rows lie on the line itself.
    return np.asarray(decay * max(1, factor) + 0.02)
