"""Nodes that share one law, dxᵢ/dt = f(xᵢ) + Σⱼ Aᵢⱼ g(xᵢ, xⱼ), and how they move."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery import notation
from nnmech.discovery.dynamics.terms import Term, pair_variables
from nnmech.nn.arrays import Array, as_finite


class Dynamics(ABC):
    """Anything that gives f and g: a written law, or networks.

    A state has its components on the last axis, also when there is only one.
    """

    names: tuple[str, ...]  #: The components of one node's state.
    accuracy = 1e-10  #: The relative tolerance of :meth:`roll_out`'s steps.

    @abstractmethod
    def f(self, own: ArrayLike) -> Array:
        """The rates of a node on its own. Both shapes are (…, components)."""

    @abstractmethod
    def g(self, own: ArrayLike, other: ArrayLike) -> Array:
        """The rates that one neighbour adds. All shapes are (…, components)."""

    def roll_out(
        self, adjacency: ArrayLike, start: ArrayLike, times: ArrayLike
    ) -> Array:
        """Integrate the motion.

        Args:
            adjacency: A, of shape (nodes, nodes). Aᵢⱼ is the weight of j's effect on i.
            start: The states at the first time, of shape (runs, nodes, components).
            times: Increasing.

        Returns:
            The states, of shape (runs, times, nodes, components).

        Raises:
            ArithmeticError: If the motion grows without bound.
        """
        from scipy.integrate import solve_ivp  # Slow to import.

        first, instants = self._states(start), as_finite(times, "times")
        if first.ndim != 3:
            raise ValueError(
                f"start must have shape (runs, nodes, components), not {first.shape}"
            )
        if instants.ndim != 1 or len(instants) < 2 or np.diff(instants).min() <= 0:
            raise ValueError("times must be a list of two or more increasing numbers")
        links = as_adjacency(adjacency, nodes=first.shape[1])
        own, other = np.nonzero(links)
        weights = links[own, other, None]

        def rates(time: float, flat: Array) -> Array:
            if not np.isfinite(flat).all():
                raise ArithmeticError(f"the motion blows up near time {time:g}")
            x = flat.reshape(first.shape)
            total = np.array(self.f(x))
            pulls = weights * self.g(x[:, own], x[:, other])
            np.add.at(total.swapaxes(0, 1), own, pulls.swapaxes(0, 1))
            return total.ravel()

        size = np.abs(first).max(axis=(0, 1))
        size = np.broadcast_to(np.where(size > 0, size, size.max() or 1), first.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            motion = solve_ivp(
                rates,
                instants[[0, -1]],
                first.ravel(),
                "DOP853",
                instants,
                rtol=self.accuracy,
                atol=self.accuracy * size.ravel(),
            )
        if not motion.success:
            raise ArithmeticError("the motion blows up before the last time")
        states: Array = motion.y.reshape(*first.shape, -1)
        return np.moveaxis(states, -1, 1)

    def _states(self, values: ArrayLike) -> Array:
        states = as_finite(values, "states")
        if states.shape[-1:] != (len(self.names),):
            raise ValueError(
                f"states need {', '.join(self.names)} on their last axis, so a shape "
                f"that ends in {len(self.names)}, not {states.shape}"
            )
        return states


@dataclass(frozen=True, repr=False)
class Law(Dynamics):
    """f and g as formulas. It prints as text, and as mathematics in a notebook."""

    names: tuple[str, ...]  #: The components of one node's state.
    own: tuple[tuple[Term, ...], ...]  #: The terms of f, for each component.
    coupling: tuple[tuple[Term, ...], ...]  #: The terms of g, for each component.

    def f(self, own: ArrayLike) -> Array:
        return _evaluate(self.own, np.moveaxis(self._states(own), -1, 0))

    def g(self, own: ArrayLike, other: ArrayLike) -> Array:
        pair = np.broadcast_arrays(self._states(own), self._states(other))
        return _evaluate(self.coupling, pair_variables(*pair))

    def deviation(self, truth: "Law") -> float:
        """The largest relative error of a constant; infinite if the terms differ."""
        worst = 0.0
        for mine, true in zip(
            self.own + self.coupling, truth.own + truth.coupling, strict=True
        ):
            found = {term.form: (term.constant, *term.shape) for term in mine}
            if found.keys() != {term.form for term in true}:
                return np.inf
            for term in true:
                ratios = np.divide(found[term.form], (term.constant, *term.shape))
                worst = float(np.abs(ratios - 1).max(initial=worst))
        return worst

    def latex(self) -> str:
        """One aligned line for each component, without dollar signs."""
        lines = []
        for name, f, g in self._sums(latex=True):
            coupling = rf" + \sum_j A_{{ij}} \left({g}\right)" if g else ""
            lines.append(rf"\dot{{{name}}}_i &= {f}{coupling}")
        return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"

    def __repr__(self) -> str:
        lines = []
        for name, f, g in self._sums(latex=False):
            coupling = f" + sum_j A_ij*({g})" if g else ""
            lines.append(f"d{name}_i/dt = {f}{coupling}")
        return "\n".join(lines)

    def _sums(self, latex: bool) -> list[tuple[str, str, str]]:
        """Each component's name, f, and g or an empty string."""
        names = [notation.latex_name(n) if latex else n for n in self.names]
        forms = "{0}_i", "{0}_j", "({0}_j - {0}_i)"
        variables = [form.format(name) for form in forms for name in names]

        def write(terms: Sequence[Term]) -> str:
            return notation.write_sum(term.write(variables, latex) for term in terms)

        return [
            (name, write(f), write(g) if g else "")
            for name, f, g in zip(names, self.own, self.coupling, strict=True)
        ]


def as_adjacency(adjacency: ArrayLike, nodes: int) -> Array:
    """The matrix A as floats, or an error saying what is wrong with it."""
    links = as_finite(adjacency, "adjacency")
    if links.shape != (nodes, nodes):
        raise ValueError(
            f"adjacency must have shape ({nodes}, {nodes}), a row and a column for "
            f"each node of the states, not {links.shape}"
        )
    return links


def _evaluate(sums: Sequence[Sequence[Term]], variables: Array) -> Array:
    rates = np.zeros((*variables.shape[1:], len(sums)))
    for component, terms in enumerate(sums):
        for term in terms:
            rates[..., component] += term.constant * term.values(variables)
    return rates
