"""Guesses at what an expression lacks: a curve as a factor, or one more term.

How much of the residual each tabulated curve would explain is one matrix product, and
only the best are fitted.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from nnmech.discovery.formulas.searching.curves import Curves
from nnmech.discovery.formulas.searching.expression import (
    Expression,
)
from nnmech.discovery.formulas.searching.expression_fit import Fit
from nnmech.nn.arrays import Array

_MOST_SUMS = 4
#: How many guesses are fitted, and how many of them may use the same function.
_GUESSES, _OF_A_KIND = 10, 3
#: How many new terms, exchanges and kinds of curve are followed up.
_FEW = 5
#: What is left is mostly misfit, not noise, so the rows count as only so many.
_WORTH = 40
#: The gain in nats, the kind of change, and what makes it. Few are ever made.
_Guess = tuple[float, str, Callable[[], Expression]]


def changes(fit: Fit, curves: Curves, longest: int) -> list[Expression]:
    """The likeliest ways to extend an expression. No sum passes `longest` terms."""
    expression, slopes = fit.form, fit.slopes(fit.movable)
    if not np.isfinite(slopes @ slopes.T).all():
        return []
    limits = [longest] + [max(longest, 2)] * _MOST_SUMS
    room = [s for s, terms in enumerate(expression.members) if len(terms) < limits[s]]
    chosen = _best(_new_terms(fit, curves, slopes, room), _FEW)
    for s in range(1, len(expression.functions)):
        chosen += _best(_exchanges(fit, curves, slopes, expression.inputs + s), _FEW)
    if len(expression.functions) == 1:
        used = np.flatnonzero((fit.movable & (fit.exponents != 0)).any(axis=0))
        exchanges = (_exchanges(fit, curves, slopes, int(j)) for j in used)
        chosen += _best(chain.from_iterable(exchanges), _FEW)
    if len(expression.functions) < _MOST_SUMS:
        factors = [
            *_factors(fit, curves, slopes),
            *_curved_terms(fit, curves, slopes, room),
        ]
        chosen += _best(factors, _GUESSES) + _powers_of_the_whole(fit)
    return [change.tidied(fit.rows) for change in chosen]


def _new_terms(
    fit: Fit, curves: Curves, slopes: Array, room: list[int]
) -> Iterator[_Guess]:
    """A power product, alone or times a term or a curve, as a term of some sum."""
    form = fit.expression
    # With the exponents held as well as free: over a narrow range they mimic much.
    spans = _basis(slopes), _basis(slopes[: form.size])
    columns = np.eye(form.exponents.shape[1])
    for s in room:
        deeper = columns[form.inputs + s + 1 :]
        bases = np.vstack([0 * columns[0], form.exponents[form.members[s]], deeper])
        for base, span in product(np.unique(bases, axis=0), (0, 1)):
            gains, constants = _screen(
                curves.products,
                curves.products**2,
                fit.influence[s] * _values(fit, base),
                spans[span],
                fit.residuals,
            )
            best = int(np.argmax(gains - curves.costs))
            powers = base + np.pad(curves.powers[best], (0, len(form.functions)))
            # The other constants have yet to make way, so begin with a part.
            change = partial(form.with_term, s, powers, 0.1 * constants[best])
            yield gains[best] - curves.costs[best], str(span), change


def _factors(fit: Fit, curves: Curves, slopes: Array) -> Iterator[_Guess]:
    """A power of a curve as a factor of one term, or of the whole formula."""
    form, outer = fit.expression, fit.form.members[0]
    # In logarithms a factor of the whole is linear, however large.
    ratios = np.nan_to_num(fit.rows.target / fit.predicted, posinf=0, neginf=0)
    ratios[np.abs(ratios) > 1e6] = 0
    part = fit.parts[outer].sum(axis=0) * ratios
    residuals = part * np.log(np.abs(ratios) + 1e-30)
    yield from _multiply(fit, curves, form, outer, part, slopes * ratios, residuals)
    for t in np.flatnonzero(~form.leading & ((form.owners > 0) | (len(outer) > 1))):
        term = np.array([t])
        yield from _multiply(
            fit, curves, form, term, fit.parts[t], slopes, fit.residuals
        )


def _exchanges(
    fit: Fit, curves: Curves, slopes: Array, column: int
) -> Iterator[_Guess]:
    """A curve in the place of another or of an input: the source of most rivals."""
    form, s = fit.expression, column - fit.form.inputs
    powers, logs = form.exponents[:, column], fit.logs[column].clip(-14)
    users, exponents = np.flatnonzero(powers), form.exponents.copy()
    exponents[:, column] = 0
    terms, columns = np.nonzero(fit.movable)
    stays = np.append(
        form.owners[~form.fixed] != s,
        (form.owners[terms] != s) & (columns != column),
    )
    constants = form.constants * np.exp(powers * logs.mean())
    yield from _multiply(
        fit,
        curves,
        replace(form, exponents=exponents, constants=constants),
        users,
        fit.parts[users].sum(axis=0),
        slopes * stays[:, None],
        fit.residuals + powers @ fit.parts * (logs - logs.mean()),
    )


def _multiply(
    fit: Fit,
    curves: Curves,
    form: Expression,
    terms: NDArray[np.intp],
    part: Array,
    slopes: Array,
    residuals: Array,
) -> Iterator[_Guess]:
    """The best factors for some terms, whose weighted value is `part`."""
    # Exponents of inputs with a sign or a zero can move too, if by whole steps.
    stiff = np.flatnonzero(~fit.movable[terms, : form.inputs].any(axis=0))
    known = np.vstack([part * fit.rows.logs[stiff], slopes])
    if not np.isfinite(known @ residuals).all():
        return

    def shifted(entry: int) -> tuple[Expression, float]:
        """With its exponents making way for an entry, and the power that suits that."""
        columns = np.vstack([part * curves.logs[entry], known])
        lengths = np.linalg.norm(columns, axis=1) + 1e-200
        moves = np.linalg.lstsq(columns.T / lengths, residuals, 1e-5)[0] / lengths
        moves = np.where(lengths > 1e-100, moves, 0)
        exponents = form.exponents.copy()
        exponents[np.ix_(terms, stiff)] += moves[1 : 1 + len(stiff)]
        exponents[fit.movable] += moves[len(moves) - fit.movable.sum() :]
        steps = np.where(fit.signed, 1, 0.5)
        exponents = np.round(exponents / steps) * steps
        zero = np.flatnonzero(fit.rows.has_zero)
        exponents[:, zero] = exponents[:, zero].clip(0)
        return replace(form, exponents=exponents), moves[0]

    def with_factor(entry: int) -> Expression:
        changed, power = shifted(entry)
        return curves.attach(changed, terms, entry, power)

    def with_ratio(entry: int) -> Expression:
        """The ratio of two sums that has the same slope and curvature."""
        (changed, power), (*_, which, scale) = shifted(entry), curves.entries[entry]
        for side in 1, -1:
            new, k = len(changed.functions), scale * (1 + side * power) / 2
            changed = changed.with_sum("sum", terms, side)
            changed = changed.with_term(new, np.zeros(0), 1)
            changed = changed.with_term(new, curves.powers[which], k)
        return changed

    gains, _ = _screen(curves.logs, curves.squares[1], part, _basis(known), residuals)
    for gain, entry in curves.leaders(gains, _FEW):
        function = curves.entries[entry][0]
        yield gain, function, partial(with_factor, entry)
        if function == "sum" and len(form.functions) < _MOST_SUMS:
            yield gain - 1, "ratio", partial(with_ratio, entry)


def _curved_terms(
    fit: Fit, curves: Curves, slopes: Array, room: list[int]
) -> Iterator[_Guess]:
    """A new term: a curve times a term that is there already, or times an input."""
    form, basis = fit.expression, _basis(slopes)

    def with_curved_term(s: int, base: Array, entry: int, size: float) -> Expression:
        longer = form.with_term(s, base, 0.3 * size)
        return curves.attach(longer, np.array([len(form.owners)]), entry, 1)

    for s in room:
        bases = form.exponents[form.members[s]]
        bases[:, form.inputs :] = 0
        if s == 0:
            single = np.eye(form.inputs, bases.shape[1])[:6]
            bases = np.vstack([bases, 0 * single[0], single])
        for base in np.unique(bases, axis=0):
            factor = fit.influence[s] * _values(fit, base)
            gains, constants = _screen(
                curves.values, curves.squares[0], factor, basis, fit.residuals
            )
            for gain, entry in curves.leaders(gains, _FEW):
                longer = partial(with_curved_term, s, base, entry, constants[entry])
                # A further constant has to pay for itself.
                yield gain - 3, curves.entries[entry][0], longer


def _best(guesses: Iterable[_Guess], count: int) -> list[Expression]:
    chosen, kinds = [], Counter[str]()
    for _, kind, change in sorted(guesses, key=lambda guess: -guess[0]):
        kinds[kind] += 1
        if kinds[kind] <= _OF_A_KIND:
            chosen.append(change)
    return [make() for make in chosen[:count]]


def _powers_of_the_whole(fit: Fit) -> list[Expression]:
    """a + b read as the start of a/(1 − b/a) or of a·√(1 + 2b/a)."""
    form = fit.expression
    outer = form.members[0]
    first = outer[
        np.abs(fit.shapes[outer] * form.constants[outer, None]).sum(1).argmax()
    ]
    if len(outer) == 1 or form.exponents[first, form.inputs :].any():
        return []
    others = outer[outer != first]
    exponents, constants = form.exponents.copy(), form.constants.copy()
    exponents[others] -= exponents[first]
    # The new sum uses the old ones, so it has to come before them.
    owners = form.owners + (np.arange(len(constants)) != first)
    changes = []
    for power in -1, 0.5:
        constants[others] = form.constants[others] / form.constants[first] / power / 2
        widened = np.insert(exponents, form.inputs + 1, 0, axis=1)
        widened[first, form.inputs + 1] = power
        change = Expression(
            ("sum", *form.functions),
            owners,
            widened,
            np.zeros(widened.shape, bool),
            constants.copy(),
            form.fixed,
        ).with_term(1, np.zeros(0), 1.0)
        changes.append(change.keeping(np.roll(np.arange(len(owners) + 1), 1)))
    return changes


def _values(fit: Fit, exponents: Array) -> Array:
    signs = 1 - 2 * ((exponents % 2 == 1) @ fit.negative % 2)
    return np.asarray(signs * np.exp(np.minimum(exponents @ fit.logs, 150)))


def _basis(slopes: Array) -> Array:
    """Orthonormal rows that span what the present parameters can already change."""
    lengths = np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-200
    _, strengths, axes = np.linalg.svd(slopes / lengths, full_matrices=False)
    return np.asarray(axes[strengths > 1e-6])


def _screen(
    table: Array, squares: Array, factor: Array, basis: Array, residuals: Array
) -> tuple[Array, Array]:
    """The nats that each row of a table gains, times `factor`, and its constant."""
    size = np.abs(factor).max() + 1e-200
    left = residuals - basis @ residuals @ basis
    along = (np.vstack([left, basis]) * factor / size).astype(table.dtype) @ table.T
    length = squares @ ((factor / size) ** 2).astype(table.dtype)
    new = length - np.einsum("ij,ij->j", along[1:], along[1:])
    constants = along[0] / (
        new.clip(0) + 30 * np.finfo(table.dtype).eps * length + 1e-30
    )
    share = constants * along[0] / (residuals @ residuals + 1e-30)
    unexplained = (left @ left) / (residuals @ residuals + 1e-30) - share
    gains = -_WORTH / 2 * np.log(np.fmax(unexplained, 1e-6))
    return np.where(np.isfinite(share), gains, -np.inf), constants / size
