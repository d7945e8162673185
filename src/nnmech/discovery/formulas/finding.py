"""From a table to a formula, or to the reason why there is none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery.errors import NoFormulaError
from nnmech.discovery.formulas import noise
from nnmech.discovery.formulas.fitting import EXACT
from nnmech.discovery.formulas.formula import Formula, Product
from nnmech.discovery.formulas.report import report
from nnmech.discovery.formulas.search import Search
from nnmech.discovery.formulas.series import imitated_curve
from nnmech.discovery.formulas.table import FEWEST_ROWS, Table
from nnmech.nn.arrays import rms

_MOST_TERMS = 6
#: Scatter above this share of the target is too much to be put down to noise.
_HIGHEST_NOISE = 0.25
#: Scatter below this share, with no pattern in it, is believed at once.
_LOW_NOISE = 0.03
#: The further random starts of a wider search.
_WIDER = 32


def find_formula(
    X: ArrayLike,
    y: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    max_terms: int = 4,
    tolerance: float = 0.0,
    relative_tolerance: float = 0.0,
) -> Formula:
    """Find the shortest sum of products of powers that explains y down to its noise.

    Exponents may be negative or fractional, inputs that do not matter are left out,
    and the noise may be additive, relative or both. Units play no part, so do not
    standardise. The same rows always give the same formula.

    Args:
        X: The inputs, of shape (rows, inputs): at least 10 rows, at most 20 inputs.
        y: The target, of shape (rows,).
        names: One for each input. A data frame's column names serve if none are given.
        max_terms: The longest sum to try, at most 6.
        tolerance: For a target whose error is not random, such as a network's or a
            mesh's: take the shortest formula with an RMS error below this, in y's unit.
        relative_tolerance: The same, as a share of each row's target.

    Raises:
        nnmech.discovery.NoFormulaError: If no such formula explains the data.
        ValueError: If the data have the wrong shape or hold NaN, or a setting is bad.

    Examples:
        >>> import numpy as np
        >>> from nnmech.discovery import find_formula
        >>> X = np.random.default_rng(0).uniform(1, 5, (50, 4))
        >>> F, L, b, h = X.T
        >>> find_formula(X, 6 * F * L / (b * h**2), ["F", "L", "b", "h"])
        6*F*L/(b*h**2)
    """
    table = Table(X, y, names)
    if max_terms not in range(1, _MOST_TERMS + 1):
        raise ValueError(f"max_terms must be from 1 to {_MOST_TERMS}, not {max_terms}")
    if not (0 <= tolerance < np.inf and 0 <= relative_tolerance < 1):
        raise ValueError(
            "tolerance must be zero or positive, and relative_tolerance a share "
            f"below 1; they are {tolerance} and {relative_tolerance}"
        )
    if not table.y.any():
        return Formula(table.names, (Product(0.0, ()),), 0.0)

    longest = min(int(max_terms), len(table.rows) // 5)
    if tolerance or relative_tolerance:
        search = table.start_within(tolerance / table.unit, relative_tolerance)
        objection = _run(search, longest) and _run(search, longest, _WIDER)
    else:
        search, objection = _explain(table, longest)
    formula = report(table, search)
    if objection:
        raise NoFormulaError(
            f"no formula of up to {longest} terms explains the data down to the noise. "
            f"The closest has an RMS error of {formula.error:.3g}, {objection}",
            formula,
        )
    return formula


def _explain(table: Table, longest: int) -> tuple[Search, str]:
    """Search under noise of unknown kind. Also returns any objection to the result."""
    search = table.start(crossover=0.5)
    objection = _run(search, longest)

    # Rounding is not random, so it can pass for a pattern or for a further term.
    digit = noise.last_digit(table.rows.target)
    if digit.all():
        error = rms(search.residuals() / digit[: len(search.rows)])
        if 0.01 < error < 2 and not _run(
            near := table.start_within(0.35 * digit), longest
        ):
            return near, ""

    # High noise may be misfit. It and a refusal have to survive wider searches.
    for crossover in 1.0, 0.1:
        error = rms(search.residuals() * search.rows.weights)
        if objection or error > _LOW_NOISE:
            other = table.start(crossover)
            verdict = _run(other, longest, _WIDER)
            if other.evidence > search.evidence:
                search, objection = other, verdict
    return search, objection


def _run(search: Search, longest: int, extra_starts: int = 0) -> str:
    """Add terms until one more does not help. Returns any objection to the result."""
    for size in range(1, longest + 1):
        scattered = extra_starts + 4 if size > 1 else extra_starts
        search.grow(size, 5 + extra_starts // 4, scattered)
        if size > 1 and len(search.ranked()[0]) == size:
            search.shrink(size - 1)
        for _ in range(3):
            changed = search.reweigh()
            search.polish()
            if not changed:
                break
        if len(search.ranked()[0]) < size < longest and not _objection(search):
            return ""
    return _objection(search)


def _objection(search: Search) -> str:
    """Why the best formula so far will not do; empty if it will."""
    rows, best = search.rows, search.ranked()[0]
    residuals = search.residuals() * rows.weights
    error = rms(residuals)
    if search.tolerance:
        return "" if error <= search.tolerance else "which is outside the tolerance"
    if curve := imitated_curve(search, best):
        return (
            f"but it only imitates something like {curve}, and would leave it outside "
            "the data. Add that as an input, or give a tolerance to accept it"
        )
    if error < 3 * EXACT:
        return ""
    parts = search.fit(best, rows)[1]
    if (row := noise.outlier(residuals, parts * rows.weights)) is not None:
        return (
            f"and row {rows.numbers[row]} (counting from 0) disagrees with the others. "
            "Mend or remove it, or add more rows like it"
        )
    used = (best.exponents != 0).any(axis=0) | (best.parities != 0).any(axis=0)
    relevant = np.append(used if used.any() else ~used, False)
    coordinates = np.vstack([rows.signs * np.exp(rows.logs), parts.sum(axis=0)])
    informative = residuals != 0
    if informative.sum() >= FEWEST_ROWS and noise.has_pattern(
        residuals[informative], coordinates[:, informative], relevant
    ):
        return (
            "and what it leaves is a pattern. Add an input such as a difference, a "
            "logarithm or a sine, or give a tolerance if an approximation will do"
        )
    plain = rms(search.residuals())
    if max(error, plain / rms(rows.target) / 2) > _HIGHEST_NOISE:
        return "too much to be noise. An input may be missing"
    return ""
