"""From recorded runs to smooth motions, with their rates of change and their noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnmech.discovery.dynamics.law import Dynamics, as_adjacency, as_kinds
from nnmech.discovery.dynamics.pieces import (
    FEWEST_TIMES,
    INNER,
    POINTS,
    at_points,
    cut,
    jumps,
)
from nnmech.discovery.notation import own_names
from nnmech.nn.arrays import Array, as_finite, rms

_FEWEST_SAMPLES, _MOST_COMPONENTS = 100, 6
#: Tracks of one kind are left out at random once they have more links than this: the
#: first number if the records are clean, and up to the second if they are noisy.
_LINKS = 1500, 12_000
#: Between those, so many links for each unit of noise over range.
_LINKS_PER_NOISE = 1e7
_FEWEST_TRACKS = 150


@dataclass(frozen=True)
class Tracks:
    """Nodes' motions, each over one piece of a run."""

    series: Array  #: The polynomials, (tracks, DEGREE + 1, measured components).
    noise: Array  #: A sample's standard deviation, (tracks, measured components).
    response: Array  #: That of each track's piece.
    half: Array  #: Half its duration, of shape (tracks,).
    kinds: NDArray[np.str_]  #: The kind of its node.

    def __getitem__(self, chosen: NDArray[Any]) -> "Tracks":
        return Tracks(*(field[chosen] for field in vars(self).values()))

    def derivative(self, order: int) -> Array:
        """At Gauss's points, of shape (tracks, points, measured components)."""
        return at_points(order) @ self.series / self.half[:, None, None] ** order

    def sensitivity(self, order: int) -> Array:
        """How unit noise moves :meth:`derivative`, (tracks, points, DEGREE + 1)."""
        return at_points(order) @ self.response / self.half[:, None, None] ** order

    def error(self, order: int) -> Array:
        """The standard deviation of the noise in :meth:`derivative`."""
        gain = np.linalg.norm(self.sensitivity(order), axis=2, keepdims=True)
        return np.asarray(gain * self.noise[:, None])

    def states(self, order: int) -> Array:
        """The measured components, and for the second order their rates too."""
        return np.dstack([self.derivative(k) for k in range(order)])


@dataclass(frozen=True, repr=False)
class Observations:
    """Smoothed records. A row is one node at one instant; rows are in random order."""

    names: tuple[str, ...]  #: The components of one node's state.
    order: int  #: 2 if the second half of those are the rates of the first, or else 1.
    window: int  #: How many samples a polynomial spans, as a median.
    tracks: Tracks
    neighbours: Tracks  # The far end of each link of each track.
    link_tracks: NDArray[np.intp]  # The track that each link acts on, in rising order.
    link_weights: Array
    #: The run and the row of each jump, at which a run was cut in two.
    jumps: tuple[tuple[int, int], ...] = ()

    def __len__(self) -> int:
        return len(self.tracks.half) * len(INNER)

    def __repr__(self) -> str:
        return f"<Observations of {', '.join(self.names)}: {len(self)} rows>"

    @cached_property
    def own(self) -> Array:
        """The node's smoothed state, of shape (rows, components)."""
        return self._rows(self.tracks.states(self.order))

    @cached_property
    def rates(self) -> Array:
        """Its estimated time derivative, of the same shape."""
        slopes = [self.tracks.derivative(k + 1) for k in range(self.order)]
        return self._rows(np.dstack(slopes))

    @cached_property
    def others(self) -> Array:
        """Its neighbours' states, of shape (rows, most neighbours, components)."""
        return self._by_neighbour(self.neighbours.states(self.order))

    @cached_property
    def weights(self) -> Array:
        """Their weights Aᵢⱼ, of shape (rows, most neighbours); 0 for no link."""
        return self._by_neighbour(np.outer(self.link_weights, np.ones(len(POINTS))))

    @cached_property
    def rate_noise(self) -> Array:
        """The RMS error to expect in `rates`, for each component."""
        sizes = [self.tracks.error(k + 1) for k in range(self.order)]
        return np.apply_along_axis(rms, 0, self._rows(np.dstack(sizes)))

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The states at the two ends of every link, each (links, components)."""
        linked = self.weights != 0
        return self.own[np.nonzero(linked)[0]], self.others[linked]

    @property
    def kinds(self) -> list[str]:
        """The kinds of node. If none were given, there is one with an empty name."""
        return sorted(set(self.tracks.kinds.tolist()))

    def measured_from(self, origins: Array) -> "Observations":
        """The same records, less an origin for each measured component."""

        def moved(tracks: Tracks) -> Tracks:
            series = tracks.series.copy()
            series[:, 0] -= origins
            return replace(tracks, series=series)

        return replace(
            self, tracks=moved(self.tracks), neighbours=moved(self.neighbours)
        )

    def error(self, dynamics: Dynamics) -> Array:
        """The RMS error with which a law or networks give each component's rate."""
        own = self.tracks.states(self.order)
        others = self.neighbours.states(self.order)
        rates = dynamics.extrapolated().rates(
            np.concatenate([own, others]).swapaxes(0, 1),
            (self.link_tracks, len(own) + np.arange(len(others)), self.link_weights),
            np.concatenate([self.tracks.kinds, self.neighbours.kinds]),
        )
        residuals = self._rows(rates.swapaxes(0, 1)[: len(own)]) - self.rates
        return np.apply_along_axis(rms, 0, residuals)

    def _rows(self, values: Array) -> Array:
        """From shape (tracks, points, …) to (rows, …)."""
        rows = values[:, INNER].reshape(len(self), *values.shape[2:])
        return rows[np.random.default_rng(0).permutation(len(self))]

    def _by_neighbour(self, values: Array) -> Array:
        """From shape (links, points, …) to (rows, most neighbours, …)."""
        track = self.link_tracks
        slot = np.arange(len(track)) - track.searchsorted(track)
        shape = len(self.tracks.half), len(POINTS), slot.max(initial=-1) + 1
        padded = np.zeros(shape + values.shape[2:])
        padded[track, :, slot] = values
        return self._rows(padded)


def observe(
    states: ArrayLike | Sequence[ArrayLike],
    step: float,
    adjacency: ArrayLike | None = None,
    names: Sequence[str] = (),
    *,
    order: int = 1,
    kinds: Sequence[str] | None = None,
) -> Observations:
    """Smooth the records of one system, or of linked nodes, and measure their noise.

    Each run is cut into pieces, as long as a polynomial of degree ten can follow. No
    piece spans a jump, as where runs were joined or an angle wraps round.

    Args:
        states: One run, or a list of runs of any lengths from 15 samples. A run has
            shape (times, components), or with `adjacency` (times, nodes, components).
            With one component, the last axis may be left out. There must be 100
            samples in all.
        step: The time between samples.
        adjacency: A, of shape (nodes, nodes). Aᵢⱼ is the weight of j's effect on i.
        names: One for each measured component. By default, the data's own.
        order: 2 if positions were measured without their velocities. The state then
            gains a velocity such as ``x_dot`` for each. It may have six components.
        kinds: A label for each node, if they do not all obey one law.

    Examples:
        >>> from nnmech.discovery import observe
        >>> from nnmech.measurements import pendulum
        >>> observe(pendulum()["angle_rad"], step=0.01, names=["theta"], order=2).names
        ('theta', 'theta_dot')
    """
    measured = (names,) if isinstance(names, str) else tuple(map(str, names))
    first = states[0] if isinstance(states, list | tuple) and states else states
    measured = measured or own_names(first)
    if order not in (1, 2):
        raise ValueError(f"order must be 1, or 2 for positions alone, not {order!r}")
    labels = measured + tuple(f"{name}_dot" for name in measured if order == 2)
    if not 0 < len(set(labels)) == len(labels) <= _MOST_COMPONENTS:
        raise ValueError(
            f"names must give each of 1 to {_MOST_COMPONENTS} components a name of "
            f"its own, not {list(labels)}"
        )
    if not (np.ndim(step) == 0 and 0 < step < np.inf):
        raise ValueError(f"step must be one positive number, not {step}")
    runs = _as_runs(states, measured, linked=adjacency is not None)
    nodes = runs[0].shape[1]
    links = as_adjacency(np.zeros((1, 1)) if adjacency is None else adjacency, nodes)
    if nodes > 1 and not links.any():
        raise ValueError(
            "adjacency is all zeros, so no node is coupled to another. Leave it out, "
            "and pass each node's record as a run of its own"
        )
    node_kinds = as_kinds(kinds, nodes)
    travel = np.max([np.ptp(run, axis=0).max(axis=0) for run in runs], axis=0)
    for label, distance in zip(measured, travel, strict=True):
        if not distance:
            raise ValueError(f"{label} never changes, so it has no law; leave it out")

    breaks = jumps(runs)
    parts = (np.split(run, rows) for run, rows in zip(runs, breaks, strict=True))
    runs = [run for group in parts for run in group if len(run) >= FEWEST_TIMES]
    if (samples := sum(run[..., 0].size for run in runs)) < _FEWEST_SAMPLES:
        raise ValueError(
            f"{samples} usable samples are too few: record {_FEWEST_SAMPLES} or more, "
            "in longer runs or more of them"
        )
    pieces = cut(runs)

    def tracks(piece: NDArray[np.intp], node: NDArray[np.intp]) -> Tracks:
        return Tracks(
            pieces.series[piece, node],
            pieces.noise[piece, node],
            pieces.response[piece],
            (pieces.samples[piece] - 1) * step / 2,
            node_kinds[node],
        )

    roughness = np.max(np.median(pieces.noise, axis=(0, 1)) / travel)
    budget = np.clip(_LINKS_PER_NOISE * roughness, *_LINKS)
    shuffled = np.random.default_rng(0).permutation(len(pieces.samples) * nodes)
    kept = []
    for kind in np.unique(node_kinds):
        degree = np.count_nonzero(links[node_kinds == kind], axis=1).mean()
        count = max(int(budget / max(degree, 1)), _FEWEST_TRACKS)
        kept.append(shuffled[node_kinds[shuffled % nodes] == kind][:count])
    piece, node = np.divmod(np.concatenate(kept), nodes)
    track, other = np.nonzero(links[node])
    return Observations(
        names=labels,
        order=order,
        window=int(np.median(pieces.samples)),
        tracks=tracks(piece, node),
        neighbours=tracks(piece[track], other),
        link_tracks=track,
        link_weights=links[node[track], other],
        jumps=tuple(
            (number, int(np.median(together)))
            for number, rows in enumerate(breaks)
            for together in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
            if len(together)
        ),
    )


def _as_runs(states: Any, names: tuple[str, ...], linked: bool) -> list[Array]:
    """Arrays of shape (times, nodes, components), however the runs were passed."""
    axes = 3 if linked else 2
    shape = f"(times, {'nodes, ' if linked else ''}{len(names)})"
    if isinstance(states, list | tuple) and states:
        whole = (len(states), *as_finite(states[0], "states, run 0").shape)
    else:
        whole = np.shape(states)
    bare = len(names) == 1 and whole[-1:] != (1,)  # No axis for the one component.
    several = len(whole) + bare > axes and not hasattr(states, "columns")
    runs = []
    for number, given in enumerate(states if several else [states]):
        where = f"states, run {number}" if several else "states"
        named = set(names) <= set(getattr(given, "columns", ()))
        try:
            run = as_finite(given[list(names)] if named else given, where)
        except ValueError as error:
            raise ValueError(
                f"{error}. If you remove a row, split the run there"
            ) from None
        if len(names) == 1 and run.ndim == axes - 1:
            run = run[..., None]
        if run.ndim != axes or run.shape[-1] != len(names) or len(run) < FEWEST_TIMES:
            raise ValueError(
                f"{where}: a run of {', '.join(names)} must have shape {shape} with at "
                f"least {FEWEST_TIMES} times, not {np.shape(given)}"
                + ("" if linked else ". Linked nodes need an adjacency")
            )
        runs.append(run if linked else run[:, None])
    if len({run.shape[1] for run in runs}) != 1:
        raise ValueError("states must hold one run or more, all of the same nodes")
    return runs
