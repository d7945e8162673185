"""The weak form of one component's law: equations with no derivative of a record.

Integrated over a piece, dx/dt = Σ c·term says that x is a constant plus Σ c·∫term. Each
degree of x's polynomial but the lowest then gives one equation that is linear in the c.
A law of the second order is integrated twice, which leaves two degrees free.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from nnmech.discovery.dynamics.observations import Observations, Tracks
from nnmech.discovery.dynamics.pieces import POINTS, WEIGHTS
from nnmech.discovery.dynamics.selection import Entry, Regression
from nnmech.discovery.dynamics.terms import (
    KINKED,
    PERIODIC,
    STOPS,
    Term,
    as_variables,
    coupling_terms,
    own_terms,
    pair_variables,
)
from nnmech.nn.arrays import Array

#: Higher degrees feel what the polynomials left out.
_HIGHEST_DEGREE = 8
#: A state is moved by this share of its spread to find a law's slope.
_NUDGE = 1e-6
#: Gauss's few points would misplace a kink, so such terms are integrated over these.
_FINE_POINTS, _FINE_WEIGHTS = (np.arange(400) + 0.5) / 200 - 1, np.full(400, 1 / 200)


class WeakForm:
    """The equations that the tracks of one kind of node give."""

    def __init__(self, data: Observations, kind: str) -> None:
        mine = data.tracks.kinds == kind
        links = mine[data.link_tracks]
        self.order, self.kind = data.order, kind
        self.tracks, self.neighbours = data.tracks[mine], data.neighbours[links]
        self.link_tracks = (np.cumsum(mine) - 1)[data.link_tracks[links]]
        self.link_weights = data.link_weights[links]
        self.own = self.tracks.states(self.order)
        self.others = self.neighbours.states(self.order)
        self.sources = sorted(set(self.neighbours.kinds.tolist()))
        self._degrees = slice(self.order, _HIGHEST_DEGREE + 1)
        self._integral = self._integration(POINTS, WEIGHTS)
        #: The integrals of the terms with no constants inside, which never change.
        self._known: dict[object, Array] = {}

    def vocabulary(self, antisymmetric: bool) -> list[Entry]:
        """Every term that this kind of node may have."""
        size, measured = self.own.shape[2], self.tracks.noise.shape[1]
        entries = [Entry(None, term) for term in own_terms(self.variables(None))]
        for source in self.sources:
            terms = coupling_terms(self.variables(source), antisymmetric, measured)
            entries += [Entry(source, term) for term in terms]
        # No force is periodic in a velocity, but a sine can pass for dry friction.
        return [
            Entry(source, term)
            for source, term in entries
            if term.curve not in PERIODIC or term.variables[0] % size < measured
        ]

    def variables(self, source: str | None) -> Array:
        """What f or one g reads, of shape (variables, tracks or links, points)."""
        return self._own_variables if source is None else self._links[source][0]

    def degrees(self, source: str) -> Array:
        """Each track's total weight of links from one kind of node."""
        return np.asarray(self._links[source][1].sum(axis=1))

    def regression(self, component: int, law: Sequence[Entry]) -> Regression:
        """A measured component's equations, scaled so that each has noise of size 1.

        Noise enters through the terms too, by an amount that depends on the `law`.
        """
        scale = self.tracks.half[:, None] ** -self.order
        direct = self.tracks.response[:, self._degrees] * scale[..., None]
        covariance = np.zeros((len(scale), len(self._integral), len(self._integral)))
        for k, effect in enumerate(self._effects(law, far=False)):
            total = effect - direct if k == component else effect
            total = total * self.tracks.noise[:, k, None, None]
            covariance += total @ total.mT
        for k, effect in enumerate(self._effects(law, far=True)):
            total = effect * self.neighbours.noise[:, k, None, None]
            np.add.at(covariance, self.link_tracks, total @ total.mT)
        covariance *= 1 + 1e-10 * np.eye(len(self._integral))
        whiten = np.linalg.inv(np.linalg.cholesky(covariance))

        def columns(entries: Sequence[Entry]) -> Array:
            parts = np.array([self._integrate(entry) for entry in entries])
            whitened = parts.swapaxes(0, 1) @ whiten.mT
            return np.asarray(whitened.swapaxes(0, 1).reshape(len(entries), -1))

        target = self.tracks.series[:, self._degrees, component] * scale
        return Regression((whiten @ target[..., None]).ravel(), columns)

    def size(self, law: Sequence[Entry]) -> float:
        """The mean magnitude of the rate that a law gives."""
        parts = (entry.term.constant * self._values(entry) for entry in law)
        rates = np.abs(sum(parts, np.zeros(self.own.shape[:2])))
        return float(np.average(rates @ WEIGHTS / 2, weights=self.tracks.half))

    @cached_property
    def _own_variables(self) -> Array:
        return np.ascontiguousarray(as_variables(self.own))

    @cached_property
    def _links(self) -> dict[str, tuple[Array, Array]]:
        """For each kind of neighbour, its links' variables and what sums them."""
        from scipy.sparse import csr_array  # Slow to import.

        links = {}
        for source in self.sources:
            chosen = self.neighbours.kinds == source
            track = self.link_tracks[chosen]
            gather = csr_array(
                (self.link_weights[chosen], (track, np.arange(len(track)))),
                shape=(len(self.own), len(track)),
            )
            links[source] = pair_variables(self.own[track], self.others[chosen]), gather
        return links

    def _values(self, entry: Entry) -> Array:
        """A term of f, or one of g summed over the links, (tracks, points)."""
        if entry.source is None:
            return entry.term.values(self._own_variables)
        variables, gather = self._links[entry.source]
        return gather @ entry.term.values(variables)

    def _integration(self, points: Array, weights: Array) -> Array:
        """Takes a term's values at some points to its part in each equation."""
        series = _to_series(points, weights)
        return np.asarray(legendre.legint(series, self.order)[self._degrees])

    def _integrate(self, entry: Entry) -> Array:
        if entry.term.shape:
            return self._values(entry) @ self._integral.T
        if entry.form not in self._known:
            self._known[entry.form] = (
                self._integrate_finely(entry.term)
                if entry.source is None and entry.term.curve in KINKED + STOPS
                else self._values(entry) @ self._integral.T
            )
        return self._known[entry.form]

    def _integrate_finely(self, term: Term) -> Array:
        series = (
            self._own_variables[list(term.variables)] @ _to_series(POINTS, WEIGHTS).T
        )
        between = series @ legendre.legvander(_FINE_POINTS, len(POINTS) - 1).T
        values = replace(term, variables=(0,)).values(between)
        return values @ self._integration(_FINE_POINTS, _FINE_WEIGHTS).T

    def _effects(self, law: Sequence[Entry], far: bool) -> Iterator[Array]:
        """For each measured component, how unit noise moves the law's integrals.

        The noise is that of each track, or if `far` that of each link's far end.
        """
        tracks: Tracks = self.neighbours if far else self.tracks
        measured = tracks.noise.shape[1]
        moves = [tracks.sensitivity(k) for k in range(self.order)]
        for component in range(measured):
            slopes = (
                self._slope(law, component + k * measured, far)[..., None] * move
                for k, move in enumerate(moves)
            )
            yield self._integral @ sum(slopes)

    def _slope(self, law: Sequence[Entry], component: int, far: bool) -> Array:
        """The law's derivative by one component of the state, at the points."""
        nudge = np.zeros(self.own.shape[2])
        nudge[component] = _NUDGE * (self.own[..., component].std() or 1.0)
        near, by_link = np.zeros(self.own.shape[:2]), np.zeros(self.others.shape[:2])
        for source, term in law:
            if source is None:
                variables, shift, slope = self._own_variables, nudge, near
                chosen = np.ones(len(near), dtype=bool)
            else:
                variables, slope = self._links[source][0], by_link
                shift = pair_variables(nudge * (not far), nudge * far)
                chosen = self.neighbours.kinds == source
            if shift[list(term.variables)].any():
                change = term.values(variables + shift[:, None, None])
                change = change - term.values(variables)
                slope[chosen] += term.constant * change / nudge[component]
        by_link *= self.link_weights[:, None]
        np.add.at(near, self.link_tracks, by_link)
        return by_link if far else near


def _to_series(points: Array, weights: Array) -> Array:
    """The matrix from values at the points of a quadrature to a Legendre series."""
    degrees = np.arange(len(POINTS))
    polynomials = legendre.legvander(points, degrees[-1])
    return np.asarray((polynomials * (degrees + 0.5)).T * weights)
