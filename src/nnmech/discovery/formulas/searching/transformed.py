"""Guesses at a whole expression, from sums of powers that fit a transformed target."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.expression import Expression
from nnmech.discovery.formulas.searching.fitting import Rows
from nnmech.discovery.formulas.searching.power_sums import Candidate, PowerSums
from nnmech.nn.arrays import Array

#: Among the powers of the target, this one stands for its logarithm.
_LOGARITHM = 0


def transformed(
    every: Rows, rough: Rows, centres: Array, longest: int, angle: int | None = None
) -> Iterator[Expression]:
    """What follows from the sums of powers that fit y², 1/y, 1/y² and ln y.

    With an `angle`, its sine and cosine take its place, and y is tried too.
    """
    rows, powers = rough, [2, -1, -2, _LOGARITHM]
    if angle is not None:
        rows, powers = rows.with_waves(angle, centres[angle]), [1, 2, -1]
    for power in powers:
        if (raised := _raised(rows, power)) is None:
            return
        sums = PowerSums(raised)
        for size in range(1, (2 if power == _LOGARITHM else longest) + 1):
            sums.grow(size, 4, 0)
            if len(best := sums.ranked()[0]) < size:
                break
            if size > 1 or angle is not None:
                constants = sums.fit(best, sums.rows)[0]
                yield _undone(best, constants, power, angle, centres).tidied(every)


def _undone(
    found: Candidate, constants: Array, power: int, angle: int | None, centres: Array
) -> Expression:
    """The expression for y, given a sum of powers for that power of it."""
    inputs = len(centres)
    exponents, waves = np.split(found.exponents, [inputs], axis=1)
    if power == 1:
        root = Expression.of_powers(exponents, found.parities[:, :inputs], constants)
    else:
        function, outer = ("exp", 1) if power == _LOGARITHM else ("sum", 1 / power)
        root = Expression.constant(inputs).with_sum(function, np.array([0]), outer)
        for term, constant in zip(exponents, constants, strict=True):
            if function == "sum" or term.any():  # The outer constant takes in e^c.
                root = root.with_term(1, term, constant)
    for function, powers in zip(("sin", "cos"), waves.T, strict=False):
        assert angle is not None
        root = root.with_sum(function, np.arange(-len(found), 0), powers)
        unit = float(np.exp(centres[angle]))
        root = root.with_term(len(root.functions) - 1, np.eye(inputs)[angle], unit)
        root = root.keeping(np.roll(np.arange(len(root.owners)), 1))
    return root


def _raised(rows: Rows, power: int) -> Rows | None:
    """With a power of the target, on the rows clear of zero. None if too few are."""
    if power == 1:
        return rows
    sizes = rows.target * np.sign(np.median(rows.target))
    clear = np.flatnonzero(sizes * rows.weights > 0.1)
    if np.mean(sizes > 0) < 0.8 or len(clear) < noise.FEWEST_ROWS:
        return None
    rows, sizes = rows.select(clear), sizes[clear]
    # The logarithm is kept above zero, so that its size says something of its noise.
    target = 1 + np.log(sizes / sizes.min()) if power == _LOGARITHM else sizes**power
    errors = sizes ** (power - 1.0) / rows.weights
    return replace(rows, target=target, weights=noise.weights_for(target, errors))
