"""Coupled systems with known laws, and layouts of links to run them on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery.dynamics.law import Law
from nnmech.discovery.dynamics.observations import Observations, observe
from nnmech.discovery.dynamics.terms import Term
from nnmech.nn.arrays import Array, as_finite


def chain(nodes: int) -> Array:
    """The adjacency of nodes in a line, each linked to the next."""
    return np.eye(nodes, k=1) + np.eye(nodes, k=-1)


def ring(nodes: int) -> Array:
    """The adjacency of a chain whose ends are linked too."""
    forward = np.roll(np.eye(nodes), 1, axis=1)
    return forward + forward.T


def random_graph(nodes: int = 40, degree: float = 3.0, seed: int = 0) -> Array:
    """The adjacency of nodes linked at random, with `degree` links each on average."""
    draws = np.random.default_rng(seed).random((nodes, nodes))
    upper = np.triu(draws < degree / (nodes - 1), k=1)
    return (upper | upper.T).astype(float)


def scale_free(nodes: int = 40, links: int = 2, seed: int = 0) -> Array:
    """The adjacency of a network with hubs, grown by preferential attachment.

    Each new node gets `links` links, to nodes drawn in proportion to their own links.
    """
    if not 0 < links < nodes:
        raise ValueError(f"links must be from 1 to {nodes - 1}, not {links}")
    random, adjacency = np.random.default_rng(seed), np.zeros((nodes, nodes))
    adjacency[: links + 1, : links + 1] = complete(links + 1)
    degrees = np.where(np.arange(nodes) <= links, links, 0)
    for new in range(links + 1, nodes):
        chosen = random.choice(nodes, links, replace=False, p=degrees / degrees.sum())
        adjacency[new, chosen] = adjacency[chosen, new] = 1
        degrees[chosen] += 1
        degrees[new] = links
    return adjacency


def complete(nodes: int) -> Array:
    """The adjacency of nodes that are each linked to every other."""
    return 1 - np.eye(nodes)


@dataclass(frozen=True)
class System:
    """A law, with the experiment in which it is observed."""

    law: Law  #: The truth.
    ranges: tuple[tuple[float, float], ...]  #: Each component starts within its own.
    step: float = 0.01  #: The time between samples.
    duration: float = 1.0  #: The length of a run.
    kinds: tuple[str, ...] | None = None  #: Each node's, if the law has several.

    @property
    def times(self) -> Array:
        """The instants at which a run is sampled."""
        return self.step * np.arange(round(self.duration / self.step) + 1.0)

    def record(
        self, adjacency: ArrayLike, runs: int = 10, noise: float = 0.0, seed: int = 0
    ) -> Array:
        """Runs from random starts, of shape (runs, times, nodes, components).

        `noise` is the standard deviation of the measurement error, as a share of each
        component's own.
        """
        random, links = np.random.default_rng(seed), as_finite(adjacency, "adjacency")
        low, high = np.transpose(self.ranges)
        start = random.uniform(low, high, (runs, len(links), len(low)))
        states = self.law.roll_out(links, start, self.times, self.kinds)
        spread = noise * states.std(axis=(0, 1, 2))
        return np.asarray(states + spread * random.normal(size=states.shape))

    def observe(
        self, adjacency: ArrayLike, runs: int = 10, noise: float = 0.0, seed: int = 0
    ) -> Observations:
        """:meth:`record` some runs, and smooth them."""
        states = self.record(adjacency, runs, noise, seed)
        return observe(states, self.step, adjacency, self.law.names, kinds=self.kinds)


def predator_and_prey(prey: int = 20) -> System:
    """A predator, node 0, and its prey in the plane, to run on :func:`complete` links.

    Prey keep apart at short range, draw together at long range, and flee the predator,
    which is drawn to each of them. They end in a ring around it.
    """

    def pulls(axis: int) -> tuple[Term, ...]:
        apart = (4 + axis, 4, 5)
        return (
            Term(apart, 1 / prey, "inverse", kinds=("predator", "prey")),
            Term(apart, -0.5, "inverse", kinds=("prey", "predator")),
            Term(apart[:1], 1 / prey, kinds=("prey", "prey")),
            Term(apart, -1 / prey, "inverse", kinds=("prey", "prey")),
        )

    law = Law(("x", "y"), ((), ()), (pulls(0), pulls(1)))
    return System(law, ((-2, 2), (-2, 2)), 0.02, 3.0, ("predator",) + ("prey",) * prey)


def _law(
    names: str, f: list[dict[str, float]], g: list[dict[str, float] | Term]
) -> Law:
    """A law from sums such as ``{"xX": 2}`` for 2·xᵢ·xⱼ. A ``d`` is xⱼ − xᵢ."""
    letters = names + names.upper() + "d"

    def terms(products: dict[str, float] | Term) -> tuple[Term, ...]:
        if isinstance(products, Term):
            return (products,)
        return tuple(Term(tuple(map(letters.index, p)), c) for p, c in products.items())

    return Law(tuple(names), tuple(map(terms, f)), tuple(map(terms, g)))


_ENCOUNTER = Term((0, 1), 1 / 5, "encounter", (0.9 / 5, 0.1 / 5))
_MUTUALISTIC = {"": 0.1, "x": -1, "xx": 1.2, "xxx": -0.2}
_DUFFING = [{"v": 1.0}, {"x": -1, "v": -0.2, "xxx": -0.5}]
_FITZHUGH = [{"x": 1.0, "y": -1, "xxx": -1}, {"": 0.28, "x": 0.5, "y": -0.04}]
_ROSSLER: list[dict[str, float]] = [
    {"y": -1.0, "z": -1},
    {"x": 1, "y": 0.165},
    {"": 2, "z": -5.5, "xz": 1},
]
_LORENZ: list[dict[str, float]] = [
    {"x": -10.0, "y": 10},
    {"x": 28, "y": -1, "xz": -1},
    {"z": -8 / 3, "xy": 1},
]

#: Ten systems by name. The constants are not those of the LLC paper.
SYSTEMS = {
    "Duffing": System(
        _law("xv", _DUFFING, [{}, {"d": 0.8, "ddd": 0.3}]),
        ranges=((-1.5, 1.5), (-1.5, 1.5)),
        step=0.02,
        duration=4.0,
    ),
    "biochemical": System(_law("x", [{"": 1, "x": -0.5}], [{"xX": -0.5}]), ((0, 2),)),
    "gene regulation": System(
        _law("x", [{"x": -1}], [Term((1,), 1, "hill", (1,))]), ((0, 4),)
    ),
    "mutualistic": System(_law("x", [_MUTUALISTIC], [_ENCOUNTER]), ((0, 6),)),
    "Lotka–Volterra": System(
        _law("x", [{"x": 0.5, "xx": -1}], [{"xX": -1}]), ((0, 1),)
    ),
    "neural": System(
        _law("x", [{"x": -1}], [Term((1,), 1, "sigmoid", (5.1, 1))]), ((0, 2),)
    ),
    "epidemic": System(_law("x", [{"x": -1}], [{"X": 1, "xX": -1}]), ((0, 1),)),
    "FitzHugh–Nagumo": System(
        _law("xy", _FITZHUGH, [{"d": 0.2}, {}]), ((-2, 2), (-2, 2))
    ),
    "Rössler": System(
        _law("xyz", _ROSSLER, [Term((6,), 0.5, "angle"), {}, {}]),
        ((-5, 5), (-5, 5), (0.1, 0.9)),
    ),
    "Lorenz": System(
        _law("xyz", _LORENZ, [{"d": 0.2}, {}, {}]), ((-15, 15), (-15, 15), (5, 40))
    ),
}
