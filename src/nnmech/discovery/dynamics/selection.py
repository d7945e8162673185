"""Searching a vocabulary for the few terms whose sum explains a target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.descent import least_squares
from nnmech.discovery.dynamics.terms import Term
from nnmech.nn.arrays import Array

MOST_TERMS = 10
_BEAM = 24
#: A curve whose part is this many times the target is bent straight, as a·sin(x/a) is
#: for large a, and is really a power.
_STRAIGHTENED = 30
#: A sum is not fitted if it has this many more constants than one that is adequate.
_NEEDLESS = 1.5


class Entry(NamedTuple):
    """A term, and its place in a law."""

    source: str | None  #: None in f. In g, the kind of the neighbour.
    term: Term

    @property
    def form(self) -> object:
        return self.source, self.term.form

    @property
    def constants(self) -> tuple[float, ...]:
        return self.term.constant, *self.term.shape

    def with_constants(self, values: Sequence[float]) -> "Entry":
        constant, *shape = map(float, values)
        term = replace(self.term, constant=constant, shape=tuple(shape))
        return Entry(self.source, term)


@dataclass(frozen=True)
class Sum:
    """Some terms with their constants fitted, and the squares that they leave."""

    entries: tuple[Entry, ...]
    squares: float

    @property
    def size(self) -> float:
        """The number of constants, plus a trifle that makes plain terms win a tie."""
        terms = [entry.term for entry in self.entries]
        trifles = sum(len(t.variables) + 3 * bool(t.curve) for t in terms)
        return sum(1 + len(t.shape) for t in terms) + 0.01 * trifles

    @property
    def forms(self) -> frozenset[object]:
        return frozenset(entry.form for entry in self.entries)


@dataclass(frozen=True)
class Regression:
    """A target, and the way to get some terms' values in its rows."""

    target: Array
    values: Callable[[Sequence[Entry]], Array]

    def columns(self, entries: Sequence[Entry]) -> Array:
        """Shape (entries, rows). A term out of range, or at a pole, counts as 0."""
        if not entries:
            return np.zeros((0, len(self.target)))
        with np.errstate(all="ignore"):
            columns = self.values(entries)
        largest = np.abs(columns).max(axis=1)
        columns[~((largest > 1e-100) & (largest < 1e100))] = 0
        return columns

    def residuals(self, entries: Sequence[Entry]) -> Array:
        """What the terms leave, with their constants as they are."""
        constants = np.array([entry.term.constant for entry in entries])
        return np.asarray(self.target - constants @ self.columns(entries))

    def slopes(self, entries: Sequence[Entry]) -> Array:
        """The sum's derivative by each constant, of shape (constants, rows)."""
        slopes = []
        for entry, column in zip(entries, self.columns(entries), strict=True):
            slopes.append(column)
            for step in np.diag([1e-6 * (c or 1) for c in entry.constants])[1:]:
                moved = self.columns([entry.with_constants(entry.constants + step)])[0]
                slopes.append(entry.term.constant * (moved - column) / step.sum())
        return np.reshape(slopes, (-1, len(self.target)))

    def fit(self, entries: Sequence[Entry]) -> Sum:
        """Fit the constants, those inside curves too."""
        plain = [entry for entry in entries if not entry.term.shape]
        curves = [entry for entry in entries if entry.term.shape]
        columns = self.columns(plain)
        if curves:
            basis = np.linalg.qr(columns.T)[0]
            first = np.concatenate([entry.term.shape for entry in curves])
            rest = self.target - basis @ (self.target @ basis)
            units = np.where(first == 0, 1.0, np.abs(first))

            def reshaped(shape: Array) -> list[Entry]:
                values = iter(shape * units)
                return [
                    entry.with_constants([1, *(next(values) for _ in entry.term.shape)])
                    for entry in curves
                ]

            def residuals(shape: Array) -> Array:
                columns = self.columns(reshaped(shape))
                columns -= (columns @ basis) @ basis.T
                return np.asarray(rest - _constants(columns, rest) @ columns)

            curves = reshaped(least_squares(residuals, first / units, 14, 1e-5))
            columns = np.vstack([columns, self.columns(curves)])
        constants = _constants(columns, self.target)
        fitted = (
            entry.with_constants([constant, *entry.term.shape])
            for entry, constant in zip(plain + curves, constants, strict=True)
        )
        squares = float(np.sum((constants @ columns - self.target) ** 2))
        parts = np.linalg.norm(constants[:, None] * columns, axis=1)
        if curves and parts[len(plain) :].max() > _STRAIGHTENED * np.linalg.norm(
            self.target
        ):
            squares = np.inf
        return Sum(tuple(fitted), squares)


class Search:
    """The sums tried so far on one regression, each with its best constants."""

    def __init__(self, regression: Regression, vocabulary: Sequence[Entry]) -> None:
        self.regression, self.entries = regression, list(vocabulary)
        self.columns = regression.columns(vocabulary)
        self._fitted: dict[frozenset[object], Sum] = {}
        self.add([])

    @property
    def sums(self) -> list[Sum]:
        return [found for found in self._fitted.values() if found.squares < np.inf]

    def add(self, entries: Sequence[Entry], promise: float = np.inf) -> Sum:
        """Fit a sum, unless it has been fitted to the `promise` of these constants."""
        # Rounding can let the beam take a term twice, which would count as two.
        entries = list({entry.form: entry for entry in entries}.values())
        forms = frozenset(entry.form for entry in entries)
        known = self._fitted.get(forms)
        if known is None or promise < 0.99 * known.squares < np.inf:
            self._fitted[forms] = self.regression.fit(entries)
        return self._fitted[forms]

    def explore(self, most: int, adequate: float) -> None:
        """Try the best sums of up to `most` terms, with at most one adjustable curve in
        f and in each g. None is made longer once its squares are `adequate`.

        A curve enters with rough constants. Once they are fitted it joins the
        vocabulary, and the search is repeated.
        """
        target = self.regression.target
        for _ in range(3):
            improved = []
            for subset in _subsets(self.columns, target, self.entries, most, adequate):
                chosen, tried = [self.entries[k] for k in subset], len(self._fitted)
                enough = [s.size for s in self.sums if s.squares <= adequate]
                if Sum(tuple(chosen), 0).size > min(enough, default=np.inf) + _NEEDLESS:
                    continue
                found = self.add(chosen)
                if len(self._fitted) > tried and found.squares < np.inf:
                    improved += [entry for entry in found.entries if entry.term.shape]
            if not improved:
                break
            self.entries += improved
            self.columns = np.vstack([self.columns, self.regression.columns(improved)])

    def vary(self, found: Sum) -> None:
        """Try a sum with each term left out or exchanged, and with one more."""
        for gone in range(len(found.entries) + 1):
            kept = found.entries[:gone] + found.entries[gone + 1 :]
            self.add(kept)
            for entry, promise in self._best_additions(kept, found.forms):
                self.add([*kept, entry], promise)

    def additions(self, entries: Sequence[Entry]) -> tuple[Array, Array, float]:
        """Each term's constant and its standard error, were it added to these, and the
        squares that these leave. A term that they already span has an infinite error.
        """
        basis = np.linalg.qr(self.regression.slopes(entries).T)[0]
        rest = self.regression.target - basis @ (self.regression.target @ basis)
        whole = np.einsum("ij,ij->i", self.columns, self.columns)
        new = whole - np.sum((self.columns @ basis) ** 2, axis=1)
        variances = np.full(len(new), np.inf)
        apart = new > 1e-12 * whole
        variances[apart] = 1 / new[apart]
        constants = np.where(apart, variances, 0) * (self.columns @ rest)
        return constants, np.sqrt(variances), float(rest @ rest)

    def _best_additions(
        self, kept: Sequence[Entry], barred: frozenset[object]
    ) -> Iterator[tuple[Entry, float]]:
        """The best few terms to add, plain and adjustable, with the squares left."""
        constants, errors, squares = self.additions(kept)
        gains, seen = (constants / errors) ** 2, set(barred)
        taken = {entry.source for entry in kept if entry.term.shape}
        room = {False: 3, True: 2}
        for k in np.argsort(-gains):
            entry = self.entries[k]
            adjustable = bool(entry.term.shape)
            if entry.form in seen or (adjustable and entry.source in taken):
                continue
            if room[adjustable] and gains[k] > 0:
                room[adjustable] -= 1
                seen.add(entry.form)
                yield entry, np.inf if taken else squares - gains[k]


def _constants(columns: Array, target: Array) -> Array:
    lengths = np.linalg.norm(columns, axis=1) + 1e-300
    constants: Array = np.linalg.lstsq(columns.T / lengths, target)[0] / lengths
    return constants


def _subsets(
    columns: Array, target: Array, entries: Sequence[Entry], most: int, adequate: float
) -> list[tuple[int, ...]]:
    """Good subsets of each size, by a beam search that adds and then removes terms."""
    unit = columns / (np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300)
    length = np.linalg.norm(target) or 1.0
    gram, along = unit @ unit.T, unit @ target / length
    enough = adequate / length**2 + 1e-13
    # 0 for a term with no shape constants. The others are numbered by their place.
    places = list({entry.source: 0 for entry in entries})
    kinds = np.array([1 + places.index(s) if t.shape else 0 for s, t in entries])
    degrees = np.array([len(t.variables) + 9 * len(t.shape) for _, t in entries])

    def ranking(beam: NDArray[np.intp], left: Array) -> Array:
        """Each subset's score: a curve has to earn its extra constants."""
        curves = (kinds[beam] > 0).sum(axis=-1)
        score: Array = np.log(np.maximum(left, enough / 2)) + 0.05 * curves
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
            key = frozenset(entries[n].form for n in subset)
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
