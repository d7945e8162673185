"""Choosing the few terms of a vocabulary whose sum explains a target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.dynamics.terms import Term
from nnmech.nn.arrays import Array, rms

MOST_TERMS = 10
_BEAM = 24


class Entry(NamedTuple):
    """A term, and whether it belongs to g instead of f."""

    coupled: bool
    term: Term


@dataclass(frozen=True)
class Sum:
    """Some terms with their constants fitted, and the RMS error that they leave."""

    entries: tuple[Entry, ...]
    error: float

    @property
    def size(self) -> float:
        """The number of constants, plus a trifle that makes low powers win a tie."""
        terms = [entry.term for entry in self.entries]
        return sum(1 + len(t.shape) + 0.01 * len(t.variables) for t in terms)


@dataclass(frozen=True)
class Regression:
    """A target, and the way to get a term's value in each of its rows."""

    target: Array
    column: Callable[[Entry], Array]

    def fit(self, entries: Sequence[Entry]) -> Sum:
        """Fit the constants, those inside curves too."""
        from scipy.optimize import least_squares  # Slow to import.

        plain = [entry for entry in entries if not entry.term.curve]
        curves = [entry for entry in entries if entry.term.curve]
        if curves:
            basis = np.linalg.qr(self._columns(plain).T)[0]
            first = np.concatenate([entry.term.shape for entry in curves])
            rest = self.target - basis @ (self.target @ basis)
            scale = np.linalg.norm(rest) or 1.0
            units = np.where(first == 0, 1.0, np.abs(first))

            def reshaped(shape: Array) -> list[Entry]:
                values = iter((shape * units).tolist())
                return [
                    Entry(
                        coupled, replace(t, shape=tuple(next(values) for _ in t.shape))
                    )
                    for coupled, t in curves
                ]

            def residuals(shape: Array) -> Array:
                columns = self._columns(reshaped(shape))
                columns -= (columns @ basis) @ basis.T
                left: Array = rest - _constants(columns, rest) @ columns
                return left / scale

            found = least_squares(
                residuals, first / units, method="lm", ftol=1e-5, max_nfev=25
            )
            curves = reshaped(found.x)
        columns = self._columns(plain + curves)
        constants = _constants(columns, self.target)
        fitted = (
            Entry(coupled, replace(term, constant=float(constant)))
            for (coupled, term), constant in zip(plain + curves, constants, strict=True)
        )
        error = rms(constants @ columns - self.target)
        parts = np.linalg.norm(constants[:, None] * columns, axis=1)
        if curves and parts[len(plain) :].max() > 30 * np.linalg.norm(self.target):
            error = np.inf  # A curve bent straight, such as a·sin(x/a), is a power.
        return Sum(tuple(fitted), error)

    def best_sums(
        self, vocabulary: Sequence[Entry], most: int, floor: float
    ) -> list[Sum]:
        """The best sums found of up to `most` terms, with at most one curve in f and
        one in g. None is made longer once its error is below `floor`.

        A curve enters with rough constants. Once they are fitted it joins the
        vocabulary, and the search is repeated.
        """
        entries, columns = list(vocabulary), self._columns(vocabulary)
        fitted: dict[frozenset[object], Sum] = {}
        for _ in range(3):
            improved = []
            for subset in _best_subsets(columns, self.target, entries, most, floor):
                chosen = [entries[k] for k in subset]
                key = frozenset((coupled, term.form) for coupled, term in chosen)
                if key not in fitted:
                    fitted[key] = self.fit(chosen)
                    if fitted[key].error < np.inf:
                        improved += [e for e in fitted[key].entries if e.term.curve]
            if not improved:
                break
            entries += improved
            columns = np.vstack([columns, self._columns(improved)])
        return list(fitted.values())

    def _columns(self, entries: Sequence[Entry]) -> Array:
        """Shape (entries, rows). A term that overflows or hits a pole counts as 0."""
        with np.errstate(all="ignore"):
            columns = np.array([self.column(entry) for entry in entries])
        columns = columns.reshape(len(entries), len(self.target))
        columns[~(np.abs(columns).max(axis=1) < 1e150)] = 0
        return columns


def _constants(columns: Array, target: Array) -> Array:
    lengths = np.linalg.norm(columns, axis=1) + 1e-300
    constants: Array = np.linalg.lstsq(columns.T / lengths, target)[0] / lengths
    return constants


def _best_subsets(
    columns: Array, target: Array, entries: Sequence[Entry], most: int, floor: float
) -> list[tuple[int, ...]]:
    """Good subsets of each size, by a beam search that adds and then removes terms."""
    unit = columns / (np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300)
    length = np.linalg.norm(target) or 1.0
    gram, along = unit @ unit.T, unit @ target / length
    enough = len(target) * (floor / length) ** 2 + 1e-13
    # 0 for a product, 1 for a curve in f, and 2 for a curve in g.
    kinds = np.array([1 + coupled if term.curve else 0 for coupled, term in entries])
    degrees = np.array([len(t.variables) + 9 * len(t.shape) for _, t in entries])

    def ranking(beam: NDArray[np.intp], left: Array) -> Array:
        """Each subset's score: a curve has to earn its extra constants."""
        curves = (kinds[beam] > 0).sum(axis=-1)
        score: Array = np.log(np.maximum(left, enough)) + 0.05 * curves
        score += 1e-4 * degrees[beam].sum(axis=-1)
        return score

    def inverse(beam: NDArray[np.intp]) -> Array:
        blocks = gram[beam[:, :, None], beam[:, None]] + 1e-14 * np.eye(beam.shape[1])
        return np.asarray(np.linalg.inv(blocks))

    seen: list[dict[tuple[int, ...], float]] = [{(): 0.0}]
    for size in range(1, most + 1):
        beam = np.array(_leaders(seen[-1], _BEAM), dtype=int)
        solved = inverse(beam) @ gram[beam]
        constants = (inverse(beam) @ along[beam][..., None])[..., 0]
        left = 1 - np.sum(constants * along[beam], axis=1)
        orthogonal = gram.diagonal() - np.sum(solved * gram[beam], axis=1)
        gain = (along - np.einsum("bk,bkc->bc", constants, gram[beam])) ** 2
        barred = (kinds > 0) & (kinds[beam][..., None] == kinds).any(axis=1)
        parent, new = np.nonzero((orthogonal > 1e-9) & ~barred)
        if len(new) == 0:
            break
        longer = np.sort(np.column_stack([beam[parent], new]))
        left = left[parent] - gain[parent, new] / orthogonal[parent, new]
        scores = ranking(longer, left)
        # Of subsets that differ only in a curve's rough constants, keep the best.
        level: dict[frozenset[object], tuple[tuple[int, ...], float]] = {}
        for k in np.argsort(scores)[: 20 * _BEAM]:
            subset = tuple(longer[k].tolist())
            key = frozenset((entries[n].coupled, entries[n].term.form) for n in subset)
            level.setdefault(key, (subset, scores[k]))
            if len(level) == _BEAM:
                break
        seen.append(dict(level.values()))
        if left.min() < enough and size > 1:
            break
    for size in range(len(seen) - 1, 1, -1):
        parents = _leaders(seen[size], 6)
        shorter = np.array([p[:k] + p[k + 1 :] for p in parents for k in range(size)])
        fit = along[shorter][:, None] @ inverse(shorter) @ along[shorter][..., None]
        scores = ranking(shorter, 1 - fit.ravel())
        seen[size - 1].update(zip(map(tuple, shorter.tolist()), scores, strict=True))
    return [subset for level in seen for subset in _leaders(level, 2)]


def _leaders(scores: dict[tuple[int, ...], float], count: int) -> list[tuple[int, ...]]:
    return sorted(scores, key=scores.__getitem__)[:count]
