"""Ways in which inputs that are each in range can be far from all data.

Each rule compares the data with what chance would leave empty in a box of that many
random rows. So a box that was filled at random keeps its corners.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.cluster.vq import vq

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.models.features import Logarithms
from nnmech.surrogate.splits import Labels, Mask

CELLS = 32
#: A patch is a gap if it is empty where chance would have put this many rows.
MISSING_ROWS = 16
MOST_CENTRES = 400


@dataclass(frozen=True)
class Collinearity:
    """A sum or product of inputs that hardly varied, as of a mixture's shares."""

    inputs: tuple[int, ...]  #: Those that take a notable part.
    logarithms: Logarithms
    direction: Array
    low: float
    high: float

    @classmethod
    def find(cls, x: Array, categories: Labels, draws: Labels) -> tuple[Self, ...]:
        free = np.flatnonzero((categories == 0) & (np.ptp(x, axis=0) > 0))
        if len(free) < 2 or draws[free].min() < len(free) + 5:
            return ()
        # The least variance that independent inputs show in any direction by chance.
        chance = (1 - np.sqrt(len(free) / draws[free].min())) ** 2
        found = []
        for logarithms in (
            Logarithms.none(x.shape[1]),
            Logarithms.where_possible(x, categories),
        ):
            values = logarithms.apply(x)
            scaler = nn.Scaler.fit(values[:, free])
            standard = scaler.apply(values[:, free])
            variances, axes = np.linalg.eigh(standard.T @ standard / len(x))
            for axis in axes.T[variances < 0.15 * chance]:
                direction = np.zeros(x.shape[1])
                direction[free] = axis / scaler.spread
                along = values @ direction
                margin = 0.25 * np.ptp(along) + 0.05
                inputs = free[np.abs(axis) > 0.2 * np.abs(axis).max()].tolist()
                ends = float(along.min() - margin), float(along.max() + margin)
                found.append(cls(tuple(inputs), logarithms, direction, *ends))
        return tuple(found)

    def refuses(self, x: Array) -> Mask:
        along = self.logarithms.apply(x) @ self.direction
        return (along < self.low) | (along > self.high)


@dataclass(frozen=True)
class Gap:
    """The empty patches in the scatter plot of two inputs."""

    inputs: tuple[int, ...]
    empty: Mask  #: A grid over the two ranges.

    @classmethod
    def find(cls, unit: Array, categories: Labels, draws: Labels) -> tuple[Self, ...]:
        sizes = np.where(categories > 0, categories, CELLS)
        cells = [_cells(*pair) for pair in zip(unit.T, sizes, strict=True)]
        # windows[j][k] sums over the cells within k + 2 of each; a category is alone.
        windows = []
        for size, count in zip(sizes, categories, strict=True):
            apart = np.abs(np.arange(size) - np.arange(size)[:, None])
            reach = np.arange(2, CELLS // 2)[:, None, None] * (count == 0)
            windows.append(1.0 * (apart <= reach))
        shares = [
            window @ np.bincount(cell, minlength=size) / len(unit)
            for window, cell, size in zip(windows, cells, sizes, strict=True)
        ]
        # An input with set levels repeats whatever the other one drew.
        drawn = np.where(draws == len(unit), [len(set(u)) for u in unit.T], draws)
        gaps = []
        for i, j in combinations(range(len(sizes)), 2):
            pairs = cells[i] * sizes[j] + cells[j]
            counts = np.bincount(pairs, minlength=sizes[i] * sizes[j])
            found = windows[i] @ counts.reshape(sizes[i], -1) @ windows[j]
            rows = max(min(draws[i], draws[j]), drawn[i], drawn[j])
            expected = rows * shares[i][:, :, None] * shares[j][:, None, :]
            empty = ((found == 0) & (expected >= MISSING_ROWS)).any(axis=0)
            counts = counts.reshape(sizes[i], -1)
            if categories[i]:
                empty |= _never_met(counts, windows[j], rows)
            if categories[j]:
                empty |= _never_met(counts.T, windows[i], rows).T
            if empty.any():
                gaps.append(cls((i, j), empty))
        return tuple(gaps)

    def refuses(self, unit: Array) -> Mask:
        columns = (unit[:, j] for j in self.inputs)
        refused: Mask = self.empty[tuple(map(_cells, columns, self.empty.shape))]
        return refused


@dataclass(frozen=True)
class RareCategory:
    """One with so few rows that the other categories' errors say nothing of it."""

    input: int
    code: int

    @classmethod
    def find(cls, x: Array, categories: Labels) -> tuple[Self, ...]:
        found = []
        for j in np.flatnonzero(categories).tolist():
            rows = np.bincount(x[:, j].astype(np.intp))
            usual = np.median(rows[x[:, j].astype(np.intp)])
            found += [
                cls(j, k) for k in np.flatnonzero(rows < min(5, usual / 3)).tolist()
            ]
        return tuple(found)

    def refuses(self, x: Array) -> Mask:
        refused: Mask = x[:, self.input] == self.code
        return refused


@dataclass(frozen=True)
class Neighbourhood:
    """Everything within a radius of the data. It finds holes in several inputs."""

    inputs: tuple[int, ...]  #: The numeric ones.
    centres: Array  #: Training rows that stand for all the others.
    radius: float

    @classmethod
    def fit(cls, unit: Array, categories: Labels, draws: Labels, levels: Mask) -> Self:
        inputs = np.flatnonzero((categories == 0) & (np.ptp(unit, axis=0) > 0))
        points = unit[:, inputs]
        chosen, covered = _spread_out(points)
        # How far from the data would the emptiest corner of a full box be?
        random = np.random.default_rng(0)
        full = random.random((min(draws.min(), 5000), len(inputs)))
        for j in np.flatnonzero(levels[inputs]):
            full[:, j] = random.choice(points[:, j], len(full))
        probes = random.random((1000, len(inputs)))
        probes[::2] = probes[::2].round()
        farthest = _distances(probes, full[_spread_out(full)[0]]).max()
        radius = 1.3 * max(farthest, covered) + 2 * len(full) ** -0.5 + 0.05
        return cls(tuple(inputs.tolist()), unit[chosen], float(radius))

    def refuses(self, unit: Array) -> Mask:
        inputs = list(self.inputs)
        points, centres = np.clip(unit[:, inputs], 0, 1), self.centres[:, inputs]
        # Most rows are near one of the first few centres, which are far apart.
        far = _distances(points, centres[:48]) > self.radius
        far[far] = _distances(points[far], centres) > self.radius
        return far


def _never_met(counts: Labels, windows: Array, rows: int) -> Mask:
    """Where each category is absent, as it hardly would be if spread like the rest."""
    others = counts.sum(axis=0) - counts
    shares = others @ windows / (others.sum(axis=1, keepdims=True) + 1)
    own = rows * counts.sum(axis=1, keepdims=True) / counts.sum()
    absent = (counts @ windows == 0) & ((1 - shares) ** own < 1e-4)
    return np.asarray((absent @ windows).any(axis=0))


def _cells(unit: Array, size: int) -> Labels:
    return np.clip(np.rint(unit * (size - 1)), 0, size - 1).astype(np.intp)


def _spread_out(points: Array) -> tuple[list[int], float]:
    """Rows, each the farthest from those before; and how near they come to all."""
    squares = np.einsum("ij,ij->i", points, points)
    chosen, nearest = [0], np.full(len(points), np.inf)
    while True:
        last = chosen[-1]
        apart = squares - points @ (2 * points[last]) + squares[last]
        np.minimum(nearest, apart, out=nearest)
        row = int(nearest.argmax())
        if len(chosen) == MOST_CENTRES or nearest[row] < 1e-12:
            return chosen, float(np.sqrt(max(nearest[row], 0)))
        chosen.append(row)


def _distances(points: Array, centres: Array) -> Array:
    """From each point to the nearest centre."""
    if not points.size:
        return np.zeros(len(points))
    # scikit-learn's pairwise_distances_argmin_min would slow predictions by half.
    distances: Array = vq(points, centres, check_finite=False)[1]
    return distances
