"""Gradient boosting of oblivious trees, for squared error."""

from collections.abc import Iterator

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import Labels
from nnmech.surrogate.training.settings import SETTINGS


def boost(x: Array, y: Array, random: np.random.Generator) -> Iterator[BoostedTrees]:
    """Yield tree after tree, each fitted to what those before it leave of `y`."""
    rows, width = x.shape
    deep = rows >= SETTINGS.deep_tree_rows
    depth = SETTINGS.deep_tree_depth if deep else SETTINGS.tree_depth
    bins, prior = SETTINGS.bins, SETTINGS.prior_rows
    asked = min(width, max(SETTINGS.fewest_split_features, (width + 1) // 2))
    left = np.tile(y, (asked, 1))  # A copy for each feature that a question may use.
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
                    binned[some] >> coarse, entry, left, 2**level, bins >> coarse
                )
                best, choice = divmod(int(gain.argmax()), gain.shape[1])
                features.append(some[best])
                cuts.append(((choice + 1) << coarse) - 1)
                entry = 2 * entry + (binned[features[-1]] > cuts[-1])
            counts = np.bincount(entry, minlength=2**depth) + prior
            entries = (
                SETTINGS.shrinkage * np.bincount(entry, left[0], 2**depth) / counts
            )
            left -= entries[entry]
            yield BoostedTrees(
                np.array([features]), edges[features, cuts][None], entries[None]
            )


def _edges(ordered: Array, bins: int, random: np.random.Generator) -> Array:
    """Thresholds, halfway between neighbouring values, with equal rows between."""
    places = (np.arange(bins - 1) + random.random()) / (bins - 1) * len(ordered)
    below = ordered[places.astype(int)]
    above = np.minimum(np.searchsorted(ordered, below, "right"), len(ordered) - 1)
    edges: Array = (below + ordered[above]) / 2
    return edges


def _gains(binned: Labels, entry: Labels, y: Array, entries: int, bins: int) -> Array:
    """How well each further question would fit `y`, of shape (features, bins − 1)."""
    shape, prior = (len(binned), entries, bins), SETTINGS.prior_rows
    size = len(binned) * entries * bins
    cells = (
        binned + entry * bins + np.arange(0, size, entries * bins)[:, None]
    ).ravel()
    sums = np.bincount(cells, y.ravel(), size).reshape(shape).cumsum(2)
    counts = np.bincount(cells, minlength=size).reshape(shape).cumsum(2) + prior
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] + prior - counts)
    gains: Array = (sums * sums / counts + above).sum(axis=1)[:, :-1]
    return gains
