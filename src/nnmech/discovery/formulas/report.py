"""The search's results, back in the user's names, units and signs."""

from dataclasses import replace
from itertools import repeat

import numpy as np

from nnmech.discovery.formulas.formula import Formula
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.expression import Expression
from nnmech.discovery.formulas.searching.expression_fit import Fit
from nnmech.discovery.formulas.searching.search import Scored, Search
from nnmech.discovery.formulas.table import Table
from nnmech.discovery.formulas.terms import Curve, Power, Product, with_constants
from nnmech.nn.arrays import Array

#: A formula is a rival if its score is within this many nats of the best.
_CLOSE = 3.0
#: Costs are a matter of taste, so one that is no longer may be this far behind.
_CLOSE_IF_AS_SHORT = 6.0
_MOST_RIVALS = 12


def report(table: Table, search: Search, approximate: bool) -> Formula:
    """The best formula, with its rivals and the best of each size."""
    best, *others = ranked = search.ranked()
    numbers = table.rows.numbers
    X, y = table.X[numbers], table.y[numbers]

    def write(scored: Scored) -> Formula:
        fit = Fit(scored.expression, replace(search.rows, weights=scored.weights))
        if len(search.rows) < len(table.rows):
            predicted = Fit(scored.expression, table.rows).predicted
            if np.isfinite(predicted).all():
                weights = noise.likeliest_weights(table.rows.target, predicted)
                fit = Fit(scored.expression, replace(table.rows, weights=weights))
        fit = fit.improved(10)
        fit = Fit(fit.expression.multiplied_out(), fit.rows)
        sizes = np.abs(fit.shapes * fit.constants[:, None]).sum(axis=1)
        form = fit.expression
        constants = form.constants * form.scales(table.centres)
        constants[form.leading] = np.sign(constants[form.leading])
        constants[form.owners == 0] *= table.unit
        terms = _terms(table, replace(form, constants=constants), 0, sizes)
        return Formula(table.names, terms, 0.0).measured_on(X, y)

    def is_close(other: Scored) -> bool:
        its, ours = other.expression, best.expression
        # An unusual exponent is in effect one more fitted constant.
        longer = its.size > ours.size + ours.unusual and its.length > ours.length
        # Within a tolerance the user has asked for the simplest, so taste decides.
        margin = _CLOSE if longer or search.tolerance else _CLOSE_IF_AS_SHORT
        return other.score < best.score + margin

    by_size = {s.expression.multiplied_out().length: s for s in reversed(ranked)}
    close = [] if approximate else list(filter(is_close, others))
    formula, longest = write(best), max(best.expression.length + 1, 4)
    forms = {_form(formula): formula}
    for rival in map(write, close[:_MOST_RIVALS]):
        forms.setdefault(_form(rival), rival)
    _, *rivals = forms.values()
    return replace(
        formula,
        by_size=tuple(
            write(by_size[size]) for size in sorted(by_size) if size <= longest
        ),
        approximate=approximate,
    ).with_rivals(rivals, X)


def _form(formula: Formula) -> frozenset[Product]:
    """The same for the same terms, whatever their order and their constants."""
    return frozenset(with_constants(formula.terms, repeat(1.0)))


def _terms(table: Table, form: Expression, s: int, sizes: Array) -> tuple[Product, ...]:
    """The terms of one sum. Those of the formula itself come largest first."""
    members = form.members[s]
    order = np.argsort(-sizes[members]) if s == 0 else slice(None)
    return tuple(_term(table, form, t, sizes) for t in members[order])


def _term(table: Table, form: Expression, t: int, sizes: Array) -> Product:
    constant, odd = float(form.constants[t]), form.odd[t]
    exponents, outer = np.split(form.exponents[t], [form.inputs])
    powers = []
    for j in np.flatnonzero(
        (exponents != 0) | odd[: form.inputs] & table.rows.has_negative
    ):
        exponent, kind = float(exponents[j]), "plain"
        if table.rows.has_negative[j] and exponent % 2 != odd[j]:
            kind = "odd" if odd[j] else "even"
        elif table.flips[j] < 0 and exponent % 1:
            kind = "even"
        elif table.flips[j] < 0:
            constant *= (-1) ** int(exponent)
        powers.append(Power(table.names[j], exponent, kind))
    curves = (
        Curve(form.functions[s], _terms(table, form, int(s), sizes), float(outer[s]))
        for s in np.flatnonzero(outer)
    )
    return Product(constant, tuple(powers), tuple(curves), not form.fixed[t])
