"""What a law could lack unnoticed, and so how far beyond its records it holds."""

from collections.abc import Sequence
from itertools import product, zip_longest

import numpy as np

from nnmech.discovery.dynamics.equations import WeakForm
from nnmech.discovery.dynamics.law import Familiar
from nnmech.discovery.dynamics.pieces import INNER
from nnmech.discovery.dynamics.selection import Entry, Regression, Search
from nnmech.discovery.dynamics.terms import STOPS, Term
from nnmech.discovery.region import Region
from nnmech.nn import Scaler
from nnmech.nn.arrays import Array

#: A reach is a multiple of the recorded ranges. The first is that of a law in doubt,
#: and the second that of one with loose constants or a stop, which may be very steep.
IN_DOUBT, LOOSE = 1.2, 1.02
_REACHES = np.geomspace(IN_DOUBT, 100, 50)
#: A law holds as far as a power that it might lack stays below this share of it.
_NEGLIGIBLE = 0.1
#: An RMS distance below this many standard deviations of the states is close.
_THIN = 0.04
#: States that noise blurs by more than that are left out, down to this share of them.
_SHARPEST = 0.8
_NUDGE = 1e-4
#: A stop is looked for at these shares of a variable's range from either end. It must
#: stand out by this many standard errors, as any term must.
_INSIDE, _NOTICED = (0.025, 0.05, 0.1, 0.2), 3.9


class _Bending(Term):
    """A curve's derivative by e, were each of its variables u replaced by u·|u|ᵉ."""

    def values(self, variables: Array) -> Array:
        sizes = np.abs(variables)
        bent = variables * (sizes / sizes.mean(axis=(1, 2), keepdims=True)) ** _NUDGE
        return (super().values(bent) - super().values(variables)) / _NUDGE


class Margins:
    """How much the equations would let a fitted law be changed."""

    def __init__(
        self,
        form: WeakForm,
        regression: Regression,
        law: Sequence[Entry],
        widening: float,
    ) -> None:
        self._form, self._regression = form, regression
        self._law, self._widening = law, widening

    def shares(self, absent: Sequence[Entry]) -> Array:
        """The largest share of the rate that each of these terms could be."""
        sizes = [self._form.size([entry]) for entry in absent]
        with np.errstate(all="ignore"):
            return np.asarray(self._bounds(absent) * sizes / self._form.size(self._law))

    def bending(self, curve: Entry) -> float:
        """How far from 1 the exponent of the variables in a curve could be."""
        source, term = curve
        bent = _Bending(term.variables, 1.0, term.curve, term.shape)
        return float(self._bounds([Entry(source, bent)])[0] / abs(term.constant))

    def stop(self, widening: float) -> Entry | None:
        """The likeliest term that acts only near one end of the records, if one shows.

        So few samples feel it that the law fits them without it.
        """
        used = dict.fromkeys((s, n) for s, term in self._law for n in term.variables)
        stops = []
        for (source, n), share in product(used, _INSIDE):
            values = self._form.variables(source)[n]
            inside = share * np.ptp(values)
            starts = values.min() + inside, values.max() - inside
            for side, start in zip(STOPS, starts, strict=True):
                place = rounded(start, inside / 5)
                stops.append(Entry(source, Term((n,), curve=side, origins=(place,))))
        constants, errors, _ = Search(self._regression, stops).additions(self._law)
        scores = np.abs(constants) / (widening * errors)
        return stops[scores.argmax()] if (scores > _NOTICED).any() else None

    def reach(self) -> float:
        """Where the next two powers of some variable could first begin to matter."""
        highest: dict[tuple[str | None, int], int] = {}
        for source, term in self._law:
            for n in term.variables:
                power = 1 if term.curve else term.variables.count(n)
                highest[source, n] = max(highest.get((source, n), 0), power)
        absent = [
            Entry(source, Term((n,) * (power + more)))
            for (source, n), power in highest.items()
            for more in (1, 2)
        ]
        if not absent:
            return IN_DOUBT
        # A curve may level off, so only the products are counted on to grow.
        powers = [0 if term.curve else len(term.variables) for _, term in self._law]
        sizes = [self._form.size([entry]) for entry in self._law]
        growth = np.average(_REACHES[:, None] ** powers, axis=1, weights=sizes)
        higher = [len(term.variables) for _, term in absent]
        lacking = np.nan_to_num(self.shares(absent), posinf=0)
        holds = (lacking * _REACHES[:, None] ** higher).max(1) < _NEGLIGIBLE * growth
        return np.inf if holds.all() else float(_REACHES[max(holds.argmin() - 1, 0)])

    def _bounds(self, absent: Sequence[Entry]) -> Array:
        """The largest constant that each could have, at two standard errors."""
        constants, errors, _ = Search(self._regression, absent).additions(self._law)
        return np.abs(constants) + 2 * self._widening * errors


def limits_of(
    entry: Entry, form: WeakForm, reach: float, origins: Sequence[float]
) -> tuple[tuple[float, float], ...]:
    """`reach` times the recorded range of each of a term's variables."""
    if reach == np.inf:
        return ()
    limits = []
    for n, origin in zip_longest(entry.term.variables, origins, fillvalue=0):
        values = form.variables(entry.source)[int(n)] + origin
        margin = (reach - 1) / 2 * np.ptp(values)
        low, high = values.min() - margin, values.max() + margin
        limits.append((rounded(low, margin / 2), rounded(high, margin / 2)))
    return tuple(limits)


def familiar(
    form: WeakForm, source: str | None, terms: Sequence[Term], origins: Array
) -> Familiar:
    """The combinations that f, or the g of these terms, met in the records."""
    size = len(origins)
    numbers = slice(size if source is None else 2 * size)
    if source is not None and all(n >= 2 * size for t in terms for n in t.variables):
        numbers = slice(2 * size, None)  # Such a coupling is the same anywhere.
    values = form.variables(source)[numbers]
    rows = values.reshape(len(values), -1).T + by_variable(origins)[numbers]
    kinds = tuple(label for label in (form.kind, source) if label)
    return Familiar(kinds, source is not None, numbers, Region(rows))


def by_variable(origins: Array) -> Array:
    """Each variable's origin, given each component's."""
    return np.concatenate([origins, origins, 0 * origins])


def rounded(value: float, step: float) -> float:
    """To a multiple of the largest power of ten that is no more than `step`."""
    return round(float(value), -int(np.floor(np.log10(step or 1)))) + 0.0


def is_thin(form: WeakForm) -> bool:
    """Whether the states lie, but for noise, close to one quadric curve or surface."""
    errors = np.dstack([form.tracks.error(k) for k in range(form.order)])
    states, noise = (a[:, INNER].reshape(-1, a.shape[2]) for a in (form.own, errors))
    if states.shape[1] == 1:
        return False
    scaler = Scaler.fit(states)
    blur = np.mean((noise / scaler.spread) ** 2, axis=1)
    sharp = blur <= max(np.quantile(blur, _SHARPEST), _THIN**2)
    distance = _squared_distance(scaler.apply(states[sharp]))
    return bool(distance - blur[sharp].mean() < _THIN**2)


def _squared_distance(x: Array) -> float:
    """The mean square distance of points (rows, components) from the best quadric."""
    from scipy.linalg import eigh  # Slow to import.

    rows, size = x.shape
    i, j = np.triu_indices(size)
    unit = np.eye(size)
    values = np.hstack([x, x[:, i] * x[:, j]])
    slopes = np.dstack(
        [
            np.broadcast_to(unit, (rows, size, size)),
            x[:, None, i] * unit[:, j] + x[:, None, j] * unit[:, i],
        ]
    ).reshape(rows * size, -1)
    # A polynomial's value over its slope is the distance from where it vanishes.
    steepness = slopes.T @ slopes / rows + 1e-9 * np.eye(values.shape[1])
    return float(eigh(np.cov(values.T), steepness, eigvals_only=True)[0])
