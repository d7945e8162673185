"""The search's results, back in the user's names, units and signs."""

from dataclasses import replace

import numpy as np

from nnmech.discovery.formulas import noise
from nnmech.discovery.formulas.formula import Formula, Power, Product
from nnmech.discovery.formulas.search import Candidate, Search
from nnmech.discovery.formulas.table import Table
from nnmech.nn.arrays import Array, rms


def report(table: Table, search: Search) -> Formula:
    """The best formula, with its rivals and the best of each size."""
    best, *others = search.ranked()
    rows = search.all_rows
    if not search.tolerance:
        constants, _ = search.fit(best, search.rows)
        predicted = constants @ rows.values(best.exponents, best.parities)
        rows = replace(rows, weights=noise.likeliest_weights(rows.target, predicted))
    sizes = sorted({*map(len, search.tried.values())})
    rivals = [other for other in others[:5] if other.score < best.score + 3]

    def write(candidate: Candidate) -> Formula:
        constants, parts = search.fit(candidate, rows)
        order = np.argsort(-np.abs(parts).sum(axis=1))
        terms = (
            _term(table, constants[k], candidate.exponents[k], candidate.parities[k])
            for k in order
        )
        error = rms(parts.sum(axis=0) - rows.target)
        return Formula(table.names, tuple(terms), float(error * table.unit))

    return replace(
        write(best),
        by_size=tuple(write(search.ranked(size)[0]) for size in sizes),
        rivals=tuple(map(write, rivals)),
    )


def _term(table: Table, constant: float, exponents: Array, parities: Array) -> Product:
    """One term of the search, back in the user's units and signs."""
    with np.errstate(over="ignore"):
        constant *= np.exp(np.log(table.unit) - exponents @ table.centres)
    powers = []
    for j in np.flatnonzero((exponents != 0) | (parities != 0)):
        exponent, form = float(exponents[j]), "plain"
        if table.rows.has_negative[j] and exponent % 2 != parities[j] % 2:
            form = "odd" if parities[j] == 1 else "even"
        elif table.flips[j] < 0 and exponent % 1:
            form = "even"
        elif table.flips[j] < 0:
            constant *= (-1) ** int(exponent)
        powers.append(Power(table.names[j], exponent, form))
    return Product(float(constant), tuple(powers))
