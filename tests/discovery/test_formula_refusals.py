"""Tables that get no formula."""

import pickle

import numpy as np
import pytest

from nnmech.discovery import NoFormulaError, find_formula
from tests.discovery.tables import noisy, uniform


def test_noise_alone_is_refused():
    y = np.random.default_rng(2).normal(size=100)
    with pytest.raises(NoFormulaError, match="half of the variance") as refusal:
        find_formula(uniform(0.1, 3, rows=100), y, ["x"], max_terms=2)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert copy.closest.trade_off.error.min() > 0


@pytest.mark.parametrize("seed", [1, 2])
def test_zeros_with_rounding_errors_do_not_make_the_whole_formula_zero(seed):
    random = np.random.default_rng(seed)
    F, angle = random.uniform(10, 100, 60), random.choice([0.0, 45, 90], 60)
    X, y = np.column_stack([F, angle]), F * np.cos(np.radians(angle)) ** 2
    with pytest.raises(NoFormulaError, match="half of the variance"):
        find_formula(X, y, ["F", "a"])
    rounded = find_formula(X, y.round(10), ["F", "a"])
    assert rounded.predict(X) == pytest.approx(y, abs=1e-6)


def mistyped(rows, factors):
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(1, 5, 60), random.uniform(1, 3, 60)])
    y = X[:, 0] * X[:, 1] ** 2 * random.normal(1, 0.01, 60)
    y[rows] *= factors
    return X, y


# A pole can meet row 3, and a steep power row 2.
@pytest.mark.parametrize(("row", "factor"), [(3, 10), (2, 10), (3, -1), (9, 1.5)])
def test_a_mistyped_row_is_named(row, factor):
    with pytest.raises(NoFormulaError, match=f"^row {row} "):
        find_formula(*mistyped(row, factor), ["a", "b"])


def test_mistyped_rows_do_not_hide_each_other():
    with pytest.raises(NoFormulaError, match=r"^row 3, row 17, row 30 "):
        find_formula(*mistyped([3, 17, 30], [10, 0.1, 10]), ["a", "b"])


def test_a_lone_row_far_away_is_no_mistake():
    x = np.append(uniform(1, 2, rows=30), 40)
    formula = find_formula(x, noisy(x + 0.004 * x**3), ["x"])
    assert formula.predict([40]) == pytest.approx(296, rel=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ["a"]}, r"shape \(rows, 1\)"),
        ({"names": ["a", "a"]}, "name of its own"),
        ({"names": None}, "name of its own"),
        ({"y": np.ones(7)}, "300 rows but y has 7"),
        ({"y": np.r_[1, np.nan, np.ones(298)]}, "y, row 1: NaN"),
        ({"X": np.ones((300, 2))}, "10 different rows"),
        ({"X": np.ones((300, 21)), "names": None}, "1 to 20 inputs, not 21"),
        ({"max_terms": 0}, "max_terms"),
        ({"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_input(change, message):
    good = {"X": uniform(1, 2, 2), "y": np.ones(300), "names": ["a", "b"]}
    with pytest.raises(ValueError, match=message):
        find_formula(**good | change)


@pytest.mark.parametrize("seed", range(6))
def test_awkward_tables_give_a_finite_formula_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([10, 14, 60])
    makers = [
        lambda: random.integers(0, 2, rows),
        lambda: random.integers(-2, 3, rows),
        lambda: np.zeros(rows),
        lambda: np.full(rows, -3.0),
        lambda: 10 ** random.uniform(-12, 12, rows),
        lambda: random.normal(size=rows),
        lambda: np.eye(rows)[0],
    ]
    columns = [makers[k]() for k in random.integers(len(makers), size=3)]
    X = np.column_stack([random.uniform(1, 2, rows), *columns[:2]])
    try:
        formula = find_formula(X, columns[2] * X[:, seed % 2], list("abc"), max_terms=2)
    except NoFormulaError as refusal:
        formula = refusal.closest
    assert np.isfinite(formula.predict(X)).all()
