"""Nodes that share one law, dxᵢ/dt = f(xᵢ) + Σⱼ Aᵢⱼ g(xᵢ, xⱼ), and how they move."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnmech.discovery.dynamics import writing
from nnmech.discovery.dynamics.terms import Term, as_variables, pair_variables
from nnmech.discovery.region import Region
from nnmech.nn.arrays import Array, as_finite

if TYPE_CHECKING:
    import pandas as pd

_Sums = tuple[tuple[Term, ...], ...]
_Links = tuple[NDArray[np.intp], NDArray[np.intp], Array]


class Familiar(NamedTuple):
    """The combinations of some variables for which an f or a g in doubt answers."""

    kinds: tuple[str, ...]  #: As a term's.
    coupled: bool  #: True for a g.
    variables: slice
    region: Region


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

    def between(self, kind: str, other: str) -> "Dynamics":
        """f for one kind of node, with g for a neighbour of the `other` kind."""
        return self

    def extrapolated(self) -> "Dynamics":
        """The same f and g, answering also for states that a law would refuse."""
        return self

    def rates(self, states: Array, links: _Links, kinds: NDArray[np.str_]) -> Array:
        """f + Σ A·g for states (…, nodes, components) and links (i, j, Aᵢⱼ)."""
        return self._linked(links, kinds)(states.swapaxes(0, -2)).swapaxes(0, -2)

    def motion(self, start: ArrayLike, times: ArrayLike) -> Array:
        """Integrate a single system from one state, to shape (times, components)."""
        first = self._states(start)
        if first.ndim != 1:
            raise ValueError(f"start must be one state, not of shape {first.shape}")
        return self.roll_out([[0]], first[None, None], times)[0, :, 0]

    def roll_out(
        self,
        adjacency: ArrayLike,
        start: ArrayLike,
        times: ArrayLike,
        kinds: Sequence[str] | None = None,
    ) -> Array:
        """Integrate the motion of linked nodes.

        Args:
            adjacency: A, of shape (nodes, nodes). Aᵢⱼ is the weight of j's effect on i.
            start: The states at the first time, of shape (runs, nodes, components).
            times: Increasing.
            kinds: Each node's, if the law has several.

        Returns:
            The states, of shape (runs, times, nodes, components).

        Raises:
            ArithmeticError: If the motion grows without bound.
            ValueError: If it leaves the states for which a law answers.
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
        listed, labels = (own, other, links[own, other]), as_kinds(kinds, len(links))

        free = self.extrapolated()
        first = first.swapaxes(0, 1)
        anywhere = free._flat_rates(listed, labels, first.shape)
        checked = self._linked(listed, labels)

        def rates(time: float, flat: Array) -> Array:
            if not np.isfinite(flat).all():
                raise ArithmeticError(f"the motion blows up near time {time:g}")
            return anywhere(flat)

        def check(time: float, flat: Array) -> float:
            """As an event it sees the steps taken, and not those only tried."""
            checked(flat.reshape(first.shape))
            return 1.0

        size = np.abs(first).max(axis=(0, 1))
        size = np.broadcast_to(np.where(size > 0, size, size.max() or 1), first.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            motion = solve_ivp(
                rates,
                instants[[0, -1]],
                first.ravel(),
                "DOP853",
                instants,
                events=None if free is self else check,
                rtol=self.accuracy,
                atol=self.accuracy * size.ravel(),
            )
        if not motion.success:
            raise ArithmeticError("the motion blows up before the last time")
        states: Array = motion.y.reshape(*first.shape, -1)
        return states.transpose(1, 3, 0, 2)

    def _flat_rates(
        self, links: _Links, kinds: NDArray[np.str_], shape: tuple[int, ...]
    ) -> Callable[[Array], Array]:
        """:meth:`_linked` for states of this shape in one row. It need not refuse."""
        rates = self._linked(links, kinds)
        return lambda flat: rates(flat.reshape(shape)).ravel()

    def _linked(
        self, links: _Links, kinds: NDArray[np.str_]
    ) -> Callable[[Array], Array]:
        """:meth:`rates` for states (nodes, …, components), to be called often."""
        from scipy.sparse import csr_array  # Slow to import.

        (own, other, weights), labels = links, sorted(set(kinds.tolist()))
        alone = [(self.between(k, k).f, np.flatnonzero(kinds == k)) for k in labels]
        coupled = []
        for kind, source in product(labels, repeat=2):
            chosen = (kinds[own] == kind) & (kinds[other] == source)
            if count := chosen.sum():
                i, j = own[chosen], other[chosen]
                gather = csr_array(
                    (weights[chosen], (i, np.arange(count))), shape=(len(kinds), count)
                )
                coupled.append((self.between(kind, source).g, i, j, gather))

        def rates(x: Array) -> Array:
            total = np.empty(x.shape)
            for f, mine in alone:
                total[mine] = f(x[mine])
            for g, i, j, gather in coupled:
                total += (gather @ g(x[i], x[j]).reshape(len(i), -1)).reshape(x.shape)
            return total

        return rates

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
    """f and g as formulas. It prints as Python, and as mathematics in a notebook.

    Where the records give it no :meth:`support` it raises ValueError, unless it is
    :meth:`~nnmech.discovery.Dynamics.extrapolated`.
    """

    names: tuple[str, ...]  #: The components of one node's state.
    own: tuple[tuple[Term, ...], ...]  #: The terms of f, for each component.
    coupling: tuple[tuple[Term, ...], ...]  #: The terms of g, for each component.
    #: A sentence for each thing that the data left open. They are printed with the law.
    doubts: tuple[str, ...] = ()
    accuracy: float = field(default=Dynamics.accuracy, compare=False)
    regions: tuple[Familiar, ...] = field(default=(), compare=False)

    @cached_property
    def kinds(self) -> list[str]:
        """The kinds of node that it tells apart, if any."""
        sums = self.own + self.coupling
        return sorted({kind for terms in sums for t in terms for kind in t.kinds})

    @property
    def constants(self) -> "pd.DataFrame":
        """A table of every constant, with its standard error."""
        import pandas as pd  # Slow to import.

        columns = ["rate", "term", "constant", "value", "standard_error"]
        return pd.DataFrame(writing.constants(self._written), columns=columns)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each variable that has limits, the least and the greatest value."""
        return writing.ranges(self._written)

    def f(self, own: ArrayLike) -> Array:
        return self._evaluate(self._variables(own, None), coupled=False)

    def g(self, own: ArrayLike, other: ArrayLike) -> Array:
        return self._evaluate(self._variables(own, other), coupled=True)

    def support(
        self, own: ArrayLike, other: ArrayLike | None = None
    ) -> NDArray[np.bool_]:
        """For each state, whether f answers. With `other`, whether g does.

        It does within the `ranges`, and if the law is in doubt only for a combination
        of values that is like those recorded.
        """
        variables = self._variables(own, other)
        refused = np.zeros(variables.shape[1:], bool)
        for where, *_ in self._refusals(variables, coupled=other is not None):
            refused |= where
        return ~refused

    def extrapolated(self) -> "Law":
        if not (self.ranges or self.regions):
            return self
        own, coupling = (
            tuple(tuple(replace(t, limits=()) for t in terms) for terms in sums)
            for sums in (self.own, self.coupling)
        )
        return replace(self, own=own, coupling=coupling, regions=())

    def between(self, kind: str, other: str) -> "Law":
        if not self.kinds:
            return self
        if (kind, other) not in self._by_pair:
            raise ValueError(f"pass kinds, with one of {self.kinds} for each node")
        return self._by_pair[kind, other]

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
        return writing.latex(self._written)

    def _repr_latex_(self) -> str | None:
        # Doubts must not be lost, and they read better as the text's comments.
        return None if self.doubts else rf"$\displaystyle {self.latex()}$"

    def __repr__(self) -> str:
        return writing.python(self._written)

    @property
    def _written(self) -> writing.Parts:
        return writing.Parts(
            self.names, self.own, self.coupling, self.kinds, self.doubts
        )

    @cached_property
    def _by_pair(self) -> dict[tuple[str, ...], "Law"]:
        def only(sums: _Sums, kinds: tuple[str, ...]) -> _Sums:
            return tuple(
                tuple(replace(t, kinds=()) for t in terms if t.kinds == kinds)
                for terms in sums
            )

        return {
            pair: replace(
                self,
                own=only(self.own, pair[:1]),
                coupling=only(self.coupling, pair),
                regions=tuple(r for r in self.regions if r.kinds in (pair[:1], pair)),
            )
            for pair in product(self.kinds, repeat=2)
        }

    def _flat_rates(
        self, links: _Links, kinds: NDArray[np.str_], shape: tuple[int, ...]
    ) -> Callable[[Array], Array]:
        if shape[:2] != (1, 1) or len(links[0]):
            return super()._flat_rates(links, kinds, shape)
        # One state's variables are scalars, many times quicker than arrays of one.
        sums = self.between(kinds[0], kinds[0]).own
        return lambda state: np.array(
            [sum([t.constant * t.values(state) for t in terms], 0.0) for terms in sums]
        )

    def _variables(self, own: ArrayLike, other: ArrayLike | None) -> Array:
        if self.kinds:
            raise ValueError(
                f"this law is for the kinds {self.kinds}; take f or g from "
                "law.between(kind, other)"
            )
        if other is None:
            return as_variables(self._states(own))
        pair = np.broadcast_arrays(self._states(own), self._states(other))
        return pair_variables(*pair)

    def _evaluate(self, variables: Array, coupled: bool) -> Array:
        for where, numbers, reason in self._refusals(variables, coupled):
            names = writing.variables(self.names, any(self.coupling))[numbers]
            values = (u[where].flat[0] for u in variables[numbers])
            place = (f"{n} = {u:g}" for n, u in zip(names, values, strict=True))
            raise ValueError(
                f"the records cannot tell the rates at {', '.join(place)}, {reason}. "
                "Record such states too, or use law.extrapolated()"
            )
        rates = np.zeros((*variables.shape[1:], len(self.names)))
        for component, terms in enumerate(self.coupling if coupled else self.own):
            for term in terms:
                rates[..., component] += term.constant * term.values(variables)
        return rates

    def _refusals(
        self, variables: Array, coupled: bool
    ) -> Iterator[tuple[NDArray[np.bool_], slice, str]]:
        """The states that each rule refuses, if any, the variables at fault and why."""
        for term in chain(*self.coupling if coupled else self.own):
            for n, (low, high) in zip(term.variables, term.limits, strict=False):
                if (beyond := (variables[n] < low) | (variables[n] > high)).any():
                    yield (
                        beyond,
                        slice(n, n + 1),
                        f"only from {low:.12g} to {high:.12g}",
                    )
        for _, of_g, numbers, region in self.regions:
            if of_g == coupled:
                values = variables[numbers]
                known = region.contains(values.reshape(len(values), -1).T)
                if not known.all():
                    where = ~known.reshape(variables.shape[1:])
                    yield where, numbers, "since they hold no such combination"


def as_kinds(kinds: Sequence[str] | None, nodes: int) -> NDArray[np.str_]:
    """Each node's kind, which is an empty string if none were given."""
    labels = np.full(nodes, "") if kinds is None else np.asarray(kinds, dtype=str)
    if labels.shape != (nodes,) or (kinds is not None and "" in labels):
        raise ValueError(f"kinds must be a list of {nodes} labels, one for each node")
    return labels


def as_adjacency(adjacency: ArrayLike, nodes: int) -> Array:
    """The matrix A as floats, or an error saying what is wrong with it."""
    links = as_finite(adjacency, "adjacency")
    if links.shape != (nodes, nodes):
        raise ValueError(
            f"adjacency must have shape ({nodes}, {nodes}), a row and a column for "
            f"each node of the states, not {links.shape}"
        )
    return links
