"""Empty regions that show only in three or more inputs at once.

A quadric c + Σ (b·u + a·u²) is positive in a ball, or beyond a limit or a curved
surface. Several flat ones are positive together in a corner.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from nnmech import nn
from nnmech.nn.arrays import Array
from nnmech.surrogate.splits import Labels, Mask

#: The rows that are searched, and the fewest and most probes to set against them.
MOST_ROWS, PROBES = 2000, (600, 3000)
STARTS, STEPS, FOLDS, BINS = 12, 14, 5, 4
#: What fewer inputs show is left to the other rules.
FEWEST_INPUTS = 3
#: A void is where chance would have put so many cases, and so many outside other voids.
MISSING_CASES, FURTHER_CASES = 12, 5
#: For each input that a shape may use, a search finds room for so many more by luck.
LUCK = 2.5
#: From 0 to 1, even values have a standard deviation of 0.29; normal ones under this.
BELL_SHAPED = 0.22


@dataclass(frozen=True)
class Void:
    """A region without a row, where independent inputs would have put many."""

    inputs: tuple[int, ...]  #: Those that take a notable part.
    quadrics: Array  #: The weights of `_terms`. In the region, all are positive.

    @classmethod
    def find(
        cls,
        unit: Array,
        free: Mask,
        levels: Mask,
        cases: Labels,
        known: Callable[[Array], Mask],
    ) -> tuple[Self, ...]:
        """Among the `free` inputs. The first rows of `unit` have the labels `cases`.

        `known` says which rows other rules refuse, so that no void need be found there.
        """
        cases = cases[:MOST_ROWS]
        if free.sum() < FEWEST_INPUTS or len(set(cases)) < 3 * MISSING_CASES:
            return ()
        voids, search = [], _Search(unit[: len(cases), free], levels[free], cases)
        shuffled = np.zeros((len(search.taken), len(free)))
        shuffled[:, free] = search.shuffled[:, 1 : 1 + free.sum()] + 0.5
        search.taken |= known(shuffled)
        for inputs, own in search.run():
            quadrics = np.zeros((len(own), 1 + 2 * len(free)))
            quadrics[:, np.r_[True, free, free]] = own
            voids.append(cls(tuple(np.flatnonzero(free)[inputs].tolist()), quadrics))
        return tuple(voids)

    def refuses(self, unit: Array) -> Mask:
        return _inside(self.quadrics, _terms(unit))


class _Search:
    """Compares rows with probes that fill their box, and with shuffled copies."""

    def __init__(self, rows: Array, levels: Mask, cases: Labels) -> None:
        random = np.random.default_rng(0)
        size = int(np.clip(8 * len(rows), *PROBES)), rows.shape[1]
        shuffled = random.permuted(np.resize(rows, size), axis=0)
        self.rows, self.cases, self.count = rows, cases, len(set(cases))
        # An even spread would put most probes where bell-shaped rows are rare anyway.
        # Correlated ones keep it, as voids in their thin tails would cost fresh rows.
        standard = nn.Scaler.fit(rows).apply(rows)
        alone = (np.abs(standard.T @ standard) > 0.3 * len(rows)).sum(axis=0) == 1
        uneven = levels | (alone & (rows.std(axis=0) < BELL_SHAPED))
        self.probes = np.where(uneven, shuffled, random.random(size))
        self.terms = _terms(np.vstack([rows, self.probes]))
        self.shuffled, self.taken = _terms(shuffled), np.zeros(len(shuffled), bool)
        edges = np.quantile(rows, np.arange(1, BINS) / BINS, axis=0)
        self.bins = [(p[:, None] > edges).sum(axis=1).T for p in (rows, shuffled)]

    def run(self) -> Iterator[tuple[Labels, Array]]:
        """Each void's inputs and quadrics, the largest first."""
        number = 0
        for inputs, quadrics, allowance in self._shapes():
            # Each void costs some fresh rows. So later ones keep further from the rows,
            # in steps as wide as those between the rows that come nearest.
            depths = np.sort((quadrics @ self.terms[: len(self.rows)].T).min(axis=0))
            quadrics[:, 0] -= np.ptp(depths[-1 - 3 * number :])
            if len(inputs) >= FEWEST_INPUTS and self._is_void(quadrics, allowance):
                self.taken |= _inside(quadrics, self.shuffled)
                number += 1
                yield np.sort(inputs), quadrics

    def _shapes(self) -> Iterator[tuple[Labels, Array, float]]:
        """Empty regions, each with the cases for which a search finds room by luck."""
        found = self._fit(self._starts(), np.ones((1, len(self.rows)), bool))
        training = self.cases % FOLDS != np.arange(FOLDS)[:, None]
        held = found @ self.terms[len(self.rows) :].T > 0
        for k in np.argsort(-held.sum(axis=1), kind="stable"):
            sizes = np.linalg.norm(found[k, 1:].reshape(2, -1), axis=0)
            inputs = np.argsort(-sizes)[: np.sum(sizes > 0.1 * sizes.max())]
            if held[k].any() and self._is_void(found[[k]], 0):
                corner = self._corner(self.probes[held[k]], inputs)
                yield inputs[: len(corner)], corner, LUCK * len(corner)
            if self._is_void(found[[k]], LUCK * len(inputs)):
                # One fit clings to its rows, and would refuse fresh ones beside them.
                yield inputs, self._fit(found[[k] * FOLDS], training), len(inputs) / 2

    def _is_void(self, quadrics: Array, allowance: float) -> bool:
        inside = _inside(quadrics, self.shuffled)
        if np.mean(inside & ~self.taken) * self.count < FURTHER_CASES:
            return False
        # A void thins out its inputs' own values, and so the shuffled rows in it. These
        # weights make up for that: outside it, they match how the real rows are spread.
        weights = np.ones(len(inside))
        for real, shuffled in 4 * list(zip(*self.bins, strict=True)):
            outside = np.bincount(shuffled, weights * ~inside, BINS) + 1e-9
            weights *= (np.bincount(real, minlength=BINS) / outside)[shuffled]
        lost = weights @ inside
        # Few rows can make the weights wild, which the plain shares are not.
        filled = _inside(quadrics, self.terms[len(self.rows) :]).mean()
        share = min(lost / (lost + len(self.rows)), max(filled, inside.mean()))
        return bool(
            self.count * np.log1p(-min(share, 0.99)) < -MISSING_CASES - allowance
        )

    def _starts(self) -> Array:
        """Empty balls around some probes, which together hold many other probes."""
        some = self.probes[:300]
        reach = cdist(some, self.rows, "sqeuclidean").min(axis=1, keepdims=True)
        held, best = cdist(some, self.probes, "sqeuclidean") < reach, []
        for _ in range(STARTS):
            best.append(held.sum(axis=1).argmax())
            held &= ~held[best[-1]]
        constant = reach - ((some - 0.5) ** 2).sum(axis=1, keepdims=True)
        balls = np.hstack([constant, 2 * some - 1, -np.ones_like(some)])
        return np.asarray(3 * balls / (reach + 1e-3))[best]

    def _fit(self, quadrics: Array, training: Mask) -> Array:
        """Newton's method for the quadrics under which those rows are most probable.

        The model is an even spread, thinned by the sigmoid of the quadric.
        """
        terms, rows = self.terms, len(self.rows)
        weights = training * self.count / rows
        ridge = np.full(quadrics.shape, 1e-5)
        for step in range(STEPS):
            empty = 0.5 + 0.5 * np.tanh(quadrics @ terms.T / 2)
            bends = empty * (1 - empty)
            room = (1 - empty[:, rows:]).sum(axis=1, keepdims=True) + 1e-9
            bends[:, :rows] *= weights
            bends[:, rows:] *= weights.sum(axis=1, keepdims=True) / room
            if step > 3:  # Now the terms that matter little can be drawn to zero.
                sizes = quadrics[:, 1:] ** 2
                sizes += 1e-4 * sizes.max(axis=1, keepdims=True) + 1e-9
                ridge[:, 1:] = 1e-5 + 0.3 / sizes
            slopes = np.hstack([-weights * empty[:, :rows], bends[:, rows:]]) @ terms
            slopes -= ridge * quadrics
            curvature = (terms.T * bends[:, None]) @ terms
            curvature += ridge[:, None] * np.eye(terms.shape[1])
            quadrics = quadrics + np.linalg.solve(curvature, slopes[..., None])[..., 0]
        # No row at all may be inside, whether or not it was trained on.
        quadrics[:, 0] -= (quadrics @ terms[:rows].T).max(axis=1) + 1e-6
        return quadrics

    def _corner(self, probes: Array, inputs: Labels) -> Array:
        """The largest empty box, in the first few inputs, at these probes' corner."""
        ends = probes[:, inputs].mean(axis=0).round()
        shapes, rows = (np.abs(p[:, inputs] - ends) for p in (probes[:200], self.rows))
        largest, reach = 0.0, np.zeros((len(shapes), len(rows)))
        sides = np.zeros(1)
        for used in range(1, len(inputs) + 1):
            ratios = rows[:, used - 1] / (shapes[:, used - 1, None] + 1e-9)
            np.maximum(reach, ratios, out=reach)
            boxes = np.minimum(shapes[:, :used] * reach.min(axis=1, keepdims=True), 1)
            cases = boxes.prod(axis=1) * self.count
            if (gain := cases.max() - 3 * used) > largest:
                # It gives up the room of some cases, as fresh rows may come that far.
                shrunk = (1 - used / 2 / cases.max()) ** (1 / used)
                largest, sides = gain, boxes[cases.argmax()] * shrunk
        quadrics = np.zeros((used := len(sides), self.terms.shape[1]))
        quadrics[:, 0] = sides - 0.5
        quadrics[range(used), 1 + inputs[:used]] = 2 * ends[:used] - 1
        return quadrics


def _terms(unit: Array) -> Array:
    return np.column_stack([np.ones(len(unit)), unit - 0.5, (unit - 0.5) ** 2])


def _inside(quadrics: Array, terms: Array) -> Mask:
    return np.asarray((quadrics @ terms.T > 0).all(axis=0))
