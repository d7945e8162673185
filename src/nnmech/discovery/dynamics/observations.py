"""From recorded trajectories to rows of states and their rates of change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import comb

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from nnmech.discovery.dynamics.law import Dynamics, as_adjacency
from nnmech.nn.arrays import Array, as_finite, rms

_DEGREE = 6
_WINDOWS = (7, 11, 15, 21, 27, 35, 45, 61, 81, 111, 151, 201)
_FEWEST_TIMES, _FEWEST_ROWS, _MOST_COMPONENTS = 15, 100, 6
#: Beyond this many pairs of a row and a neighbour, rows are left out at random.
_MOST_LINKS = 60_000


@dataclass(frozen=True)
class Observations:
    """One row for each node at each instant used, in random order."""

    names: tuple[str, ...]  #: The components of one node's state.
    own: Array  #: The node's smoothed state, of shape (rows, components).
    rates: Array  #: Its estimated time derivative, of the same shape.
    #: Its neighbours' states, of shape (rows, most neighbours, components).
    others: Array
    #: Their weights Aᵢⱼ, of shape (rows, most neighbours); 0 where there is none.
    weights: Array
    rate_noise: Array  #: The RMS error to expect in `rates`, for each component.
    window: int  #: How many samples the Savitzky–Golay filter spanned.

    def __len__(self) -> int:
        return len(self.own)

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The states at the two ends of every link, each (links, components)."""
        linked = self.weights != 0
        return self.own[np.nonzero(linked)[0]], self.others[linked]

    def error(self, dynamics: Dynamics) -> Array:
        """The RMS error with which a law or networks give each component's rate."""
        effects = dynamics.g(self.own[:, None], self.others) * self.weights[..., None]
        residuals = dynamics.f(self.own) + effects.sum(axis=1) - self.rates
        return np.apply_along_axis(rms, 0, residuals)


def observe(
    states: ArrayLike, step: float, adjacency: ArrayLike, names: Sequence[str]
) -> Observations:
    """Smooth and differentiate trajectories with a Savitzky–Golay filter.

    The filter fits a polynomial of degree six to a window of samples. The window is
    as wide as it can be without distorting the motion, so narrow on clean data.

    Args:
        states: Shape (runs, times, nodes, components), with at least 15 times.
        step: The time between samples.
        adjacency: A, of shape (nodes, nodes). Aᵢⱼ is the weight of j's effect on i.
        names: One for each component; at most six.

    Examples:
        >>> from nnmech.discovery import SYSTEMS, chain, observe
        >>> system, links = SYSTEMS["Duffing"], chain(3)
        >>> states = system.record(links, runs=2)
        >>> states.shape
        (2, 201, 3, 2)
        >>> data = observe(states, system.step, links, ["x", "v"])
        >>> data.window, data.rates.shape
        (7, (1170, 2))
    """
    x, labels = as_finite(states, "states"), tuple(map(str, names))
    if not 0 < len(set(labels)) == len(labels) <= _MOST_COMPONENTS:
        raise ValueError(
            f"names must give each of 1 to {_MOST_COMPONENTS} components a name of "
            f"its own, not {list(labels)}"
        )
    if x.ndim != 4 or x.shape[3] != len(labels) or x.shape[1] < _FEWEST_TIMES:
        raise ValueError(
            f"states must have shape (runs, times, nodes, {len(labels)}) with at "
            f"least {_FEWEST_TIMES} times, not {x.shape}"
        )
    if not (np.ndim(step) == 0 and 0 < step < np.inf):
        raise ValueError(f"step must be one positive number, not {step}")
    links = as_adjacency(adjacency, nodes=x.shape[2])
    if not links.any():
        raise ValueError("adjacency is all zeros, so no node is coupled to another")
    if x[:, _WINDOWS[0] - 1 :, :, 0].size < _FEWEST_ROWS:
        raise ValueError("there are too few samples: record more runs, or longer ones")

    for label, moves in zip(labels, np.ptp(x, axis=1).any(axis=(0, 1)), strict=True):
        if not moves:
            raise ValueError(f"{label} never changes, so it has no law; leave it out")

    # A sixth difference wipes out a smooth motion and leaves the noise.
    differences = np.diff(x, 6, axis=1).reshape(-1, len(labels))
    noise = np.apply_along_axis(rms, 0, differences) / np.sqrt(comb(12, 6))
    window = _widest_window(x, noise)
    value, slope = _filter(window)
    spans = sliding_window_view(x, window, axis=1)
    smooth, rates = spans @ value, spans @ slope / step

    most = int(np.count_nonzero(links, axis=1).max())
    neighbours = np.argsort(links == 0, axis=1, kind="stable")[:, :most]
    weights = np.take_along_axis(links, neighbours, axis=1)
    count = max(_MOST_LINKS // most, 10 * _FEWEST_ROWS)
    chosen = np.random.default_rng(0).permutation(smooth[..., 0].size)[:count]
    run, time, node = np.unravel_index(chosen, smooth.shape[:3])
    return Observations(
        names=labels,
        own=smooth[run, time, node],
        rates=rates[run, time, node],
        others=smooth[run[:, None], time[:, None], neighbours[node]],
        weights=weights[node],
        rate_noise=noise * np.linalg.norm(slope) / step,
        window=window,
    )


def _filter(window: int) -> tuple[Array, Array]:
    """The samples' weights in the fitted value and slope at the window's middle."""
    from scipy.signal import savgol_coeffs  # Slow to import.

    value = savgol_coeffs(window, _DEGREE, use="dot")
    slope = savgol_coeffs(window, _DEGREE, deriv=1, use="dot")
    # In the widest windows, rounding leaves the sum of the weights 3e-5 away from 1.
    return value / value.sum(), slope


def _widest_window(x: Array, noise: Array) -> int:
    """Widen the window until the slopes change by more than noise would change them."""
    passed = [_WINDOWS[0], _WINDOWS[0]]
    for narrow, wide in pairwise(_WINDOWS):
        if wide > 0.4 * x.shape[1]:
            break
        change = _filter(wide)[1] - np.pad(_filter(narrow)[1], (wide - narrow) // 2)
        changes = sliding_window_view(x, wide, axis=1) @ change
        rounding = 1e-13 * np.abs(x).max(axis=(0, 1, 2))
        expected = (noise**2 + rounding**2) * (change @ change)
        slack = 1.05 + 4 * np.sqrt(wide / 3 / changes[..., 0].size)
        if np.any(np.mean(changes**2, axis=(0, 1, 2)) > slack * expected):
            break
        passed.append(wide)
    # A distortion too small to see could still pass for a term, so stay one short.
    return passed[-2]
