"""From a table to a formula, or to the reason why there is none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from nnmech.discovery.errors import NoFormulaError
from nnmech.discovery.formulas.formula import Formula
from nnmech.discovery.formulas.report import report
from nnmech.discovery.formulas.searching import noise
from nnmech.discovery.formulas.searching.doubts import (
    imitates,
    objection,
    search_from,
    unexplained,
)
from nnmech.discovery.formulas.searching.power_sums import PowerSums
from nnmech.discovery.formulas.searching.search import Search
from nnmech.discovery.formulas.searching.wild_rows import far_off, wild_rows
from nnmech.discovery.formulas.table import Table
from nnmech.discovery.formulas.terms import Product
from nnmech.nn.arrays import rms

_MOST_TERMS, _ROWS_PER_TERM = 6, 5
#: Errors that form a pattern tell about as much as this many independent ones.
_ROWS_IN_A_PATTERN = 30
#: The further random starts of a wider search.
_WIDER = 32
#: The RMS error allowed for rounding, in last digits. Rounding alone gives 1/√12.
_ROUNDING = 0.35


def find_formula(
    X: ArrayLike,
    y: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    max_terms: int = 4,
    tolerance: float = 0.0,
    relative_tolerance: float = 0.0,
) -> Formula:
    """Find the shortest formula that explains y down to its noise.

    It is a sum of products of powers, whose factors may also be roots, reciprocals,
    exponentials, logarithms, sines and cosines of such sums. Inputs that do not matter
    are left out, and the noise may be additive, relative or both. Do not standardise.
    The same rows always give the same formula.

    Print the result: it names any rivals that part ways with it outside the data, and
    any input that cannot go far beyond them. If the scatter is large or has a pattern,
    it is marked as an approximation instead.

    Args:
        X: The inputs, of shape (rows, inputs): at least 10 rows, at most 20 inputs.
        y: The target, of shape (rows,).
        names: One for each input. A data frame's column names serve if none are given.
        max_terms: The longest sum to try, at most 6.
        tolerance: For a target whose error is not random, such as a network's or a
            mesh's: take the shortest formula with an RMS error below this, in y's unit.
        relative_tolerance: The same, as a share of each row's target.

    Raises:
        nnmech.discovery.NoFormulaError: If no formula explains half of the
            variance or meets the tolerance, or a few rows contradict the others.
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

    longest = min(int(max_terms), len(table.rows) // _ROWS_PER_TERM)
    # Most guesses overflow or leave a function's domain, and are dropped for it.
    with np.errstate(all="ignore"):
        if tolerance or relative_tolerance:
            sums = table.start_within(tolerance / table.unit, relative_tolerance)
            search, rough = search_from(sums, table.centres, longest), False
            if objection(search):
                _widen(search, sums, longest)
        else:
            search, rough = _explain(table, longest)
        reason, wild = objection(search), wild_rows(search, longest)
        doubtful = rough or bool(reason or wild) or imitates(search)
        formula = report(table, search, doubtful)
        if not (reason or search.tolerance):
            # Writing it out refits it, which a few tiny values can lead astray.
            y, error = table.y / table.unit, formula.error / table.unit
            reason = unexplained(y, error, error / rms(y))
    if wild:
        raise NoFormulaError(
            "".join(f"row {row}, " for row in wild[:-1])
            + f"row {wild[-1]} (counting from 0) cannot be reconciled with the other "
            "rows. Mend or remove what is wrong, or measure more cases like it",
            formula,
        )
    if reason:
        raise NoFormulaError(
            f"no formula of up to {longest} terms explains the data. "
            f"The closest has an RMS error of {formula.error:.3g}, {reason}",
            formula,
        )
    return formula


def _explain(table: Table, longest: int) -> tuple[Search, bool]:
    """Search under noise of unknown kind. Also says if it leaves too much."""
    search = search_from(table.start(crossover=0.5), table.centres, longest)

    # Rounding is not random, so it can pass for a pattern or for a further term.
    fit, digit = search.best_fit(), noise.last_digit(table.rows.target)
    steps = (fit.predicted - fit.rows.target) / digit[: len(fit.rows)]
    if digit.all() and 0.01 < rms(steps) < 2:
        sums = table.start_within(_ROUNDING * digit)
        near = search_from(sums, table.centres, longest)
        if not objection(near):
            return near, False

    # High noise may be misfit. It, a pattern and an odd formula face wider searches.
    for crossover in 0.1, 1.0:
        fit = search.best_fit()
        odd = crossover < 1 and search.is_doubtful()
        if odd or rms(fit.residuals) > noise.LOW or fit.leaves_pattern:
            _widen(search, table.start(crossover), longest)
    fit = search.best_fit()
    if (
        fit.leaves_pattern
        and not objection(search)
        and not far_off(fit.residuals).any()
    ):
        return search.with_worth(min(1, _ROWS_IN_A_PATTERN / len(fit.rows))), True
    return search, rms(fit.residuals) > noise.HIGH


def _widen(search: Search, sums: PowerSums, longest: int) -> None:
    sums.run(longest, _WIDER)
    search.adopt(sums)
