"""Gradient boosting of oblivious trees, for squared error."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from nnmech.nn.arrays import Array, rms
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import Labels, Mask
from nnmech.surrogate.training.settings import SETTINGS


class Residuals(NamedTuple):
    """What some model has left for trees to fit."""

    x: Array  #: With a column for each category.
    y: Array
    weights: Array  #: Multiply the errors before they are squared.

    def take(self, rows: Mask) -> "Residuals":
        """Those of the marked rows."""
        return Residuals(*(values[rows] for values in self))


def count_trees(
    folds: list[tuple[Residuals, Residuals]],
    signs: Array,
    random: np.random.Generator,
    rival: float = np.inf,
) -> tuple[int, list[Array]]:
    """Boost on the first of each pair for as long as the second ones gain by it.

    Trees that stay far behind the `rival` error are given up, and number 0.

    Returns:
        The best number of trees, and what they then leave of each second one.
    """
    series = (boost(training, signs, random) for training, _ in folds)
    weights = np.concatenate([held.weights for _, held in folds])
    best = left = [held.y for _, held in folds]
    count, least = 0, rms(weights * np.concatenate(left))
    for number, trees in enumerate(zip(*series, strict=True), start=1):
        steps = zip(left, trees, folds, strict=True)
        left = [y - tree.predict(held.x) for y, tree, (_, held) in steps]
        if (
            error := rms(weights * np.concatenate(left))
        ) < SETTINGS.tree_progress * least:
            count, best, least = number, left, error
        if number == min(count + SETTINGS.tree_patience, SETTINGS.most_trees):
            break
        if error > rival * np.dot(SETTINGS.hopeless_trees, [1, 1 / number]) and (
            number >= SETTINGS.fewest_trees_to_judge
        ):
            return 0, left
    return count, best


def grow(
    residuals: Residuals, count: int, signs: Array, random: np.random.Generator
) -> BoostedTrees:
    """So many trees."""
    return BoostedTrees.join(list(islice(boost(residuals, signs, random), count)))


def boost(
    residuals: Residuals, signs: Array, random: np.random.Generator
) -> Iterator[BoostedTrees]:
    """Yield tree after tree, each fitted to what those before it leave.

    Every tree rises with the features whose sign is 1, and falls where it is −1.
    """
    x, y, weights = residuals
    rows, width = x.shape
    deep = rows >= SETTINGS.deep_tree_rows
    depth = SETTINGS.deep_tree_depth if deep else SETTINGS.tree_depth
    bins, prior = SETTINGS.bins, SETTINGS.prior_rows
    asked = min(width, max(SETTINGS.fewest_split_features, (width + 1) // 2))
    # A copy for each feature that a question may use.
    sizes = np.tile(weights**2 / np.mean(weights**2), (asked, 1))
    left = sizes * y
    ordered = np.sort(x, axis=0)
    while True:
        # Fresh thresholds now and then let the sum place a jump anywhere.
        edges = np.array([_edges(column, bins, random) for column in ordered.T])
        binned = np.array(list(map(np.searchsorted, edges, x.T)))
        draws = random.random((SETTINGS.trees_per_binning, depth, width))
        for choices in draws.argsort()[..., :asked]:
            entry, features, cuts = np.zeros(rows, np.intp), [], []
            for level, some in enumerate(choices):
                # Later questions have fewer rows behind them, and get fewer choices.
                coarse = max(0, level + 1 - depth + SETTINGS.coarse_levels)
                gain = _gains(
                    binned[some] >> coarse, entry, left, sizes, 2**level, bins >> coarse
                )
                best, choice = divmod(int(gain.argmax()), gain.shape[1])
                features.append(some[best])
                cuts.append(((choice + 1) << coarse) - 1)
                entry = 2 * entry + (binned[features[-1]] > cuts[-1])
            counts: Array = prior + np.bincount(entry, sizes[0], 2**depth).astype(float)
            means = np.bincount(entry, left[0], 2**depth) / counts
            entries = SETTINGS.shrinkage * _ordered(means, counts, signs[features])
            left -= sizes[0] * entries[entry]
            yield BoostedTrees(
                np.array([features]), edges[features, cuts][None], entries[None]
            )


def _ordered(means: Array, counts: Array, signs: Array) -> Array:
    """Entries near the means, which change as the sign of each question demands."""
    # These views have an axis for each question, and its lower answer first.
    answers = tuple(slice(None, None, -1 if sign < 0 else 1) for sign in signs)
    values, rows = (a.reshape([2] * len(signs))[answers] for a in (means, counts))
    for axis in np.flatnonzero(signs):
        pooled = np.average(values, int(axis), rows, keepdims=True)
        values[...] = np.where(np.diff(values, axis=axis) < 0, pooled, values)
    # Pooling along one axis can spoil another a little. This spoils none.
    for axis in np.flatnonzero(signs):
        values[...] = np.maximum.accumulate(values, int(axis))
    return means


def _edges(ordered: Array, bins: int, random: np.random.Generator) -> Array:
    """Thresholds, halfway between neighbouring values, with equal rows between."""
    places = (np.arange(bins - 1) + random.random()) / (bins - 1) * len(ordered)
    below = ordered[places.astype(int)]
    above = np.minimum(np.searchsorted(ordered, below, "right"), len(ordered) - 1)
    edges: Array = (below + ordered[above]) / 2
    return edges


def _gains(
    binned: Labels, entry: Labels, y: Array, sizes: Array, entries: int, bins: int
) -> Array:
    """How well each further question would fit `y`, of shape (features, bins − 1)."""
    shape, prior = (len(binned), entries, bins), SETTINGS.prior_rows
    size = len(binned) * entries * bins
    cells = (
        binned + entry * bins + np.arange(0, size, entries * bins)[:, None]
    ).ravel()
    sums = np.bincount(cells, y.ravel(), size).reshape(shape).cumsum(2)
    counts = np.bincount(cells, sizes.ravel(), size).reshape(shape).cumsum(2) + prior
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] + prior - counts)
    gains: Array = (sums * sums / counts + above).sum(axis=1)[:, :-1]
    return gains
