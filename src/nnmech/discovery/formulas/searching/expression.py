"""A formula as the search holds it: sums of power products, one inside another.

Sum 0 is the formula. Every later sum passes through a function, and earlier sums use
the result as they would one more input. So √(s² + 3t²), a·e^(−kt) and a/(1 + e·cos θ)
are all written in the same way, and one routine fits them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.formulas.searching import exponents as simple
from nnmech.discovery.formulas.searching.fitting import Rows
from nnmech.nn.arrays import Array

Mask = NDArray[np.bool_]
#: A higher power inside a curve makes a corner of it, which no handbook law does.
_STEEPEST = 4


class Function(NamedTuple):
    """What a sum may pass through."""

    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    cost: float  #: Of naming it, in nats.


FUNCTIONS = {
    "sum": Function(np.positive, np.ones_like, 2.0),
    "exp": Function(np.exp, np.exp, 3.0),
    "saturation": Function(lambda z: -np.expm1(-z), lambda z: np.exp(-z), 4.5),
    "log": Function(np.log, np.reciprocal, 4.0),
    "sin": Function(np.sin, np.cos, 4.0),
    "cos": Function(np.cos, lambda z: -np.sin(z), 4.0),
    "tanh": Function(np.tanh, lambda z: 1 - np.tanh(z) ** 2, 5.0),
}


@dataclass(frozen=True)
class Expression:
    """The terms of all the sums. A column is an input or, after those, a sum."""

    functions: tuple[str, ...]  #: One for each sum.
    owners: NDArray[np.intp]  #: The sum that each term belongs to.
    exponents: Array  #: Of shape (terms, columns).
    #: Where a factor is odd although its exponent is not, or the other way round.
    twists: Mask
    constants: Array  #: For the inputs with their units divided out.
    #: Constants that are not fitted: a round number, or the first of a plain sum.
    fixed: Mask

    @classmethod
    def of_powers(cls, exponents: Array, parities: Array, constants: Array) -> Self:
        """One sum of power products."""
        twists = (parities == 1) != (exponents % 2 == 1)
        exponents, twists = (np.pad(a, ((0, 0), (0, 1))) for a in (exponents, twists))
        owners = np.zeros(len(constants), np.intp)
        return cls(("sum",), owners, exponents, twists, constants, owners != 0)

    @classmethod
    def constant(cls, inputs: int) -> Self:
        return cls.of_powers(np.zeros((1, inputs)), np.zeros((1, inputs)), np.ones(1))

    @property
    def inputs(self) -> int:
        return int(self.exponents.shape[1]) - len(self.functions)

    @cached_property
    def members(self) -> list[NDArray[np.intp]]:
        """The terms of each sum."""
        return [np.flatnonzero(self.owners == s) for s in range(len(self.functions))]

    @cached_property
    def odd(self) -> Mask:
        return np.asarray((self.exponents % 2 == 1) ^ self.twists)

    @cached_property
    def leading(self) -> Mask:
        """The first term of each plain inner sum. Its scale belongs to the outside."""
        leading = np.zeros(len(self.owners), bool)
        for function, terms in zip(self.functions[1:], self.members[1:], strict=True):
            leading[terms[:1]] = function == "sum"
        return leading

    @property
    def size(self) -> int:
        """How many constants are fitted."""
        return int(np.sum(~self.fixed))

    @property
    def length(self) -> int:
        """How many terms it has, if a curve counts as the terms inside it."""
        return len(self.owners) - len(self.functions) + 1

    @property
    def looks_fitted(self) -> bool:
        """Whether it has the marks of an imitation and not of a law.

        They are an unusual exponent on a curve, an unusual or steep one in it, and a
        series: several such powers of one input, or three of which one is a root.
        """
        halves = self.exponents % 0.5 == 0
        unusual = ~halves & ((3 * self.exponents).round(9) % 1 != 0)
        steep = np.abs(self.exponents) > _STEEPEST
        powers = np.array([len({*column} - {0}) for column in self.exponents.T])
        # Two terms alone may well be a law, as those of Basquin and Coffin are.
        long = self.size > 2 or len(self.functions) > 1
        return bool(
            unusual[:, self.inputs :].any()
            or (~halves | steep)[self.owners > 0].any()
            or (long and (unusual | steep)[:, powers > 1].any())
            or (self.exponents % 1)[:, powers > 2].any()
        )

    @property
    def unusual(self) -> int:
        """How many different exponents are neither whole nor halves."""
        return len({*np.abs(self.exponents[self.exponents % 0.5 != 0])})

    def keeping(self, terms: NDArray[np.intp]) -> Self:
        return replace(self, **{
            name: getattr(self, name)[terms]
            for name in ("owners", "exponents", "twists", "constants", "fixed")
        })  # fmt: skip

    def with_term(self, owner: int, exponents: Array, constant: float) -> Self:
        """One more term. Columns that `exponents` does not reach get 0."""
        row = np.zeros(self.exponents.shape[1])
        row[: len(exponents)] = exponents
        return replace(
            self,
            owners=np.append(self.owners, owner),
            exponents=np.vstack([self.exponents, row]),
            twists=np.vstack([self.twists, np.zeros(len(row), bool)]),
            constants=np.append(self.constants, constant),
            fixed=np.append(self.fixed, False),
        )

    def with_sum(
        self, function: str, users: NDArray[np.intp], power: Array | float
    ) -> Self:
        """A new sum, as yet empty, as a factor of some terms."""
        column = np.zeros((len(self.owners), 1))
        column[users, 0] = power
        return replace(
            self,
            functions=(*self.functions, function),
            exponents=np.hstack([self.exponents, column]),
            twists=np.hstack([self.twists, np.zeros(column.shape, bool)]),
        )

    def bracketed(self) -> Self:
        """A plain sum of power products, as a constant times a bracket."""
        count = len(self.owners)
        inner = replace(self, owners=self.owners + 1).with_term(0, np.zeros(0), 1.0)
        whole = inner.with_sum("sum", np.array([count]), 1)
        return whole.keeping(np.roll(np.arange(count + 1), 1))

    def multiplied_out(self) -> Self:
        """As a plain sum of power products, if it is one with a bracket in it."""
        uses = self.exponents[:, -1]
        if self.functions != ("sum", "sum") or not np.isin(uses, (0, 1)).all():
            return self
        # A last row, with no factors, stands for the bracket in a term that has none.
        exponents = np.pad(self.exponents[:, :-2], ((0, 1), (0, 0)))
        twists = np.pad(self.twists[:, :-2], ((0, 1), (0, 0)))
        constants = np.append(self.constants, 1)
        pairs = [
            (t, k)
            for t in self.members[0]
            for k in (self.members[1] if uses[t] else [-1])
        ]
        outer, inner = np.transpose(pairs)
        powers = np.vectorize(simple.exact)(exponents[outer] + exponents[inner])
        odd = (powers % 2 == 1) ^ twists[outer] ^ twists[inner]
        return self.of_powers(powers, odd, constants[outer] * constants[inner])

    def scales(self, centres: Array) -> Array:
        """What each constant is multiplied by when the inputs get their units back."""
        centres = np.append(centres, np.zeros(len(self.functions)))
        for term in sorted(np.flatnonzero(self.leading), key=lambda t: -self.owners[t]):
            centres[self.inputs + self.owners[term]] = self.exponents[term] @ centres
        logs = centres[self.inputs + self.owners] - self.exponents @ centres
        return np.asarray(np.exp(logs))

    def tidied(self, rows: Rows) -> Self:
        """The same formula in its shortest form, with no idle or repeated parts."""
        exponents, constants = self.exponents.copy(), self.constants.copy()
        kept: list[int] = []
        sums: list[int] = []
        for s, function in reversed(list(enumerate(self.functions))):
            powers, distinct = exponents[:, self.inputs + s], dict[bytes, int]()
            for t in self.members[s].tolist():
                key = (exponents[t] + 0.0).tobytes() + self.twists[t].tobytes()
                if distinct.setdefault(key, t) != t:
                    constants[distinct[key]] += constants[t]
            terms = list(distinct.values())
            if s and function == "sum" and terms:
                _take_out_common_factors(rows, exponents, terms, powers)
                terms.sort(key=lambda t: (constants[t] < 0, exponents[t].any()))
                scale = abs(constants[terms[0]])
                constants *= scale**powers
                constants[terms] /= scale
                if len(terms) == 1:
                    exponents += np.outer(powers, exponents[terms[0]])
                    terms = []
            if s and not exponents[terms].any():
                powers[:] = 0
            kept = terms + kept
        for s in range(len(self.functions)):
            users = [t for t in kept if self.owners[t] in sums]
            if s == 0 or exponents[users, self.inputs + s].any():
                sums.append(s)
        kept = [t for t in kept if self.owners[t] in sums]
        columns = np.append(np.arange(self.inputs), self.inputs + np.array(sums))
        tidy = replace(
            self,
            functions=tuple(self.functions[s] for s in sums),
            owners=np.searchsorted(sums, self.owners[kept]),
            exponents=exponents[kept][:, columns].round(12) + 0.0,
            twists=self.twists[kept][:, columns],
            constants=constants[kept],
        )
        exact = np.array([[*map(simple.exact, row)] for row in tidy.exponents.tolist()])
        return replace(tidy, exponents=exact, fixed=tidy.leading)


def _take_out_common_factors(
    rows: Rows, exponents: Array, terms: list[int], powers: Array
) -> None:
    """Move powers of positive inputs into or out of a sum, where that is shorter."""
    change = powers.copy()
    change[terms] = -1
    for j in np.flatnonzero(~rows.has_negative & ~rows.has_zero):
        shifts = {0.0, *exponents[terms, j].tolist()}
        if len(shifts) > 1:
            options = [exponents[:, j] + shift * change for shift in sorted(shifts)]
            exponents[:, j] = min(
                options,
                key=lambda c: sum(simple.cost(simple.exact(p)) for p in c.tolist()),
            )
