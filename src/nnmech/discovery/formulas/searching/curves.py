"""Thousands of curves of simple power products, tabulated once for a search."""

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from itertools import combinations, islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.formulas.searching import exponents as simple
from nnmech.discovery.formulas.searching.expression import FUNCTIONS, Expression, Mask
from nnmech.discovery.formulas.searching.fitting import Rows
from nnmech.discovery.formulas.searching.proposals import standard_parities
from nnmech.nn.arrays import Array

_MOST_PRODUCTS = 400
#: The largest angle, in radians, whose sine a hundred rows can still follow.
_LARGEST_ANGLE = 60


class Curves:
    """A table of φ(offset + k·u), for functions φ and power products u."""

    def __init__(self, rows: Rows, centres: Array, inputs: Mask) -> None:
        self.powers = np.array(list(islice(_products(rows, inputs), _MOST_PRODUCTS)))
        parities = standard_parities(rows, self.powers, self.powers % 2)
        self.products = u = rows.values(self.powers, parities)
        self.costs = np.array([sum(map(simple.cost, p)) for p in self.powers.tolist()])
        self.entries: list[tuple[str, float, int, float]] = []
        tables = []
        for function, offset, scales in _scales(u, np.exp(self.powers @ centres)):
            if function in ("sin", "cos"):
                angles = scales * np.abs(u).max(axis=1)[:, None]
                scales[angles > _LARGEST_ANGLE] = np.nan
            scales[0] = np.nan  # The first product is 1.
            which, k = np.nonzero(np.isfinite(scales))[0], scales[np.isfinite(scales)]
            # Single precision halves the time, and is enough for a guess.
            inner: NDArray[Any] = (offset + k[:, None] * u[which]).astype(np.float32)
            values = FUNCTIONS[function].value(inner)
            good = (np.abs(values).max(axis=1) < 1e12) & (np.ptp(values, axis=1) > 1e-3)
            tables.append(values[good])
            pairs = zip(which[good].tolist(), k[good].tolist(), strict=True)
            self.entries += [(function, offset, *pair) for pair in pairs]
        self.values = np.vstack(tables)
        self.logs = np.log(np.abs(self.values) + np.float32(1e-6))
        self.logs -= self.logs.mean(axis=1, keepdims=True)
        self.squares = self.values**2, self.logs**2
        self.entry_costs = self.costs[[entry[2] for entry in self.entries]]
        self.entry_costs += [FUNCTIONS[entry[0]].cost for entry in self.entries]
        self.blocks = np.split(
            np.arange(len(self.values)), np.cumsum([len(t) for t in tables])[:-1]
        )

    def leaders(self, gains: Array, count: int) -> list[tuple[float, int]]:
        """The best entry of each kind of curve, for the kinds that do best."""
        gains = gains - self.entry_costs
        best = [
            int(block[gains[block].argmax()]) for block in self.blocks if len(block)
        ]
        return nlargest(count, ((float(gains[entry]), entry) for entry in best))

    def attach(
        self, form: Expression, terms: NDArray[np.intp], entry: int, power: float
    ) -> Expression:
        """With a power of an entry's curve as a factor of some terms."""
        function, offset, which, scale = self.entries[entry]
        if function == "exp":
            scale, power = scale * power, 1
        step = 1 if (self.values[entry] < 0).any() else 0.5
        power = np.copysign(np.clip(round(abs(power) / step), 1, 8) * step, power)
        constants = form.constants.copy()
        typical = np.sqrt(np.mean(self.values[entry] ** 2))
        constants[terms] /= typical**power if power != 1 else 1
        form = replace(form, constants=constants).with_sum(function, terms, power)
        new = len(form.functions) - 1
        if offset:
            form = form.with_term(new, np.zeros(0), offset)
        return form.with_term(new, self.powers[which], scale)


def _products(rows: Rows, inputs: Mask) -> Iterator[Array]:
    """The exponents of power products, the simplest first."""
    ones, twos = (1, -1), (2, -2)
    tiers = [
        (0, ones), (1, (*ones, *twos, 0.5, -0.5, 3)), (2, ones), (2, twos), (3, ones),
        (2, ones + twos), (4, ones), (3, ones + twos),
    ]  # fmt: skip
    seen, awkward = set(), rows.has_negative | rows.has_zero
    for size, choices in tiers:
        for group in combinations(np.flatnonzero(inputs), size):
            for powers in product(choices, repeat=size):
                pairs = tuple(zip(group, powers, strict=True))
                if pairs not in seen and not any(
                    awkward[j] and p < 1 for j, p in pairs
                ):
                    seen.add(pairs)
                    exponents = np.zeros(len(inputs))
                    exponents[list(group)] = powers
                    yield exponents


def _scales(u: Array, units: Array) -> Iterator[tuple[str, float, Array]]:
    """For each kind of curve, the values of k to try: a row for each product.

    Some suit the spread of u. Others are round numbers in the user's units, since
    laws are full of such things as D − d and sin 2θ.
    """
    sizes, one = np.abs(u), units[:, None]
    low, middle, top = np.quantile(sizes, [0, 0.5, 1], axis=1)[..., None]
    yield "sum", 1, np.hstack([[0.3, 1, 3] / middle, one])
    yield "sum", 1, -np.hstack([[0.5, 0.85, 0.97] / top, 1 / middle, one])
    yield "exp", 0, np.hstack([[-1, -3] / middle, 2 / top])
    yield "saturation", 0, [0.5, 1.5] / middle
    yield "tanh", 0, [0.5, 1.5] / middle
    yield "log", 1, [1, 5] / middle
    yield "log", 0, np.hstack([[1.5, 5] / low, one])
    for function in "sin", "cos":
        natural = one * [0.5, 1, 2, np.pi / 180]
        yield function, 0, np.hstack([[1.5, 2.5, 4, 6] / top, natural])
        fine = np.arange(3, _LARGEST_ANGLE, 0.7) / top
        fine[36:] = np.nan  # Many cycles are tried for the simplest products only.
        yield function, 0, fine
