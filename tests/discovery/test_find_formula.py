import numpy as np
import pandas as pd
import pytest

from nnmech import nn, reference
from nnmech.discovery import NoFormulaError, find_formula
from tests.discovery.handbook import (
    FORTY,
    FUNCTIONS,
    HELD_ASIDE,
    PRACTICE,
    RECOVERED,
    SEEN,
)
from tests.discovery.tables import exponents, noisy, uniform

NAMES = ["F", "L", "b", "h"]
BENDING = {"F": 1, "L": 1, "b": -1, "h": -2}


def chosen(laws, *names):
    return pytest.mark.parametrize(
        "law", [law for law in laws if law.name in names], ids=lambda law: law.name
    )


def run_printed(formula, X):
    columns = dict(zip(formula.symbols.values(), np.transpose(X), strict=True))
    return eval(str(formula), FUNCTIONS | columns)


@pytest.mark.parametrize("seed", range(5))
def test_bending_stress_from_noisy_rows(seed):
    formula = find_formula(*reference.sample(640, seed), NAMES)
    assert exponents(formula) == [BENDING]
    assert formula.terms[0].constant == pytest.approx(6, rel=0.005)


@pytest.mark.parametrize("seed", range(2))
def test_bending_stress_from_a_trained_network(seed):
    network = nn.Network([4, 8, 1], seed=seed)
    run = reference.fit(network, nn.LevenbergMarquardt(), epochs=100, patience=20)
    X = run.data.training.inputs
    formula = find_formula(X, run.predict(X), NAMES, tolerance=run.validation_rmse)
    assert exponents(formula) == [BENDING]
    assert formula.terms[0].constant == pytest.approx(6, rel=0.005)


@chosen(
    PRACTICE + SEEN,
    *("Hertz radius", "Timoshenko tip", "Morison", "von Mises", "projectile range"),
    *("pipe conduction", "block on a slope", "centre of mass", "water waves"),
)
def test_noisy_laws_hold_far_outside_the_data_and_print_as_fitted(law):
    X, y = law.sample(rows=200)
    formula, far = find_formula(X, y, list(law.ranges)), law.far_outside()
    predicted = formula.predict(far, extrapolate=True)
    assert law.error(predicted) < RECOVERED
    assert run_printed(formula, far) == pytest.approx(predicted, rel=1e-9)
    used = compile(law.expression, "law", "eval").co_names
    assert set(formula.ignored) == set(law.ranges) - set(used)


@chosen(PRACTICE, "Euler load", "Hall–Petch", "Ergun", "tube inertia", "Coriolis")
def test_clean_data_give_the_law_itself(law):
    formula = find_formula(*law.sample(level=0), list(law.ranges))
    assert law.error(formula.predict(law.far_outside())) < 1e-6
    for other in formula.by_size:
        shapes = [(term.powers, term.curves) for term in other.terms]
        assert len(set(shapes)) == len(shapes)


@chosen(HELD_ASIDE, "Herschel–Bulkley")
def test_a_sum_of_power_products_comes_without_brackets(law):
    formula = find_formula(*law.sample("additive"), list(law.ranges))
    assert sorted(exponents(formula), key=len) == [{"t": 1}, {"K": 1, "g": 0.6}]
    assert not formula.approximate


@pytest.mark.parametrize(("low", "high", "zero"), [(290, 296, 293.15), (100, 101, 100)])
def test_a_small_difference_of_large_numbers(low, high, zero):
    T = uniform(low, high, rows=100)
    assert str(find_formula(T, T - zero, ["T"])) == f"T - {zero}"


def test_terms_that_nearly_cancel_print_with_enough_digits():
    T = uniform(290, 296, rows=100)
    y = (T[:, 0] - 293.15) ** 2
    assert run_printed(find_formula(T, y, ["T"]), T) == pytest.approx(y, abs=1e-6)


def test_any_names_print_as_python():
    names = ["lambda", "h [mm]", "h_mm", "sqrt", "2nd\nrun", "µ"]
    X = uniform(1, 2, 6, rows=60)
    formula = find_formula(X, X.prod(axis=1), names)
    assert run_printed(formula, X) == pytest.approx(X.prod(axis=1))
    assert formula.symbols["h_mm"] == "h_mm"
    assert "# lambda_ is 'lambda'" in str(formula)


@pytest.mark.parametrize(
    ("law", "low", "high", "function"),
    [(lambda x: 1e9 * np.exp(-8000 / x), 300, 350, "exp"), (np.log10, 2, 6, "log")],
)
def test_a_curve_that_is_nearly_a_power_is_found(law, low, high, function):
    x = uniform(low, high, rows=100)[:, 0]
    formula = find_formula(x, noisy(law(x)), ["x"])
    assert [c.function for term in formula.terms for c in term.curves] == [function]
    assert formula.predict([2 * high], extrapolate=True) == pytest.approx(
        law(2 * high), rel=0.1
    )


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_units_do_not_matter(unit):
    X = uniform(1, 4, 2, rows=100)
    y = noisy(X[:, 0] / (1 + 0.7 * X[:, 1] ** 2))
    scaled = find_formula(X * [unit, 1 / unit], y * unit**2, ["a", "b"])
    expected = 3 * X[:, 0] / (1 + 6.3 * X[:, 1] ** 2) * unit**2
    assert scaled.predict(3 * X * [unit, 1 / unit]) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("law", "low", "high"),
    [
        (lambda a, b: 2 * a**3 * b, -5, -1),
        (lambda a, b: np.sqrt(-a) / b, -5, -1),
        (lambda a, b: 3 * np.abs(a) + b, -2, 2),
        (lambda a, b: b * np.exp(a), -3, -0.2),
        (lambda a, b: 2 * np.sign(a) + 0.7 * a, -2, 2),
        (lambda a, b: a / b, -2, 2),
        (lambda a, b: 9.81 + 0 * a, 1, 2),
    ],
)
def test_signs_and_constants(law, low, high):
    X = uniform(low, high, 2, rows=150)
    formula = find_formula(X, noisy(law(*X.T)), ["a", "b"])
    truth = law(*(4 * X).T)
    assert formula.support(1.5 * X).all()
    predicted = formula.predict(4 * X, extrapolate=True)
    assert np.median(np.abs(predicted / truth - 1)) < 0.01


def test_an_exponent_that_is_no_simple_fraction():
    X = uniform(1, 9)
    (term,) = find_formula(X, X[:, 0] ** np.pi, ["x"]).terms
    assert term.exponents["x"] == pytest.approx(np.pi, abs=1e-6)


def test_a_tolerance_accepts_the_shortest_approximation():
    X = uniform(0.01, 0.5)
    formula = find_formula(X, np.sin(X[:, 0]), ["x"], relative_tolerance=0.02)
    assert exponents(formula) == [{"x": 1}]
    with pytest.raises(NoFormulaError, match="tolerance"):
        find_formula(X, noisy(X[:, 0], 0.2), ["x"], tolerance=0.01, max_terms=1)


@pytest.mark.parametrize("form", ["{:.3g}", "{:.1f}"])
def test_rounded_results_on_a_grid_are_not_taken_for_a_pattern(form):
    grid = np.meshgrid(np.linspace(2, 9, 30), [3, 4, 5], [1, 2, 3, 4], [7])
    X = np.column_stack([axis.ravel() for axis in grid])
    y = [float(form.format(value)) for value in 7.3 * X[:, 0] ** 2 / X[:, 1]]
    assert exponents(find_formula(X, y, list("abcd"))) == [{"a": 2, "b": -1}]


def test_row_order_and_repeated_rows_change_nothing():
    X, y = reference.sample(200)
    again = np.random.default_rng(0).permutation(600) % 200
    assert find_formula(X[again], y[again], NAMES) == find_formula(X, y, NAMES)


def test_the_trade_off_shows_where_more_terms_stop_helping():
    X = uniform(1, 3, 2)
    formula = find_formula(X, noisy(X[:, 0] ** 2 + 4 / X[:, 1]), ["a", "b"])
    one, two, *longer = formula.trade_off.error
    assert one > 1.5 * two  # One term may hold a curve, so it gets quite near.
    assert min(longer) > 0.97 * two
    assert formula.by_size[1] == formula
    assert not formula.parting_rivals()


def test_data_frames_are_read_by_name():
    X, y = reference.sample(100)
    frame = pd.DataFrame(X, columns=NAMES)
    formula = find_formula(frame, pd.Series(y))
    assert formula.predict(frame[NAMES[::-1]]) == pytest.approx(formula.predict(X))
    with pytest.raises(ValueError, match="no column named F"):
        formula.predict(frame[NAMES[::-1]].rename(columns={"F": "load"}))


def test_a_series_brings_its_name_and_a_column_of_text_is_named():
    table = pd.DataFrame({"L": uniform(1, 2)[:, 0], "metal": "steel"})
    assert str(find_formula(table.L, table.L**2)) == "L**2"
    with pytest.raises(ValueError, match=r"column 'metal'.*steel"):
        find_formula(table, table.L)


def test_latex():
    X = uniform(1, 3, 3)
    y = 2e-7 * X[:, 0] ** (1 / 3) * X[:, 1] / X[:, 2] ** 2
    formula = find_formula(X, y, ["rho", "load_$N", "h"])
    expected = r"2 \times 10^{-7}\,\frac{{\rho}^{1/3}\,\text{load  N}}{h^{2}}"
    assert formula._repr_latex_() == rf"$\displaystyle {expected}$"


def test_a_target_of_zeros():
    assert str(find_formula(uniform(1, 2), np.zeros(300), ["x"])) == "0"


@pytest.mark.parametrize("text", ["(a + b)**2", "sqrt(b**2 + 3*a**2)"])
def test_constants_in_a_bracket_come_out_round_under_noise(text):
    X = uniform([3, 0.5, 1], [5, 2.5, 3], 3)
    y = eval(text, FUNCTIONS | dict(zip("abc", X.T, strict=True)))
    formula = find_formula(X, noisy(y), list("abc"))
    assert np.ptp(formula.predict(X) / y) < 1e-9
    assert formula.terms[0].constant == pytest.approx(1, rel=0.005)


@chosen(FORTY, "gravitational work")
def test_a_difference_keeps_one_constant_though_no_curve_is_sought(law):
    first, second = find_formula(*law.sample(), list(law.ranges)).terms
    assert first.constant == -second.constant
