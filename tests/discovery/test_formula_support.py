"""Where a formula answers, and how new rows change that."""

from itertools import product

import numpy as np
import pytest

from nnmech import measurements, reference
from nnmech.discovery import find_formula
from tests.discovery.handbook import MILD
from tests.discovery.tables import exponents, noisy, uniform


def test_refitting_takes_the_constants_from_the_new_rows():
    X = uniform(1, 30, 2)
    biased = find_formula(X, 2.2 * X[:, 0] ** 3 - 4 / X[:, 1], ["a", "b"])
    terms = np.column_stack([X[:, 0] ** 3, 1 / X[:, 1]])
    truth = terms @ [2, -5]
    refitted = biased.refit(X, noisy(truth))
    # Least squares that is told the true size of each row's noise.
    best = np.linalg.lstsq(terms / truth[:, None], noisy(truth) / truth)[0]
    assert exponents(refitted) == exponents(biased)
    assert [t.constant for t in refitted.terms] == pytest.approx(best, rel=0.01)
    with pytest.raises(ValueError, match="cannot fix"):
        biased.refit(X[:1], [1.0])


@pytest.mark.parametrize("power", [3, 2.1])
def test_refitting_to_another_law_gives_an_approximation(power):
    X = uniform(1, 3, 2, rows=100)
    formula = find_formula(X, X[:, 0] * X[:, 1] ** 2, ["F", "L"])
    assert not formula.refit(X, noisy(X[:, 0] * X[:, 1] ** 2)).approximate
    assert formula.refit(X, noisy(X[:, 0] * X[:, 1] ** power)).approximate


def test_refitting_keeps_only_the_rivals_that_the_new_rows_allow():
    X = uniform(1, 3, 3, rows=60)
    squares = X[:, [0, 1, 1]]
    formula = find_formula(squares, noisy(X[:, 0] / X[:, 1] ** 3), ["M", "b", "h"])
    own = noisy(formula.predict(X, extrapolate=True))
    assert formula.refit(X, own).support(3 * X).all()
    assert not formula.refit(squares[:1], [1.0]).support([[2, 1, 3]])
    rival = noisy(formula.parting_rivals()[0].predict(X))
    assert not formula.refit(X, rival).support([[2, 1, 3]])


def test_refitting_reaches_the_constants_inside_curves():
    x = uniform(0, 3)[:, 0]
    formula = find_formula(x, 5 * np.exp(-0.7 * x), ["x"])
    assert str(formula.refit(x, 6 * np.exp(-0.8 * x))) == "6*exp(-0.8*x)"


def test_rivals_are_printed_and_stop_predictions_where_they_part_ways():
    X = uniform(1, 3, 2, rows=60)[:, [0, 1, 1]]  # Square sections only.
    formula = find_formula(X, noisy(X[:, 0] / X[:, 1] ** 3), ["M", "b", "h"])
    assert "cannot tell" in str(formula)
    assert formula.support([[9, 8, 8], [2, 1, 3]]).tolist() == [True, False]
    with pytest.raises(ValueError, match=r"row 0.*b = 1, h = 3.*extrapolate=True"):
        formula.predict([[2, 1, 3]])
    assert formula.predict([[2, 1, 3]], extrapolate=True) > 0
    assert not formula.refit(X, noisy(2 * X[:, 0] / X[:, 1] ** 3)).support([[2, 1, 3]])


def test_a_law_that_cannot_be_written_is_not_relied_on_far_outside():
    x = uniform(0.1, 1.2, rows=150)[:, 0]
    formula = find_formula(x, noisy(np.arctan(3 * x)), ["x"])
    far = np.array([0.003, 0.02, 4, 12, 40])
    wrong = (
        np.abs(formula.predict(far, extrapolate=True) / np.arctan(3 * far) - 1) > 0.2
    )
    assert not (wrong & formula.support(far)).any()
    assert formula.support(x).all()


@pytest.mark.parametrize(
    "law",
    [
        lambda x: np.minimum(200 * x, 225 + 20 * x),
        lambda x: np.maximum(5 * x, 55 * x - 50),
    ],
    ids=["yield", "stop"],
)
def test_a_corner_is_not_passed_off_as_a_smooth_law(law):
    random = np.random.default_rng(0)
    x = random.uniform(0.1, 3, 30)
    formula = find_formula(x, law(x) * random.normal(1, 0.02, 30), ["x"])
    far = np.linspace(4, 9, 6)
    wrong = np.abs(formula.predict(far, extrapolate=True) / law(far) - 1) > 0.2
    assert "#" in str(formula)
    assert not (wrong & formula.support(far)).any()


def test_true_laws_are_not_taken_for_imitations():
    tables = (reference.sample(60, seed) for seed in range(20))
    assert not any(find_formula(*table, list("FLbh")).approximate for table in tables)


@pytest.mark.parametrize("side", [1, -1])
def test_a_square_is_not_carried_to_a_sign_that_was_never_seen(side):
    X = side * uniform(1, 5, 2, rows=40)
    drag = find_formula(X, X[:, 0] * X[:, 1] * np.abs(X[:, 1]), ["c", "v"])
    cases = side * np.array([[9, 9], [-9, 9], [9, -9]])
    assert drag.support(cases).tolist() == [True, True, False]
    with pytest.raises(ValueError, match=r"sign\(v\)"):
        drag.predict(cases)


def test_an_approximation_answers_for_more_rows_like_its_own():
    X = uniform(10, 50, 2, rows=100)
    formula = find_formula(X, noisy(X[:, 0] ** 2 / X[:, 1], 0.15), ["a", "b"])
    assert formula.approximate
    assert formula.support([[10, 50], [50, 10]]).all()
    assert not formula.support([[8, 30], [30, 55]]).any()


def test_measured_crack_growth_gets_a_power_law_for_its_range_only():
    steps = measurements.virkler().groupby("specimen").rolling(2)
    length = steps.crack_mm.mean().dropna()
    spans = (steps.max() - steps.min()).dropna()
    rate = spans.crack_mm / spans.kilocycles
    formula = find_formula(length, rate, ["a"], max_terms=2)
    slope = np.polyfit(np.log(length), np.log(rate), 1)[0]
    assert exponents(formula) == [{"a": pytest.approx(slope, abs=0.1)}]
    actual = np.std(rate / formula.predict(length))
    assert formula.scatter == pytest.approx(actual, rel=0.2)
    assert f"a from {length.min():g} to {length.max():g}" in str(formula)
    with pytest.raises(ValueError, match="holds only for a from"):
        formula.predict([2 * length.max()])


def test_a_step_is_only_approximated():
    x = uniform(0.1, 3, rows=100)[:, 0]
    assert find_formula(x, noisy(x + (x > 2)), ["x"], max_terms=1).approximate


def test_a_narrow_range_leaves_rivals():
    X = uniform(1, 1.02, rows=40)
    assert find_formula(X, noisy(X[:, 0] ** 2.5), ["x"]).rivals


def test_predicting_where_there_is_no_value():
    X = uniform(1, 4)
    with pytest.raises(ValueError, match=r"row 1.*x = -4"):
        find_formula(X, np.sqrt(X), ["x"]).predict([[4], [-4]])


@pytest.mark.parametrize("idle", [0, 3])
def test_an_approximation_refuses_a_new_combination_of_familiar_values(idle):
    def band(seed):
        X = uniform(1, 5, 2 + idle, rows=150, seed=seed)
        X[:, 1] = X[:, 0] * uniform(0.95, 1.05, rows=150, seed=seed + 1)[:, 0]
        return X

    X, names = band(0), list("bhpqr")[: 2 + idle]
    formula = find_formula(X, noisy(X[:, 0] * X[:, 1] ** 2, 0.15), names, max_terms=1)
    assert formula.approximate
    assert formula.support(X).all()
    assert formula.support(band(2)).mean() > 0.97
    slabs = np.pad([[4, 1.5], [2, 3]], [(0, 0), (0, idle)], constant_values=3)
    assert not formula.support(slabs).any()
    with pytest.raises(ValueError, match="no row has such a combination"):
        formula.predict(slabs)
    box = uniform(1, 5, 2 + idle, rows=150)
    assert formula.refit(box, box[:, 0] * box[:, 1] ** 2).support(slabs).all()


def test_an_approximation_answers_between_set_levels():
    X = np.array(list(product([1, 1.5, 2], [1, 2, 4], [3, 5, 7, 9])) * 3, float)
    formula = find_formula(X, noisy(X.prod(axis=1), 0.15), list("abc"), max_terms=1)
    assert formula.approximate
    assert formula.support(uniform([1, 1, 3], [2, 4, 9], 3)).all()


def test_a_correction_that_passes_for_an_exponent_limits_its_input():
    def centre_crack(a):
        return np.sqrt(np.pi * a / np.cos(np.pi * a / 100))

    a, far = uniform(5, 15, rows=80, seed=1)[:, 0], np.linspace(0.1, 45, 200)
    formula = find_formula(a, noisy(centre_crack(a), 0.02), ["a"])
    assert exponents(formula) == [{"a": pytest.approx(0.55, abs=0.03)}]
    assert "could hide a correction, so it holds only for\n#   a from" in str(formula)
    misses = np.abs(formula.predict(far, extrapolate=True) / centre_crack(far) - 1)
    assert misses[formula.support(far)].max() < 0.15 < 0.5 < misses.max()
    assert formula.support([4, 20]).all()


@pytest.mark.parametrize(
    ("low", "high", "power", "asked"),
    [(5, 40, 3.2, [2, 120]), (1e3, 1e6, -0.09, [1e2, 1e7])],
    ids=["Paris", "Basquin"],
)
def test_a_true_decimal_power_answers_well_beyond_its_rows(low, high, power, asked):
    x = np.geomspace(low, high, 100)
    formula = find_formula(x, noisy(x**power), ["x"])
    assert formula.predict(asked) == pytest.approx(np.power(asked, power), rel=0.02)


def test_an_ignored_input_is_not_ignored_far_outside_its_range():
    X = uniform([1, 280, -1, 7], [5, 320, 1, 7], 4, rows=100)
    formula = find_formula(X, noisy(X[:, 0] ** 2), ["L", "T", "z", "b"])
    assert formula.ignored == ("T", "z", "b")
    assert formula.support([[10, 260, -2, 7], [0.5, 350, 2, 7]]).all()
    assert not formula.support([[3, 20, 0, 7], [3, 300, -30, 7], [3, 300, 0, 8]]).any()
    with pytest.raises(ValueError, match="T is known not to matter only from"):
        formula.predict([[3, 1200, 0, 7]])


@pytest.mark.parametrize(
    ("law", "form"),
    [
        (lambda a: np.sqrt(a / np.cos(np.pi * a / 60)), [{"a": 0.5}]),
        (lambda a: a + 30 / a**3, [{"a": 1}]),
    ],
    ids=["above", "below"],
)
def test_a_correction_below_the_noise_limits_a_plain_exponent(law, form):
    a, far = uniform(4, 5, rows=30)[:, 0] * 1.4, np.linspace(1, 28, 200)
    formula = find_formula(a, noisy(law(a), 0.02), ["a"], max_terms=1)
    assert exponents(formula) == form
    misses = np.abs(formula.predict(far, extrapolate=True) / law(far) - 1)
    assert misses[formula.support(far)].max() < 0.2 < 0.5 < misses.max()


def test_a_line_through_an_edge_cracks_rows_stops_short_of_going_wrong():
    law = MILD[0]
    X = np.random.default_rng(0).uniform([[50], [4]], [[200], [20]], (2, 40)).T
    formula, far = find_formula(X, noisy(law(X)), ["s", "a"]), law.far_outside()
    assert exponents(formula) == [{"s": 1, "a": 1}, {"s": 1}]
    misses = np.abs(formula.predict(far, extrapolate=True) / law(far) - 1)
    assert misses[formula.support(far)].max() < 0.2 < 0.4 < misses.max()
    assert formula.support(1.5 * X).all()
    with pytest.raises(ValueError, match=r"correction.*unless a is from"):
        formula.predict([[100, 60]])


def test_a_hardening_below_the_noise_limits_an_input_of_either_sign():
    x, far = uniform(-1, 1, rows=30)[:, 0], np.linspace(-20, 20, 200)
    formula = find_formula(x, noisy(x + 0.015 * x**3, 0.02), ["x"])
    assert exponents(formula) == [{"x": 1}]
    assert 2 < np.abs(far[formula.support(far)]).max() < (0.2 / 0.015) ** 0.5


def test_a_true_law_answers_for_beams_half_as_high_and_exact_rows_set_no_limit():
    X, y = reference.sample(640)
    assert find_formula(X, y, list("FLbh")).support(X * [1, 1, 1, 0.5]).all()
    exact = find_formula(X, X[:, 0] * X[:, 1], list("FLbh"))
    assert [*exact.limits.values()] == [[(-np.inf, np.inf)]] * 4
