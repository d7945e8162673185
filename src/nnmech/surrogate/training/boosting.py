"""Gradient boosting of oblivious trees, for squared error."""

from collections.abc import Iterator

import numpy as np

from nnmech.nn.arrays import Array
from nnmech.surrogate.models.trees import BoostedTrees
from nnmech.surrogate.splits import Labels

RATE = 0.12
BINS = 256
#: Added to the number of rows behind an entry, so that a lone row counts for little.
PRIOR_ROWS = 2.0


def boost(x: Array, y: Array, random: np.random.Generator) -> Iterator[BoostedTrees]:
    """Yield tree after tree, each fitted to what those before it leave of `y`."""
    rows, width = x.shape
    depth = 6 if rows < 2500 else 8
    asked = min(width, max(3, (width + 1) // 2))
    left = np.tile(y, (asked, 1))  # A copy for each feature that a question may use.
    ordered = np.sort(x, axis=0)
    while True:
        # Fresh thresholds now and then let the sum place a jump anywhere.
        edges = np.array([_edges(column, BINS, random) for column in ordered.T])
        binned = np.array(list(map(np.searchsorted, edges, x.T)))
        for choices in random.random((25, depth, width)).argsort()[..., :asked]:
            entry, features, cuts = np.zeros(rows, np.intp), [], []
            for level, some in enumerate(choices):
                # Later questions have fewer rows behind them, and get fewer choices.
                coarse = max(0, level - depth + 5)
                gain = _gains(
                    binned[some] >> coarse, entry, left, 2**level, BINS >> coarse
                )
                best, choice = divmod(int(gain.argmax()), gain.shape[1])
                features.append(some[best])
                cuts.append(((choice + 1) << coarse) - 1)
                entry = 2 * entry + (binned[features[-1]] > cuts[-1])
            counts = np.bincount(entry, minlength=2**depth) + PRIOR_ROWS
            entries = RATE * np.bincount(entry, left[0], 2**depth) / counts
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
    shape = (len(binned), entries, bins)
    size = len(binned) * entries * bins
    cells = (
        binned + entry * bins + np.arange(0, size, entries * bins)[:, None]
    ).ravel()
    sums = np.bincount(cells, y.ravel(), size).reshape(shape).cumsum(2)
    counts = np.bincount(cells, minlength=size).reshape(shape).cumsum(2) + PRIOR_ROWS
    above = (sums[..., -1:] - sums) ** 2 / (counts[..., -1:] + PRIOR_ROWS - counts)
    gains: Array = (sums * sums / counts + above).sum(axis=1)[:, :-1]
    return gains
